//===- Shapes.h - A function's extents, as values of its plan ---*- C++ -*-===//

#ifndef TILE_LIB_PLAN_SHAPES_H
#define TILE_LIB_PLAN_SHAPES_H

#include "Plan/PlanBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tensor {
class ExtractSliceOp;
} // namespace mlir::tensor

namespace tile {

/// Whether `op` computes each element from the same one of its operands.
bool isElementwise(mlir::Operation *op);
/// Whether it gives every element the same value.
bool isUniform(mlir::Operation *op);
/// Whether it only picks elements of its first operand.
bool isView(mlir::Operation *op);
/// Whether it is a reshape in which only extents of 1 come and go.
bool keepsAxes(mlir::Operation *op);

/// What `value` is a view of, through any number of them, or itself.
mlir::Value skipViews(mlir::Value value);

inline auto getTensorOperands(mlir::Operation *op) {
  return llvm::make_filter_range(op->getOperands(), [](mlir::Value operand) {
    return llvm::isa<mlir::TensorType>(operand.getType());
  });
}

class Shapes {
public:
  explicit Shapes(PlanBuilder &plan) : plan(plan), e(plan.getEmitter()) {}

  /// Works out every tensor's extents, and has the plan check that they suit
  /// their ops.
  mlir::LogicalResult infer(mlir::func::FuncOp function);

  const Vals &of(mlir::Value tensor) const { return sizes.at(tensor); }
  /// Extents that are checked to be equal have the same leader.
  Val getLeader(Val extent) const;
  /// Whether they are equal in every launch that passes the checks.
  bool areEqual(llvm::ArrayRef<Val> a, llvm::ArrayRef<Val> b) const;
  void equate(llvm::ArrayRef<Val> expected, llvm::ArrayRef<Val> actual);
  static Message describeMismatch(size_t axis, Val expected, Val actual);
  /// Those of `list` whose extent in `sizes` isn't known to be 1.
  Vals squeeze(llvm::ArrayRef<Val> list, llvm::ArrayRef<Val> sizes) const;
  /// The tensor, as the view `op` sees it.
  Tensor apply(mlir::Operation *op, Tensor tensor);
  Tensor getPositions(IotaOp op);

private:
  Val getExtent(mlir::OpFoldResult size);
  Vals getSizes(mlir::RankedTensorType type, mlir::ValueRange dynamicSizes);
  void infer(mlir::Block &block);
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
  llvm::DenseMap<mlir::Value, Val> leaders;
  bool hasFailed = false;
};

} // namespace tile

#endif // TILE_LIB_PLAN_SHAPES_H
