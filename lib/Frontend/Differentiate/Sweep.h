//===- Sweep.h - One block, forward and then in reverse ---------*- C++ -*-===//
//
// There is no tape. A sweep first *replays* a block of the source without its
// side effects, and then visits its ops in reverse, where each op's rule passes
// the gradients of its results on to its operands. A branch or a loop body gets
// a sweep of its own. Whatever no rule used is dead, and is removed at the end.
//
// The methods take the source's values, and give the adjoint's.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_FRONTEND_DIFFERENTIATE_SWEEP_H
#define TILE_LIB_FRONTEND_DIFFERENTIATE_SWEEP_H

#include "Frontend/Grouping.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace tile::gradients {

using namespace reals;

/// On a stand-in for a value that can't be replayed: the error if it is used.
constexpr llvm::StringLiteral kLostAttrName = "lost";
/// On a loop that is run again in each trip of its reverse.
constexpr llvm::StringLiteral kRerunAttrName = "rerun";

/// Whether `type` is a float, or holds floats or vectors of them.
bool holdsFloats(mlir::Type type);
bool isFloatMemRef(mlir::Value value);
/// Whether the op of `use` may change a memref through it.
bool mayWrite(mlir::OpOperand &use);

/// A value is active if it varies with an input and an output varies with it.
/// An op that the analysis doesn't know passes everything on, so that the
/// sweep reaches it and refuses it.
using Activity = llvm::DenseSet<mlir::Value>;
Activity findActive(mlir::Block &body, mlir::ValueRange inputs,
                    mlir::ValueRange outputs);

class Sweep {
public:
  /// `buffers` maps each float memref to that of its gradient.
  Sweep(Emitter &e, const Activity &activity, const mlir::IRMapping &buffers,
        mlir::IRMapping primals)
      : e(e), activity(activity), buffers(buffers),
        primals(std::move(primals)) {}

  /// A sweep for a block inside this one's. It starts with no gradients.
  Sweep nest() const { return {e, activity, buffers, primals}; }
  /// The same, once it has replayed the block on `arguments`.
  Sweep enter(mlir::Block &block, mlir::ValueRange arguments) const;
  void replay(mlir::Block &block);
  mlir::LogicalResult reverse(mlir::Block &block);

  Val getPrimal(mlir::Value value) const { return e(primals.lookup(value)); }
  llvm::SmallVector<mlir::Value> getPrimals(mlir::ValueRange values) const;
  mlir::Value getBuffer(mlir::Value memref) const {
    return buffers.lookup(memref);
  }

  /// Whether `value` is a float, tensor or vector that needs a gradient.
  bool wants(mlir::Value value) const;
  /// The sum of what `value` was given, or null.
  Real getGradient(mlir::Value value) const { return gradients.lookup(value); }
  Real getGradientOrZero(mlir::Value value) const;
  /// Adds to the gradient of `value`, if it wants one and `term` isn't null.
  void give(mlir::Value value, Real term);

  Emitter &e;
  /// Remembers the answers of `countTies`.
  llvm::DenseMap<mlir::Value, Real> tieCounts;

private:
  void replay(mlir::Operation *op);
  mlir::LogicalResult reverse(mlir::Operation *op);

  const Activity &activity;
  const mlir::IRMapping &buffers;
  mlir::IRMapping primals;
  llvm::DenseMap<mlir::Value, Real> gradients;
};

/// Starts the error for an op that a gradient can't flow through.
mlir::InFlightDiagnostic refuse(mlir::Operation *op);

/// The verdict of a family of rules, or none if the op isn't of that family.
using Verdict = std::optional<mlir::LogicalResult>;

// One for each file of rules.
Verdict reverseControlFlow(Sweep &sweep, mlir::Operation *op);
Verdict reverseElementwise(Sweep &sweep, mlir::Operation *op);
Verdict reverseExtremum(Sweep &sweep, mlir::Operation *op);
Verdict reverseMemoryAccess(Sweep &sweep, mlir::Operation *op);
Verdict reverseReduction(Sweep &sweep, mlir::Operation *op);
Verdict reverseScan(Sweep &sweep, mlir::Operation *op);
Verdict reverseShapeOp(Sweep &sweep, mlir::Operation *op);
Verdict reverseStatistic(Sweep &sweep, mlir::Operation *op);

/// The op, if it reduces lines or segments.
inline ReductionOpInterface asReduction(mlir::Operation *op) {
  return llvm::isa_and_present<ReduceOp, SegmentReduceOp>(op)
             ? llvm::cast<ReductionOpInterface>(op)
             : nullptr;
}
/// Its copy in the adjoint.
inline ReductionOpInterface getReplayed(Sweep &sweep, mlir::Operation *op) {
  return mlir::Value(sweep.getPrimal(op->getResult(0)))
      .getDefiningOp<ReductionOpInterface>();
}
inline Grouping getGrouping(Sweep &sweep, mlir::Operation *op) {
  return Grouping::keepingAxes(sweep.e, getReplayed(sweep, op));
}
/// The elements that a reduction takes, or null for all.
Val getKept(Sweep &sweep, ReductionOpInterface op);
inline Real keep(Val kept, Real x, double otherwise = 0) {
  return kept ? where(kept, x, otherwise) : x;
}

/// An `scf.for` with the start and step of `source`. `body` takes the counter
/// and then the carried values, and gives the next ones.
mlir::scf::ForOp buildLoop(
    Sweep &sweep, mlir::scf::ForOp source, mlir::Value end,
    mlir::ValueRange initial,
    llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::ValueRange)> body);

} // namespace tile::gradients

#endif // TILE_LIB_FRONTEND_DIFFERENTIATE_SWEEP_H
