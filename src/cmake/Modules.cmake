# How a module is built. Instantiating nlohmann_json costs more than most files do, so each module
# compiles as one translation unit, on one shared precompiled header.

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${generated})
add_compile_definitions(FMT_HEADER_ONLY JSON_USE_IMPLICIT_CONVERSIONS=0 TRODDEN_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports a false overlap inside std::string's operator+.
  add_compile_options(-fpch-preprocess -Wno-restrict)
endif()

file(CONFIGURE OUTPUT ${generated}/precompiled.cpp CONTENT "")
add_library(trodden_precompiled OBJECT ${generated}/precompiled.cpp)
target_precompile_headers(trodden_precompiled PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <mutex> <optional> <set> <span> <thread> <variant>
  <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)

# Adds to `target` one file that includes each source under `root`/`folder`, but for those named.
# The includes are relative, unlike those of UNITY_BUILD, so that ccache serves every checkout.
function(trodden_unit target root folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${root} ${root}/${folder}/*.cpp)
  foreach(left_out ${ARGN})
    list(REMOVE_ITEM sources ${folder}/${left_out})
  endforeach()
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)\n")
  list(JOIN sources "" content)
  file(CONFIGURE OUTPUT ${generated}/${target}.cpp CONTENT "${content}")
  target_sources(${target} PRIVATE ${generated}/${target}.cpp)
endfunction()

# Makes `#include "module/assets/NAME.inc"` a string literal of src/module/assets/NAME.
function(trodden_embed_assets module)
  set(root ${PROJECT_SOURCE_DIR}/src)
  file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${root} ${root}/${module}/assets/*)
  foreach(asset ${assets})
    file(READ ${root}/${asset} content)
    file(CONFIGURE OUTPUT ${generated}/${asset}.inc CONTENT "R\"asset(@content@)asset\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${asset})
  endforeach()
endfunction()

# USES: modules. LINKS: libraries. APART: files with heavy headers, compiled on their own.
function(trodden_module module)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;LINKS;APART;EXCEPT")
  set(target trodden_${module})
  add_library(${target} STATIC)
  trodden_unit(${target} ${PROJECT_SOURCE_DIR}/src ${module} ${ARG_APART} ${ARG_EXCEPT})
  target_precompile_headers(${target} REUSE_FROM trodden_precompiled)
  trodden_embed_assets(${module})
  list(TRANSFORM ARG_APART PREPEND src/${module}/)
  list(TRANSFORM ARG_USES PREPEND trodden_)
  list(TRANSFORM ARG_LINKS PREPEND trodden::)
  target_sources(${target} PRIVATE ${ARG_APART})
  target_link_libraries(${target} PUBLIC ${ARG_USES} Threads::Threads ${CMAKE_DL_LIBS} PRIVATE ${ARG_LINKS})
  set_target_properties(${target} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
endfunction()
