# test_fuzz puts the corpus through every target, with any compiler. With TRODDEN_FUZZ, which needs clang,
# the program `fuzz` looks for new input: see tests/fuzz/run.

option(TRODDEN_FUZZ "Build the libFuzzer program, with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

add_library(fuzz_targets STATIC fuzz/targets.cpp)
target_include_directories(fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC trodden_integrations)

if(TRODDEN_FUZZ)
  set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)
  get_directory_property(instrumented DIRECTORY ${PROJECT_SOURCE_DIR} BUILDSYSTEM_TARGETS)
  foreach(target ${instrumented} fuzz_targets)
    target_compile_options(${target} PRIVATE ${checks} -fsanitize=fuzzer-no-link -gline-tables-only)
  endforeach()
  add_executable(fuzz fuzz/libfuzzer.cpp)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE ${checks} -fsanitize=fuzzer)
else()
  add_executable(test_fuzz fuzz/corpus_test.cpp)
  target_compile_options(fuzz_targets PRIVATE -O0)
  target_compile_options(test_fuzz PRIVATE -O0)
  target_compile_definitions(test_fuzz PRIVATE TRODDEN_CORPUS="${CMAKE_CURRENT_LIST_DIR}/corpus")
  target_link_libraries(test_fuzz PRIVATE fuzz_targets test_main)
  add_dependencies(unit_tests test_fuzz)
endif()
