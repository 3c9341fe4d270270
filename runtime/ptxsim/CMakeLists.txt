add_library(TilePtxSim STATIC
  Approximation.cpp
  BitOps.cpp
  CompareOps.cpp
  Counters.cpp
  CudaDriver.cpp
  CudaState.cpp
  CudaStreams.cpp
  Decoder.cpp
  Executor.cpp
  FloatOps.cpp
  IntegerOps.cpp
  KernelParser.cpp
  Launch.cpp
  Lexer.cpp
  Memory.cpp
  MemoryOps.cpp
  MemorySystem.cpp
  ModuleParser.cpp
  MoveOps.cpp
  Options.cpp
  Ordering.cpp
  RaceDetector.cpp
  Reconvergence.cpp
  Simulator.cpp
  SoftFloat.cpp
  SyncOps.cpp
  UnusedElements.cpp)
target_include_directories(TilePtxSim PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime>)
target_link_libraries(TilePtxSim PUBLIC tl::expected)
# Whole test suites run on it, so it is optimised in every build type. Fusing a
# host multiply and add would change the results that it simulates.
target_compile_options(TilePtxSim PRIVATE -O2 -ffp-contract=off)
