tile_add_library(TileDialect
  Canonicalization.cpp
  Functions.cpp
  ReduceOp.cpp
  TileAttrs.cpp
  TileDialect.cpp
  Verifiers.cpp)
