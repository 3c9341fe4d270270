tile_add_command(tile-opt optMain tile-opt.cpp)

# The same dialect and passes, for the stock mlir-opt.
add_library(TilePlugin MODULE Plugin.cpp)
tile_use_mlir(TilePlugin)
target_link_libraries(TilePlugin PRIVATE TileCompiler)
set_target_properties(TilePlugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
