find_package(nlohmann_json 3 REQUIRED)

add_executable(tile-bench Cases.cpp Count.cpp Workload.cpp tile-bench.cpp)
tile_use_mlir(tile-bench)
target_link_libraries(tile-bench
  PRIVATE TilePtxSim TileToolSupport nlohmann_json::nlohmann_json)
set_source_files_properties(Cases.cpp PROPERTIES COMPILE_DEFINITIONS
  TILE_MAIN_CASES="${PROJECT_SOURCE_DIR}/bench/harness/main_cases.json")
