# The driver needs wgpu-native's headers to build, and its library only to run.
find_file(TILE_WGPU_HEADER wgpu.h HINTS ${TILE_EXTRAS}/include PATH_SUFFIXES webgpu)
find_file(TILE_WEBGPU_HEADER webgpu.h HINTS ${TILE_EXTRAS}/include PATH_SUFFIXES webgpu)
find_library(TILE_WGPU_LIBRARY wgpu_native HINTS ${TILE_EXTRAS}/lib)

if(NOT TILE_WITH_WEBGPU OR NOT TILE_WGPU_HEADER OR NOT TILE_WEBGPU_HEADER)
  message(STATUS "Building without the WebGPU driver")
  target_sources(TileRuntime PRIVATE Absent.cpp)
  return()
endif()

# Copies, so that a conda environment's other headers don't hide the system's.
configure_file(${TILE_WGPU_HEADER} include/wgpu.h COPYONLY)
configure_file(${TILE_WEBGPU_HEADER} include/webgpu.h COPYONLY)
add_library(TileWebGpuHeaders INTERFACE)
target_include_directories(TileWebGpuHeaders SYSTEM INTERFACE
  ${CMAKE_CURRENT_BINARY_DIR}/include)

add_library(TileWebGpuDriver OBJECT
  Adapter.cpp
  Api.cpp
  Context.cpp
  Dispatcher.cpp
  Pipeline.cpp
  Transfers.cpp
  WebGpuDriver.cpp)
target_include_directories(TileWebGpuDriver PRIVATE .. ../../include ../../core)
target_include_directories(TileWebGpuDriver SYSTEM PRIVATE ${TILE_VULKAN_INCLUDE_DIR})
target_link_libraries(TileWebGpuDriver PRIVATE TileWebGpuHeaders tl::expected)
# The wheel has its own, beside libtile.
if(TILE_WGPU_LIBRARY AND NOT TILE_CARRIED)
  set(found ${TILE_WGPU_LIBRARY})
endif()
set_source_files_properties(Api.cpp PROPERTIES COMPILE_DEFINITIONS
  "TILE_WGPU_FOUND_LIBRARY=\"${found}\"")
target_sources(TileRuntime PRIVATE $<TARGET_OBJECTS:TileWebGpuDriver>)
