cmake_minimum_required(VERSION 3.25)
project(Rows CXX)

find_package(Tile REQUIRED COMPONENTS Runtime)
add_executable(rows rows.cpp)
target_link_libraries(rows PRIVATE Tile::TensorIO)
