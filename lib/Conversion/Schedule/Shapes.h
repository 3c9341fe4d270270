//===- Shapes.h - A function's extents, as values of its plan ---*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_SHAPES_H
#define TILE_LIB_CONVERSION_SCHEDULE_SHAPES_H

#include "Conversion/Schedule/PlanBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tensor {
class ExtractSliceOp;
} // namespace mlir::tensor

namespace tile {

class Shapes {
public:
  explicit Shapes(PlanBuilder &plan) : plan(plan), e(plan.getEmitter()) {}

  /// Works out every tensor's extents, and has the plan check that they suit
  /// their ops.
  mlir::LogicalResult infer(mlir::func::FuncOp function);

  const Vals &of(mlir::Value tensor) const { return sizes.at(tensor); }
  /// Whether they are equal in every launch that passes the checks.
  bool areEqual(llvm::ArrayRef<Val> a, llvm::ArrayRef<Val> b) const;
  /// The tensor, as the view `op` sees it.
  Tensor apply(mlir::Operation *op, Tensor tensor);
  Tensor getPositions(IotaOp op);

private:
  Val getExtent(mlir::OpFoldResult size);
  Vals getSizes(mlir::RankedTensorType type, mlir::ValueRange dynamicSizes);
  Val getLeader(Val extent) const;
  void equate(llvm::ArrayRef<Val> expected, llvm::ArrayRef<Val> actual);
  Vals infer(mlir::Operation *op);
  Vals inferCommon(mlir::ValueRange operands);
  Vals inferReduced(mlir::ValueRange operands, llvm::ArrayRef<bool> isReduced,
                    bool keepdims);
  Vals infer(BroadcastOp op);
  Vals infer(ReshapeOp op);
  Vals infer(mlir::tensor::ExtractSliceOp op);

  PlanBuilder &plan;
  Emitter &e;
  llvm::DenseMap<mlir::Value, Vals> sizes;
  /// The function's integers.
  llvm::DenseMap<mlir::Value, Val> extents;
  /// Extents that are checked to be equal lead to the same one.
  llvm::DenseMap<mlir::Value, Val> leaders;
  bool hasFailed = false;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_SHAPES_H
