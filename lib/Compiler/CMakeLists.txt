tile_add_library(TileCompiler
  CachingCompiler.cpp
  Compiler.cpp
  ExportPlan.cpp
  Parse.cpp
  Pipelines.cpp
  Registration.cpp
  LINKS TileConversion TileTarget)
set_source_files_properties(CachingCompiler.cpp
  PROPERTIES COMPILE_DEFINITIONS TILE_VERSION="${PROJECT_VERSION}")
