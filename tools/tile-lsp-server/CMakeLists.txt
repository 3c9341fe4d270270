add_executable(tile-lsp-server tile-lsp-server.cpp)
tile_use_mlir(tile-lsp-server)
target_link_libraries(tile-lsp-server PRIVATE TileCompiler)
