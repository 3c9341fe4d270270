//===- Errors.h - The C API's errors, as text -------------------*- C++ -*-===//

#ifndef TILE_TEST_EMBED_ERRORS_H
#define TILE_TEST_EMBED_ERRORS_H

#include "tile-c/Runtime.h"

#include <string>

/// Empty if there is no error.
inline std::string consume(TileError *error) {
  std::string message = error ? tileErrorGetMessage(error) : "";
  tileErrorDestroy(error);
  return message;
}

#endif // TILE_TEST_EMBED_ERRORS_H
