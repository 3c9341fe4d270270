//===- Manifest.h - A program as JSON and code ------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_MANIFEST_H
#define TILE_RUNTIME_LIB_MANIFEST_H

#include "tile/Runtime/Program.h"

namespace tile::runtime {

/// Returns the JSON, and appends the modules' code to `code`.
std::string encodeManifest(const Program &program, std::string &code);

/// Checks the JSON's form, and leaves its meaning to `verify`.
Result<Program> decodeManifest(std::string_view manifest,
                               std::string_view code);

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_MANIFEST_H
