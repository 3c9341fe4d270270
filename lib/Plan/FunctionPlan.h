//===- FunctionPlan.h - A function's tensors, in a launch plan --*- C++ -*-===//

#ifndef TILE_LIB_PLAN_FUNCTIONPLAN_H
#define TILE_LIB_PLAN_FUNCTIONPLAN_H

#include "Plan/Problem.h"
#include "Plan/Shapes.h"

namespace tile {

/// Calls `body` on each public function that has only what can be compiled, and
/// reports the others.
LogicalResult
forEachEntry(ModuleOp module,
             function_ref<LogicalResult(func::FuncOp, TargetAttr)> body);

/// Whether an operand of a `tensor.concat` is written straight into its result.
bool isStoredInPlace(Value part);

/// A plan beside a function, whose values are its sizes and addresses. A pass
/// that only reasons about those lets it go out of scope, which erases it.
class FunctionPlan {
public:
  FunctionPlan(func::FuncOp function, TargetAttr target);

  /// Describes each `tile.fused` in turn, and gives its results their memory.
  /// `spread` gets the other ops that are steps, in their turn.
  LogicalResult
  forEachProblem(function_ref<LogicalResult(FusedOp, const Problem &)> visit,
                 function_ref<void(SegmentSpreadOp)> spread = nullptr);
  /// A dense temporary, with room for a vector that runs past its end.
  Tensor allocate(Value tensor);
  /// Where a result of a `tile.fused` goes.
  Tensor place(Value result);
  /// Where a view of an argument, of such a result, of a constant or of an iota
  /// is.
  Tensor locate(Value tensor);
  /// The same, and has a launch check them if they are an argument.
  Tensor locateOffsets(Value offsets, Val rows);
  /// Reports an operand of `user` that has no place in memory.
  LogicalResult verifyInMemory(Operation *user, Value tensor) const;

  func::FuncOp function;
  PlanBuilder builder;
  Shapes shapes;
  OwningOpRef<PlanOp> op;

private:
  Tensor placePart(Value part);

  DenseMap<Value, Tensor> inMemory;
};

/// Works out the stages of `op`, or reports why it isn't one pass over memory.
FailureOr<Problem> describeProblem(FusedOp op, FunctionPlan &plan);

} // namespace tile

#endif // TILE_LIB_PLAN_FUNCTIONPLAN_H
