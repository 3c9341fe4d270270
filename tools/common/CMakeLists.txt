tile_add_library(TileToolSupport Files.cpp Source.cpp Tool.cpp Workbench.cpp
  LINKS TileCompiler TileCpuDriver TileReference TileTensorIO)
target_include_directories(TileToolSupport PUBLIC .)
