//===- Combiner.h - Any reduction, as operations on a state -----*- C++ -*-===//
//
// Every kind comes down to a neutral state and ways to lift elements to a
// state, merge two and finish one. A state is a few values, whose types may
// differ from the element's:
//
//   sum of f16      the sum so far, in f32
//   max of i8       the largest so far, in i32 on a GPU
//   argmax of f32   a key that ranks the best so far, and its position
//
// Partial results hold it unfinished, so schedules know nothing of kinds.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_KINDS_COMBINER_H
#define TILE_LIB_KINDS_COMBINER_H

#include "Support/Emitter.h"
#include "tile/Dialect/TileOps.h"

namespace tile {

/// One value per component, all scalars or all tiles of one shape.
using State = Vals;

using Merge = function_ref<State(const State &, const State &)>;
/// Merges along `axes`, with a `custom` reduction.
State reduceWith(const State &state, ArrayRef<TypedAttr> neutral,
                 ArrayRef<int64_t> axes, bool keepdims, Merge merge);

/// `a` where the condition holds, and elsewhere `b`.
inline State selectState(Val condition, const State &a, const State &b) {
  State chosen;
  for (auto [x, y] : llvm::zip_equal(a, b))
    chosen.push_back(select(condition, x, y));
  return chosen;
}

/// How a scan runs along its lines.
struct Direction {
  bool isExclusive = false, isReversed = false;
};

struct Prefixes {
  /// One for each element, and one for each line, which keeps its axis.
  State each, total;
};

/// Merges in order along `axis`, with a `tile.prefix`.
Prefixes scanWith(const State &state, ArrayRef<TypedAttr> neutral, int64_t axis,
                  Direction direction, Merge merge);

class Combiner {
public:
  /// `indexBits` is the width that positions need. With 0, or where the target
  /// has `packed`, they have at least a key's width.
  static std::unique_ptr<Combiner> get(const Reduction &reduction,
                                       TargetAttr target, unsigned indexBits);
  /// For any number of reductions, over the same elements.
  static std::unique_ptr<Combiner> getJoint(ArrayRef<Reduction> reductions,
                                            TargetAttr target,
                                            unsigned indexBits);
  virtual ~Combiner() = default;

  SmallVector<Type> getTypes() const;
  /// The bytes of a state in memory.
  int64_t getStateBytes() const;
  /// The state that merges with any other to give the other. It is not always
  /// the result for empty input: a sum's is -0.
  virtual SmallVector<TypedAttr> getNeutral() const = 0;
  /// The state of one element of each operand. `position` is its row-major
  /// index over the reduced axes.
  virtual State lift(ArrayRef<Val> elements,
                     function_ref<Val()> position) const = 0;
  virtual State merge(const State &a, const State &b) const = 0;
  /// A merge that may rely on `later` having only later positions.
  virtual State accumulate(const State &earlier, const State &later) const {
    return merge(earlier, later);
  }
  virtual Vals finish(const State &state) const = 0;

  /// The result for empty input, if the finished neutral state isn't it.
  virtual TypedAttr getEmptyResult() const { return {}; }
  /// A state of one integer that no merge changes, if there is one.
  virtual IntegerAttr getSettled() const { return {}; }
  /// Whether an element that comes again, later, changes nothing.
  virtual bool ignoresRepeats() const { return false; }
  /// Whether a merge may take its states in either order, even in a scan.
  virtual bool commutes() const { return true; }
  /// Whether it is the cheaper form that `Reduction::isDraft` allows.
  virtual bool isDraft() const { return false; }
  /// Makes a draft's state the kind's own, and gives where that is right. Null
  /// for any other.
  virtual Val prove(State &state) const { return {}; }
  /// Whether error grows with the length of a chain of merges.
  virtual bool needsLevels() const { return false; }
  /// Whether each merge takes dozens of integer instructions.
  virtual bool isDoneOnBits() const { return false; }
  /// Whether each merge waits for a math function.
  virtual bool hasFunction() const { return false; }
  /// For the arg kinds, the plain `min` or `max` whose result they point at.
  /// Their state ends with the position.
  virtual const Combiner *getExtremum() const { return nullptr; }
  virtual bool hasPositions() const { return getExtremum() != nullptr; }
  virtual Type getPositionType() const { return getNeutral().back().getType(); }
  /// The state with other positions, if it has any.
  virtual State mapPosition(State state, function_ref<Val(Val)> map) const;

  State getNeutral(Emitter &e, ArrayRef<int64_t> shape) const;
  virtual State reduce(const State &state, ArrayRef<int64_t> axes,
                       bool keepdims) const;
  Prefixes scan(const State &state, int64_t axis, Direction direction) const;
  /// The results, given whether the input was empty.
  virtual Vals finishOrEmpty(const State &state, Val isEmpty) const;
};

/// The file of each kind defines this for it. If the linker misses it, the kind
/// has no file.
template <Kind>
std::unique_ptr<Combiner> makeCombiner(const Reduction &r, TargetAttr target,
                                       unsigned indexBits);

/// Builds the block of a region that merges scalars of `types`.
void buildScalarRegion(Emitter &e, Region &region, TypeRange types,
                       Merge merge);

} // namespace tile

#endif // TILE_LIB_KINDS_COMBINER_H
