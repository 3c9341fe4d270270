//===- Words.h - Accesses to memory, and their words ------------*- C++ -*-===//

#ifndef TILE_LIB_EMULATE_WORDS_H
#define TILE_LIB_EMULATE_WORDS_H

#include "Support/Emitter.h"

namespace tile {

/// These take a scalar as a vector of one.
int64_t countElements(mlir::Type type);
Vals split(Val value);
Val join(llvm::ArrayRef<Val> elements, mlir::Type type);

/// Of a `tile.read`, a `tile.write` or an atomic access.
mlir::Value getBuffer(mlir::Operation *access);
mlir::Type getAccessType(mlir::Operation *access);

bool isAtomicAccess(mlir::Operation *op);
bool isWorkgroupMemory(mlir::Value buffer);

/// Replaces a read or write of a vector of words by one for each word.
void splitIntoWords(mlir::Operation *access);

} // namespace tile

#endif // TILE_LIB_EMULATE_WORDS_H
