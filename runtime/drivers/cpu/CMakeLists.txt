# Libraries of their own, so that TileRuntime needs neither LLVM nor TBB.
if(NOT TARGET LLVM)
  find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)
endif()
find_package(TBB 2021 REQUIRED CONFIG)

# All but the loader of object code. Of LLVM it takes only the sanitizers' macros.
add_library(TileCpuDevice STATIC Allocation.cpp CpuDevice.cpp Pool.cpp Processor.cpp)
target_include_directories(TileCpuDevice PRIVATE ${PROJECT_SOURCE_DIR}/runtime/core)
target_include_directories(TileCpuDevice SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(TileCpuDevice PUBLIC TileRuntime PRIVATE TBB::tbb)

add_library(TileCpuDriver STATIC CpuDriver.cpp Object.cpp ObjectChecks.cpp)
target_include_directories(TileCpuDriver
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(TileCpuDriver SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set(llvm LLVM)
if(TILE_SELF_CONTAINED)
  set(llvm TileLLVM)
endif()
target_link_libraries(TileCpuDriver PUBLIC TileCpuDevice PRIVATE ${llvm} ${CMAKE_DL_LIBS})
