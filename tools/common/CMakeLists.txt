# The text of one reduction's module. It needs no MLIR.
add_library(TileToolReduction STATIC Reduction.cpp)
target_include_directories(TileToolReduction PUBLIC .)
target_link_libraries(TileToolReduction PUBLIC TileTensorIO)

tile_add_library(TileToolSupport Files.cpp Source.cpp Tool.cpp
  LINKS TileCompiler TileReference TileToolReduction)
set_source_files_properties(Tool.cpp
  PROPERTIES COMPILE_DEFINITIONS TILE_VERSION="${PROJECT_VERSION}")
