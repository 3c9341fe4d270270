//===- Schedule.cpp - The pass that schedules each function ---------------===//

#include "Conversion/Schedule/Producers.h"
#include "Conversion/Schedule/Scheduler.h"
#include "Conversion/Schedule/WidenIndices.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileOps.h"

namespace tile {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

bool isTensor(Type type) { return isa<TensorType>(type); }

LogicalResult verifySupported(func::FuncOp function) {
  auto isBuffer = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getRank() <= kMaxRank &&
           isScalarElementType(tensor.getElementType());
  };
  for (Type type : function.getArgumentTypes())
    if (!isBuffer(type) && !isScalarElementType(type) && !type.isIndex())
      return emitError(function.getLoc(), "an argument of type ")
             << type << " can't be passed to a device";
  // Past this, the plan's sizes could overflow as they are folded.
  SmallVector<Type> types(function.getArgumentTypes());
  for (Operation &op : function.getOps())
    llvm::append_range(types, op.getResultTypes());
  for (Type type :
       llvm::make_filter_range(types, llvm::IsaPred<RankedTensorType>)) {
    uint64_t count = 1;
    for (int64_t extent : cast<TensorType>(type).getShape())
      count = llvm::SaturatingMultiply<uint64_t>(count,
                                                 std::max<int64_t>(extent, 1));
    if (count > uint64_t(1) << 56)
      return emitError(function.getLoc())
             << type << " is beyond the limit of 2^56 elements";
  }
  for (Type type : function.getResultTypes())
    if (!isBuffer(type))
      return emitError(function.getLoc(), "a result of type ")
             << type << " can't be returned from a device";
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "expected a function of one block");

  for (Operation &op : function.front().without_terminator()) {
    auto dim = dyn_cast<tensor::DimOp>(op);
    WalkResult tensors = op.walk([](Operation *inner) {
      return WalkResult(
          failure(llvm::any_of(inner->getOperandTypes(), isTensor) ||
                  llvm::any_of(inner->getResultTypes(), isTensor)));
    });
    bool isScalarWork = !tensors.wasInterrupted() && isMemoryEffectFree(&op);
    bool isRanked =
        llvm::none_of(op.getResultTypes(), llvm::IsaPred<UnrankedTensorType>);
    bool isKnown = isa<ReduceOp, UnroundedSumOp, IotaOp, CheckOp>(op) ||
                   isView(&op) || isElementwise(&op) || isUniform(&op);
    if (!(isKnown && isRanked) && !isScalarWork &&
        !(dim && dim.getConstantIndex() &&
          *dim.getConstantIndex() < dim.getSource().getType().getRank()))
      return emitError(op.getLoc(), "'")
             << op.getName() << "' on whole tensors can't be compiled";
  }
  return success();
}

struct SchedulePass : tile::impl::SchedulePassBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<TargetAttr> target = TargetAttr::lookup(module);
    std::optional<Schedule> requested = symbolizeSchedule(schedule);
    if (!requested)
      emitError(module.getLoc(),
                "expected the schedule auto, thread, subgroup, "
                "block or split, got '")
          << schedule << "'";
    if (failed(target) || !requested)
      return signalPassFailure();

    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
      if (!function.isPublic())
        continue;
      if (failed(verifySupported(function))) {
        signalPassFailure();
        continue;
      }
      widenIndices(function);
      if (failed(scheduleFunction(function, *target, *requested, fuse)))
        signalPassFailure();
      else
        function.erase();
    }
  }
};
} // namespace
