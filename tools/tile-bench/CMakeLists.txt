find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)

# The cases, their data, their checks and their timing. They need no LLVM.
add_library(TileBenchCases STATIC
  Cases.cpp Ceiling.cpp ExactTotal.cpp Expected.cpp Footprint.cpp HostCeiling.cpp
  Measure.cpp Method.cpp Workload.cpp)
target_include_directories(TileBenchCases PUBLIC .)
target_link_libraries(TileBenchCases PUBLIC TileToolReduction Threads::Threads)
# It loops over gigabytes, so it is optimised in every build type.
target_compile_options(TileBenchCases PRIVATE -O2)

add_library(TileBenchJobs STATIC Jobs.cpp)
target_link_libraries(TileBenchJobs
  PUBLIC TileBenchCases TileToolBasics nlohmann_json::nlohmann_json)

add_executable(tile-bench
  Bench.cpp Compile.cpp Count.cpp Suite.cpp tile-bench.cpp)
tile_use_mlir(tile-bench)
target_link_libraries(tile-bench
  PRIVATE TileBenchJobs TilePtxSim TileToolSupport)

add_executable(tile-time tile-time.cpp)
target_link_libraries(tile-time PRIVATE TileBenchJobs TileToolStandalone)
