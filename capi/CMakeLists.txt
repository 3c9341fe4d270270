# The C API. Its libraries are shared, so that a C project needs no C++ linker.
# A program links one of the two.

find_path(TILE_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

function(tile_add_c_library name output)
  add_library(${name} SHARED Call.cpp Embedded.cpp Linked.cpp Runtime.cpp ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${TILE_DLPACK_INCLUDE_DIR})
  target_include_directories(${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${output}.map)
  # Its own calls stay within it, whatever else the process defines.
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${exports},-Bsymbolic,--as-needed)
  # A sanitizer's runtime is in the executable.
  if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports}
    OUTPUT_NAME ${output} SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

tile_add_c_library(TileRuntimeC tile-runtime)
target_link_libraries(TileRuntimeC PRIVATE TileRuntime)
if(TARGET TileCpuDevice)
  target_sources(TileRuntimeC PRIVATE LinkedCpu.cpp)
  target_include_directories(TileRuntimeC PRIVATE ${PROJECT_SOURCE_DIR}/runtime/drivers)
  target_link_libraries(TileRuntimeC PRIVATE TileCpuDevice)
endif()

if(NOT TILE_BUILD_COMPILER)
  return()
endif()

# libtile is also the one library under the Python package, its commands and the
# conformance suite, so it has all that they call.
tile_add_c_library(TileC tile Compiler.cpp Outlined.cpp)
foreach(part TileCompiler TileCpuDriver TileFormat TileFrontend TilePtxSim TileRuntime
    TileTensorIO TileToolSupport tile-compile-main tile-opt-main tile-run-main)
  target_link_libraries(TileC PRIVATE $<TARGET_OBJECTS:${part}> ${part})
endforeach()

# For those users, which also see its C++ symbols.
find_package(tl-expected REQUIRED)
add_library(TileShared INTERFACE)
target_link_libraries(TileShared INTERFACE TileC tl::expected)
set(folders include runtime runtime/include runtime/drivers/cpu/include tools/common)
list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/)
target_include_directories(TileShared INTERFACE ${folders})

tile_add_library(TileDialectC Dialect.cpp LINKS TileCompiler MLIRCAPIIR)
target_include_directories(TileDialectC PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
