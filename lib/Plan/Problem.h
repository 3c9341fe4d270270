//===- Problem.h - A `tile.fused`, as tensors in memory ---------*- C++ -*-===//

#ifndef TILE_LIB_PLAN_PROBLEM_H
#define TILE_LIB_PLAN_PROBLEM_H

#include "Kinds/Combiner.h"
#include "Plan/PlanBuilder.h"

namespace tile {

/// The element-wise ops between some values and what they are computed from.
struct Expression {
  /// Tiles of the roots, from tiles of the leaves. There is at least one tile.
  Vals compute(ArrayRef<Val> tiles) const;
  /// The part that gives `wanted`, from the leaves and from what `isGiven`.
  Expression slice(ArrayRef<Value> wanted,
                   function_ref<bool(Value)> isGiven) const;

  SmallVector<Value> leaves, roots;
  SmallVector<Operation *> ops;
};

/// About how many instructions some element-wise ops take for an element.
int64_t countWork(ArrayRef<Operation *> ops, TargetAttr target);

/// One read of a problem's elements.
struct Stage {
  SmallVector<Reduction, 1> reductions;
  /// Which of the problem's inputs it reads, and which it stores elements to.
  SmallVector<unsigned> sources, destinations;
  /// The same of the problem's stashes.
  SmallVector<unsigned> recalled, stashed;
  /// From the sources and what is recalled, to the reductions' operands, the
  /// destinations and what is stashed.
  Expression before;
  /// What else goes into its outputs. Their axes are the kept ones.
  SmallVector<Tensor, 0> lateInputs;
  /// From the reductions' results, and then the late inputs, to the outputs.
  Expression after;
  /// Which of the problem's those are.
  SmallVector<unsigned> outputs;
  /// If there are any, its outputs are already right, but in the lines where
  /// one of these is NaN.
  SmallVector<unsigned> doubts;
  /// A scan has no outputs. Its `after` takes the prefixes and then the
  /// sources, and gives the elements of these inputs.
  SmallVector<unsigned> scanned;
};

/// How the rows of a problem are grouped.
struct Segments {
  Val count;
  /// One more than the segments, or else the input that has the ids.
  std::optional<Tensor> offsets;
  unsigned ids = 0;
};

/// What one step of a plan does. A later stage may read an earlier one's
/// outputs, but each line only reads its own.
struct Problem {
  PlanBuilder *plan;
  Vals sizes;
  SmallVector<bool> isReduced;
  /// The lines, and the elements of each.
  Val numLines, length;
  SmallVector<Stage, 1> stages;
  /// All that is addressed by the element. The first repeats along no axis.
  SmallVector<Tensor, 1> inputs;
  /// Their axes are the kept ones, after that of any segments.
  SmallVector<Tensor, 1> outputs;
  std::optional<Direction> scan;
  std::optional<Segments> segments;
  /// Those of the outputs that no other step reads.
  DenseSet<Value> ownBuffers;
  /// The element types of the arrays in which a workgroup keeps values for
  /// later stages.
  SmallVector<Type> stashes;
  /// Whether `goOnline` has merged any stages.
  bool isOnline = false;
  /// Whether each axis has a stride of its own, so that none are merged.
  bool isStrided = false;
  /// Its views and element-wise ops.
  SetVector<Operation *> fusedOps;

  /// From a list with an item for each axis.
  Vals getKept(ArrayRef<Val> all) const { return pick(all, false); }
  Vals getReduced(ArrayRef<Val> all) const { return pick(all, true); }
  Vals pick(ArrayRef<Val> all, bool reduced) const;
  /// The strides of the kept axes, with zeros for the reduced ones.
  Vals toAllAxes(ArrayRef<Val> kept) const;

  void setReducedAxes(ArrayRef<bool> axes);
  /// Gives its place, which it shares with one that is the same.
  unsigned addInput(Tensor tensor);
  /// Orders the inputs and the axes as the readers expect, once it is complete.
  void followMemory();
  /// Sums the exponentials below a maximum in the stage that finds it, where
  /// their difference has `reassoc`. Gives `isOnline`.
  bool goOnline();
  /// Makes later stages recall the values that take `leastWork`, unless that is
  /// 0, and with `takesLoads` the inputs too. With `isInPlace`, a stage may
  /// stash one value where it recalls another.
  void planStashes(int64_t leastWork, bool takesLoads, bool isInPlace);
  /// Those of one element in each stash.
  int64_t getStashBytes() const;

  TargetAttr getTarget() const { return plan->getTarget(); }
  std::unique_ptr<Combiner> getCombiner(const Stage &stage,
                                        unsigned indexBits) const {
    return Combiner::getJoint(stage.reductions, getTarget(), indexBits);
  }
  /// The same as a draft, if its kinds have one.
  std::unique_ptr<Combiner> getDraft(const Stage &stage,
                                     unsigned indexBits) const;
  /// The most that `measure` gives for any stage's combiner.
  int64_t getMost(unsigned indexBits,
                  function_ref<int64_t(const Combiner &)> measure) const;
  /// The workgroup memory through which that many threads may pass their
  /// states.
  int64_t getExchangeBytes(int64_t threads) const;
  bool hasPositions() const {
    return getMost(64, std::mem_fn(&Combiner::hasPositions));
  }
  /// Whether it only reduces, once, and reads all of each input.
  bool isPlain() const;
  /// Whether it has one line, and a state that no further element changes.
  bool canStop() const;
  bool isChain() const { return stages.size() > 1; }
  bool anyReduction(function_ref<bool(const Reduction &)> holds) const;
  /// Whether each input repeats along both axes, or along neither.
  bool repeatAlike(size_t a, size_t b) const;
  /// Whether neighbours along the innermost axis are different elements of it.
  bool hasRuns(const Tensor &input) const;
  /// The most inputs with such runs that a stage loads, and at least one.
  int64_t countLoads() const;
  /// The bytes of the widest element of the full inputs.
  int64_t getElementBytes() const;
  /// Whether all the inputs and outputs are.
  Val isDense() const;
};

/// Visits each tensor, with whether it has the reduced axes too.
void forEachTensor(auto &problem, const auto &visit) {
  for (auto &input : problem.inputs)
    visit(input, true);
  for (auto &output : problem.outputs)
    visit(output, false);
  for (auto &stage : problem.stages)
    for (auto &input : stage.lateInputs)
      visit(input, false);
}

/// The width of positions that may be beyond the target's indices.
unsigned countPositionBits(ArrayRef<Reduction> reductions, TargetAttr target);

} // namespace tile

#endif // TILE_LIB_PLAN_PROBLEM_H
