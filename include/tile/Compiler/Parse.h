//===- Parse.h - Reading MLIR that users wrote ------------------*- C++ -*-===//

#ifndef TILE_COMPILER_PARSE_H
#define TILE_COMPILER_PARSE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace tile {

/// Of brackets, aliases and affine operators in text, and of regions. MLIR
/// recurses once for each level.
constexpr int kMaxNesting = 100;
/// Of ops that each use the one before. The scheduler recurses along them.
constexpr int kMaxChain = 4096;

/// Gives the text or bytecode as MLIR's parser should see it, which is without
/// a byte order mark. Refuses text that would crash it, as that past
/// `kMaxNesting` does.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
screenSource(std::unique_ptr<llvm::MemoryBuffer> source);

/// Refuses IR that is past either limit, with a diagnostic.
mlir::LogicalResult verifyLimits(mlir::Operation *root);

/// Screens `source`, adds it to `sources`, and parses it. A failure is a
/// diagnostic.
mlir::OwningOpRef<mlir::ModuleOp>
parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
            llvm::SourceMgr &sources, mlir::MLIRContext *context);

} // namespace tile

#endif // TILE_COMPILER_PARSE_H
