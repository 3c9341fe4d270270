//===- ExportPlan.h - From a tile.plan to the program's data ----*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_EXPORTPLAN_H
#define TILE_LIB_COMPILER_EXPORTPLAN_H

#include "tile/Dialect/TileOps.h"
#include "tile/Runtime/Program.h"

namespace tile {

/// The entry's signature, with no plans.
runtime::Entry exportSignature(PlanOp plan);

/// `kernels` gives each kernel's index in the program, by its symbol.
mlir::FailureOr<runtime::Plan>
exportPlan(PlanOp plan,
           const llvm::DenseMap<mlir::Attribute, uint32_t> &kernels);

} // namespace tile

#endif // TILE_LIB_COMPILER_EXPORTPLAN_H
