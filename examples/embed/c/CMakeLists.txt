cmake_minimum_required(VERSION 3.25)
project(Total C)

find_package(Tile REQUIRED COMPONENTS C)
add_executable(total total.c)
target_link_libraries(total PRIVATE Tile::C)
