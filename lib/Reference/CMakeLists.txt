tile_add_library(TileReference
  Evaluator.cpp
  Floats.cpp
  Interpreter.cpp
  Memory.cpp
  Reduce.cpp
  ScalarFunctions.cpp
  Shapes.cpp
  Tensor.cpp
  LINKS TileDialect TileRuntime)
