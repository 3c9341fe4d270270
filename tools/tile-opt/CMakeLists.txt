add_executable(tile-opt tile-opt.cpp)
tile_use_mlir(tile-opt)
target_link_libraries(tile-opt PRIVATE TileCompiler)
