# The text of one reduction's module. It needs no MLIR.
add_library(TileToolReduction STATIC Formula.cpp Reduction.cpp)
target_include_directories(TileToolReduction PUBLIC .)
target_link_libraries(TileToolReduction PUBLIC TileTensorIO)

tile_add_library(TileToolSupport Files.cpp Source.cpp Tool.cpp Workbench.cpp
  LINKS TileToolReduction TileCompiler TileCpuDriver TileReference)
