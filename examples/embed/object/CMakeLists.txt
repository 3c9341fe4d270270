cmake_minimum_required(VERSION 3.25)
project(Sums C)

find_package(Tile REQUIRED COMPONENTS RuntimeC)
find_program(TILE_COMPILE tile-compile REQUIRED)
set(source ${PROJECT_SOURCE_DIR}/../rows.mlir)
add_custom_command(OUTPUT rows.o rows.h DEPENDS ${source}
  COMMAND ${TILE_COMPILE} ${source} --target=cpu,vulkan --emit=object -o rows.o --header=rows.h)

add_executable(sums sums.c rows.o rows.h)
target_include_directories(sums PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(sums PRIVATE Tile::RuntimeC m)
