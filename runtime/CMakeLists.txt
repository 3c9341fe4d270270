find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(ZLIB REQUIRED)
# Only the headers: drivers open their system libraries at run time.
find_path(TILE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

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
  lib/Arguments.cpp
  lib/Device.cpp
  lib/Drivers.cpp
  lib/Evaluator.cpp
  lib/ExactSums.cpp
  lib/Fork.cpp
  lib/HostLaunch.cpp
  lib/HostTensor.cpp
  lib/LaunchPlan.cpp
  lib/Manifest.cpp
  lib/PlanCache.cpp
  lib/PrintBuffer.cpp
  lib/Probe.cpp
  lib/Program.cpp
  lib/ProgramFile.cpp
  lib/Queue.cpp
  lib/ScratchPool.cpp
  lib/Stepwise.cpp
  lib/Verify.cpp
  lib/Workspace.cpp)
target_include_directories(TileRuntime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE drivers lib)
target_compile_features(TileRuntime PUBLIC cxx_std_20)
target_include_directories(TileRuntime SYSTEM PRIVATE ${TILE_VULKAN_INCLUDE_DIR})
target_link_libraries(TileRuntime
  PUBLIC tl::expected
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads
          ZLIB::ZLIB ${CMAKE_DL_LIBS})

add_library(TileTensorIO STATIC
  io/Floats.cpp io/InlineData.cpp io/MappedFile.cpp io/Npy.cpp io/Pieces.cpp)
target_link_libraries(TileTensorIO PUBLIC TileRuntime)

add_subdirectory(drivers/webgpu)
add_subdirectory(ptxsim)
target_link_libraries(TileRuntime PRIVATE TilePtxSim)

if(TILE_BUILD_COMPILER)
  add_subdirectory(reductions)
endif()
