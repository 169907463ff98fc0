# One Catch2 program for each folder of unit/. Tests are not worth optimising.

add_compile_options(-O0)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_library(test_precompiled OBJECT ${generated}/precompiled.cpp)
target_precompile_headers(test_precompiled PRIVATE <filesystem> <fmt/format.h> <nlohmann/json.hpp>)

if(Catch2_VERSION VERSION_LESS 3)
  add_library(test_main STATIC unit/main.cpp)
else()
  add_library(test_main INTERFACE)
  target_link_libraries(test_main INTERFACE Catch2::Catch2WithMain)
endif()

add_custom_target(unit_tests)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(module ${entries})
  if(TARGET trodden_${module})
    add_executable(test_${module})
    trodden_unit(test_${module} ${CMAKE_CURRENT_SOURCE_DIR} unit/${module})
    target_precompile_headers(test_${module} REUSE_FROM test_precompiled)
    target_link_libraries(test_${module} PRIVATE trodden_${module} test_main ${TRODDEN_rapidcheck_LIBRARY})
    add_dependencies(unit_tests test_${module})
  endif()
endforeach()

include(fuzz/Fuzzers.cmake OPTIONAL)
