cmake_minimum_required(VERSION 3.25)
project(Jit CXX)

find_package(Tile REQUIRED COMPONENTS Compiler C)
add_executable(jit jit.cpp)
target_compile_definitions(jit PRIVATE
  TILE_LIBRARY="$<TARGET_FILE:Tile::C>"
  PRINTING_LIBRARY="$<TARGET_FILE:mlir_c_runner_utils>")
target_link_libraries(jit PRIVATE Tile::Compiler MLIRExecutionEngineShared)
