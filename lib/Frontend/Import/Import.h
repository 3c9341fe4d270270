//===- Import.h - What the files of the linalg importer share ---*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_IMPORT_IMPORT_H
#define TILE_LIB_FRONTEND_IMPORT_IMPORT_H

#include "Support/Emitter.h"

namespace mlir::linalg {
class LinalgOp;
} // namespace mlir::linalg

namespace tile {

/// The values that replace an op's results. A failure has been reported.
using Imported = mlir::FailureOr<llvm::SmallVector<mlir::Value>>;

/// What `--tile-import-linalg` does to one function or kernel.
LogicalResult importFunction(Operation *function);

/// Leaves in a body only element-wise ops that depend on its loops, where it
/// can.
void simplifyBody(mlir::linalg::LinalgOp op);
/// Does on tensors of rank 0 what a function does on their elements, which only
/// the device knows.
void liftScalars(Block &body);

/// Imports each range that a body branches on by itself, and joins them.
Imported importStructured(mlir::linalg::LinalgOp op);
Imported importLoopNest(Emitter &e, mlir::linalg::LinalgOp op);

/// The position of no term.
constexpr int64_t kNowhere = std::numeric_limits<int64_t>::max();

/// Accumulators of a loop's body whose next values depend on one another.
struct Recurrence {
  /// For each: its block argument, what it is fed, and what the body yields.
  llvm::SmallVector<mlir::Value> accumulators, terms, yielded;
  /// The ops from the first two to the third, in order.
  llvm::SmallVector<mlir::Operation *> steps;
};

/// What a term does to the loop when the accumulator `key` is fed a NaN.
struct NaNRule {
  enum class Effect : uint8_t {
    /// Nothing special.
    None,
    /// It is never chosen, as in `x > best ? x : best`.
    Skips,
    /// No later term is, as in a `maximumf` with an index beside it.
    Stops,
    /// No earlier term matters, as in `best > x ? best : x`.
    Restarts
  };
  Effect effect;
  size_t key;
};

/// The body of a `custom` reduction whose state is the position of the terms
/// that were chosen, and then their values. Of two states, the earlier takes
/// the accumulators' place, so ties go as in the loop.
void buildMerge(Emitter &e, const Recurrence &recurrence, mlir::Region &region);

/// The rule with which merging in any order gives what the loop does, if there
/// is one. `mayStartAtNaN` has a flag for each accumulator.
std::optional<NaNRule> findNaNRule(const Recurrence &recurrence,
                                   mlir::Block &merge,
                                   llvm::ArrayRef<bool> mayStartAtNaN);

struct Extremum {
  bool isMax, skipsNaN, isUnsigned;
};

/// The built-in kind that gives each of the accumulators that `isUsed`, if
/// there is one. Accumulator `key` is fed the elements, and the others their
/// positions.
std::optional<Extremum> findExtremum(const Recurrence &recurrence, size_t key,
                                     llvm::ArrayRef<mlir::Attribute> starts,
                                     llvm::ArrayRef<bool> isUsed);

/// What a lone accumulator keeps of two numbers. `skipsNaN` is false only if it
/// keeps a NaN on either side.
struct LoneChoice : Extremum {
  /// Of the two zeros, which compare equal.
  bool keepsLater;
};
std::optional<LoneChoice> findLoneChoice(const Recurrence &recurrence);
/// The term that it keeps of each line, by built-in kinds.
Val findChosen(Val terms, llvm::ArrayRef<int64_t> axes, LoneChoice choice);

} // namespace tile

#endif // TILE_LIB_FRONTEND_IMPORT_IMPORT_H
