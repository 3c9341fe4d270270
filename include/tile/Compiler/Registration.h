//===- Registration.h - What every tool registers ---------------*- C++ -*-===//

#ifndef TILE_COMPILER_REGISTRATION_H
#define TILE_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tile {

/// Adds every dialect and extension that Tile reads or lowers to.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers Tile's passes and pipelines, and the upstream ones they use.
void registerPasses();

} // namespace tile

#endif // TILE_COMPILER_REGISTRATION_H
