add_executable(tile-compile tile-compile.cpp)
tile_use_mlir(tile-compile)
target_link_libraries(tile-compile PRIVATE TileToolSupport)
