cmake_minimum_required(VERSION 3.25)
project(Pipeline CXX)

find_package(Tile REQUIRED COMPONENTS Compiler)
add_executable(pipeline pipeline.cpp)
target_link_libraries(pipeline PRIVATE Tile::Compiler)
