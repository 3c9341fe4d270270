# The cases, their data and their checks. They need no MLIR.
add_library(TileBenchCases STATIC Cases.cpp Workload.cpp)
target_include_directories(TileBenchCases PUBLIC .)
target_link_libraries(TileBenchCases PUBLIC TileToolReduction)

add_executable(tile-bench Ceiling.cpp Measure.cpp tile-bench.cpp)
tile_use_mlir(tile-bench)
target_link_libraries(tile-bench PRIVATE TileBenchCases TileToolSupport)
