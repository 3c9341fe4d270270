//===- Scheduler.h - From a function to a launch plan -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_SCHEDULER_H
#define TILE_LIB_CONVERSION_SCHEDULE_SCHEDULER_H

#include "Conversion/Schedule/Problem.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile {

class Scheduler {
public:
  Scheduler(mlir::func::FuncOp function, TargetAttr target, Schedule schedule);
  mlir::LogicalResult run();

private:
  Problem describeInputs(mlir::ValueRange operands);
  /// Gives the extents of the results.
  Vals describeAxes(Problem &problem, llvm::ArrayRef<bool> isReduced,
                    bool keepdims);
  Tensor claimResult(unsigned index, llvm::ArrayRef<Val> sizes,
                     mlir::Type type = {});
  Tensor placeResult(mlir::Value result, llvm::ArrayRef<Val> sizes);
  void addStep(const Problem &problem, llvm::StringRef label);
  void scheduleReduce(ReduceOp op);
  void scheduleUnrounded(UnroundedSumOp op);
  /// `place` gets the extents, and the integer type of the elements' bits.
  void scheduleCopy(
      mlir::Value tensor, llvm::StringRef label,
      llvm::function_ref<Tensor(llvm::ArrayRef<Val>, mlir::Type)> place);

  // In Views.cpp: the shape ops only change how memory is addressed.
  Val getExtent(mlir::Value size);
  Vals getSizes(mlir::RankedTensorType type, mlir::ValueRange dynamicSizes);
  Tensor getInMemory(mlir::Value tensor, bool needsDense = false);
  Tensor view(IotaOp op);
  Tensor view(BroadcastOp op);
  Tensor view(TransposeOp op);
  Tensor view(ReshapeOp op);

  mlir::func::FuncOp function;
  Schedule schedule;
  PlanBuilder plan;
  Emitter &e;
  llvm::DenseMap<mlir::Value, Tensor> inMemory;
  llvm::DenseMap<mlir::Value, Val> extents;
  llvm::DenseSet<unsigned> claimedResults;
  bool hasFailed = false;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_SCHEDULER_H
