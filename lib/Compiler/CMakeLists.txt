tile_add_library(TileCompiler
  Compiler.cpp
  ExportPlan.cpp
  Pipelines.cpp
  Registration.cpp
  LINKS TileConversion TileTarget)
