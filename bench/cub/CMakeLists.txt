# The toolkit's own CUB is too old, so only the one among the extras will do.
find_path(TILE_CCCL_DIR cub/version.cuh
  PATHS ${TILE_EXTRAS}/include/cccl NO_DEFAULT_PATH)
if(NOT TILE_CCCL_DIR OR NOT TARGET CUDA::cudart_static)
  message(STATUS "Timing CUB is off, as it needs the CUDA Toolkit and CCCL 3.2")
  return()
endif()

# The object holds sm_90 machine code and PTX. It is not compressed, so that the
# simulator can find the PTX.
add_custom_command(OUTPUT Calls.o DEPENDS Calls.cu Calls.h
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${TILE_NVCC} -std=c++20 -O3 -DNDEBUG
          -DCCCL_DISABLE_NVTX -arch=sm_90 -no-compress -Xcompiler=-fPIC
          -I${TILE_CCCL_DIR} -c ${CMAKE_CURRENT_SOURCE_DIR}/Calls.cu -o Calls.o
  VERBATIM)

add_library(TileCubTimer STATIC Timer.cpp Calls.o)
target_include_directories(TileCubTimer SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

# The two differ only in the CUDA runtime that they link.
add_library(TileCub MODULE $<TARGET_OBJECTS:TileCubTimer>)
target_link_libraries(TileCub PRIVATE TileCubTimer CUDA::cudart_static)
tile_add_to_bundle(TileCub cub)

add_library(TileCubSim MODULE $<TARGET_OBJECTS:TileCubTimer> SimulatedRuntime.cpp)
target_link_libraries(TileCubSim PRIVATE TileCubTimer TilePtxSim)
target_link_options(TileCubSim PRIVATE LINKER:-Bsymbolic)
tile_add_to_bundle(TileCubSim cub-sim)
