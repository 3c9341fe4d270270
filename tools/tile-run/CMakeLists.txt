add_executable(tile-run Execute.cpp tile-run.cpp)
tile_use_mlir(tile-run)
target_link_libraries(tile-run PRIVATE TileToolSupport)
