//===- Reductions.h - What the ops that reduce share ------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_REDUCTIONS_H
#define TILE_LIB_DIALECT_REDUCTIONS_H

#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/TileOps.h"

namespace tile {

/// R1 to R3. Until they hold, the op has no `Reduction`.
mlir::LogicalResult verifyReducedOperands(ReductionOpInterface op, Kind kind);
/// R6, R7, R9 to R14 and R16, for results of `shape`.
mlir::LogicalResult verifyReduction(ReductionOpInterface op,
                                    llvm::ArrayRef<int64_t> shape);

/// From the attributes that all the ops have.
template <typename Op>
Reduction describeReduction(Op op) {
  mlir::Type element = mlir::getElementTypeOrSelf(op.getTensors()[0]);
  return {op.getKind(),
          element,
          mlir::getElementTypeOrSelf(op.getResult(0)),
          op.getRounding().value_or(Rounding::ToNearestEven),
          op.getFlushToZero(),
          op.getSkipNan(),
          op.getIsUnsigned() || element.isInteger(1),
          op.getIdentityAttr(),
          &op.getBody(),
          op.getExact() ? Exactness::Rounded : Exactness::None};
}

} // namespace tile

#endif // TILE_LIB_DIALECT_REDUCTIONS_H
