# The C API. Its libraries are shared, so that a C project needs no C++ linker.
# A program links one of the two.

function(tile_add_c_library name output)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE TileRuntime)
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:--as-needed)
  # A sanitizer's runtime is in the executable.
  if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME ${output} SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

tile_add_c_library(TileRuntimeC tile-runtime Runtime.cpp)

if(TILE_BUILD_COMPILER)
  tile_add_c_library(TileC tile Compiler.cpp Runtime.cpp)
  target_link_libraries(TileC PRIVATE TileCompiler TileCpuDriver)

  tile_add_library(TileDialectC Dialect.cpp LINKS TileCompiler MLIRCAPIIR)
  target_include_directories(TileDialectC PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
endif()
