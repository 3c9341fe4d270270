# A library of its own, so that TileRuntime needs neither LLVM nor TBB.
if(NOT TARGET LLVM)
  find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)
endif()
find_package(TBB 2021 REQUIRED CONFIG)

add_library(TileCpuDriver STATIC
  Allocation.cpp CpuDriver.cpp Object.cpp ObjectChecks.cpp Pool.cpp Processor.cpp)
target_include_directories(TileCpuDriver
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR}/runtime/core)
target_include_directories(TileCpuDriver SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set(llvm LLVM)
if(TILE_SELF_CONTAINED)
  set(llvm TileLLVM)
endif()
target_link_libraries(TileCpuDriver
  PUBLIC TileRuntime PRIVATE ${llvm} TBB::tbb ${CMAKE_DL_LIBS})
