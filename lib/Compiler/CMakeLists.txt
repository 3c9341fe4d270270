tile_add_library(TileCompiler
  Registration.cpp
  LINKS TileDialect TileRuntime)
