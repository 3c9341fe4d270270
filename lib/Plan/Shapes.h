//===- Shapes.h - A function's extents, as values of its plan ---*- C++ -*-===//

#ifndef TILE_LIB_PLAN_SHAPES_H
#define TILE_LIB_PLAN_SHAPES_H

#include "Plan/PlanBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tensor {
class ConcatOp;
class ExtractSliceOp;
} // namespace mlir::tensor

namespace tile {

/// Whether `op` computes each element from the same one of its operands.
bool isElementwise(Operation *op);
/// Whether it gives every element the same value.
bool isUniform(Operation *op);
/// The elements of a constant that isn't uniform, and so is in memory, or null.
DenseElementsAttr getData(Value value);
/// Whether it only picks elements of its first operand.
bool isView(Operation *op);
/// Whether it is a reshape in which only extents of 1 come and go.
bool keepsAxes(Operation *op);

/// Whether it is a scan or a reduction by segments, which no other stage
/// follows in its pass.
inline bool runsAlone(Operation *op) {
  return isa<ScanOp, SegmentReduceOp>(op);
}
/// Whether two reductions of one shape and axes can share a read.
bool runAlike(Operation *a, Operation *b);

/// Whether its one use is in a `tensor.concat`, in whose memory it is stored.
bool isPart(Value value);

/// What `value` is a view of, through any number of them, or itself.
Value skipViews(Value value);

inline auto getTensorOperands(Operation *op) {
  return llvm::make_filter_range(op->getOperands(), [](Value operand) {
    return isa<TensorType>(operand.getType());
  });
}

class Shapes {
public:
  explicit Shapes(PlanBuilder &plan) : plan(plan), e(plan.getEmitter()) {}

  /// Works out every tensor's extents, and has the plan check that they suit
  /// their ops.
  LogicalResult infer(func::FuncOp function);

  const Vals &of(Value tensor) const { return sizes.at(tensor); }
  /// Extents that are checked to be equal have the same leader.
  Val getLeader(Val extent) const;
  /// Whether they are equal in every launch that passes the checks.
  bool areEqual(ArrayRef<Val> a, ArrayRef<Val> b) const;
  void equate(ArrayRef<Val> expected, ArrayRef<Val> actual);
  static Message describeMismatch(size_t axis, Val expected, Val actual);
  /// Those of `list` whose extent in `sizes` isn't known to be 1.
  Vals squeeze(ArrayRef<Val> list, ArrayRef<Val> sizes) const;
  /// The tensor, as the view `op` sees it.
  Tensor apply(Operation *op, Tensor tensor);
  Tensor getPositions(IotaOp op);

private:
  Val getExtent(OpFoldResult size);
  Vals getSizes(RankedTensorType type, ValueRange dynamicSizes);
  /// With the type's static extents, which a launch checks.
  Vals refine(const Vals &found, RankedTensorType type);
  void infer(Block &block);
  Vals infer(Operation *op);
  Vals inferCommon(ValueRange operands);
  Vals inferReduced(ValueRange operands, ArrayRef<bool> isReduced,
                    bool keepdims);
  Vals infer(BroadcastOp op);
  Vals infer(ReshapeOp op);
  Vals infer(SegmentReduceOp op);
  Vals infer(SegmentSpreadOp op);
  Vals infer(tensor::ConcatOp op);
  Vals infer(tensor::ExtractSliceOp op);

  PlanBuilder &plan;
  Emitter &e;
  DenseMap<Value, Vals> sizes;
  /// The function's integers.
  DenseMap<Value, Val> extents;
  DenseMap<Value, Val> leaders;
  bool hasFailed = false;
};

} // namespace tile

#endif // TILE_LIB_PLAN_SHAPES_H
