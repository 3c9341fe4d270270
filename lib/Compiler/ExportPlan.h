//===- ExportPlan.h - From a tile.plan to the program's data ----*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_EXPORTPLAN_H
#define TILE_LIB_COMPILER_EXPORTPLAN_H

#include "tile/Dialect/TileOps.h"
#include "tile/Runtime/Program.h"

namespace tile {

/// The entry's signature, with no plans.
runtime::Entry exportSignature(PlanOp plan);

/// `kernels` gives each kernel's index in the program, by its symbol. The
/// plan's constants are added to the program's.
mlir::FailureOr<runtime::Plan>
exportPlan(PlanOp plan,
           const llvm::DenseMap<mlir::Attribute, uint32_t> &kernels,
           llvm::SetVector<mlir::ElementsAttr> &constants);

/// The bytes of a `tile.data`.
std::string exportConstant(mlir::ElementsAttr value);

} // namespace tile

#endif // TILE_LIB_COMPILER_EXPORTPLAN_H
