add_executable(tile-opt tile-opt.cpp)
tile_use_mlir(tile-opt)
target_link_libraries(tile-opt PRIVATE TileCompiler)

# The same dialect and passes, for the stock mlir-opt.
add_library(TilePlugin MODULE Plugin.cpp)
tile_use_mlir(TilePlugin)
target_link_libraries(TilePlugin PRIVATE TileCompiler)
set_target_properties(TilePlugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
