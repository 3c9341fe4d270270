find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(ZLIB REQUIRED)
# Only the headers: drivers open their system libraries at run time.
find_path(TILE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

# All that the compiler shares with the runtime.
add_library(TileFormat STATIC
  format/Fork.cpp
  format/HostTensor.cpp
  format/Manifest.cpp
  format/Program.cpp
  format/ProgramFile.cpp
  format/Verify.cpp)
target_include_directories(TileFormat
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(TileFormat PUBLIC cxx_std_20)
target_link_libraries(TileFormat
  PUBLIC tl::expected
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads ZLIB::ZLIB)

add_library(TileRuntime STATIC
  drivers/cuda/CudaApi.cpp
  drivers/cuda/CudaContext.cpp
  drivers/cuda/CudaDriver.cpp
  drivers/vulkan/Adapter.cpp
  drivers/vulkan/Allocation.cpp
  drivers/vulkan/Frame.cpp
  drivers/vulkan/Instance.cpp
  drivers/vulkan/Pipeline.cpp
  drivers/vulkan/VulkanDriver.cpp
  core/Arguments.cpp
  core/CommandList.cpp
  core/Device.cpp
  core/Drivers.cpp
  core/Evaluator.cpp
  core/ExactSums.cpp
  core/Executable.cpp
  core/HostLaunch.cpp
  core/LaunchPlan.cpp
  core/Offsets.cpp
  core/PlanCache.cpp
  core/PrintBuffer.cpp
  core/Probe.cpp
  core/Queue.cpp
  core/ScratchPool.cpp
  core/Stepwise.cpp
  core/Workspace.cpp)
target_include_directories(TileRuntime PRIVATE core drivers format)
target_include_directories(TileRuntime SYSTEM PRIVATE ${TILE_VULKAN_INCLUDE_DIR})
target_link_libraries(TileRuntime
  PUBLIC TileFormat PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_library(TileTensorIO STATIC
  io/Floats.cpp io/InlineData.cpp io/MappedFile.cpp io/Npy.cpp io/Buffering.cpp)
target_link_libraries(TileTensorIO PUBLIC TileRuntime)

add_subdirectory(drivers/webgpu)
add_subdirectory(ptxsim)
target_link_libraries(TileRuntime PRIVATE TilePtxSim)

if(TILE_BUILD_COMPILER)
  add_subdirectory(reductions)
endif()
