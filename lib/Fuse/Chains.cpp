//===- Chains.cpp - Reductions that run one after another in a kernel -----===//

#include "Fuse/Groups.h"

using namespace mlir;
using namespace tile;

/// Each adds its code to every variant's kernel.
constexpr size_t kMaxStages = 6;

/// Whether `leaf` gives each line that line's element of its tensor.
/// `isReduced` is empty if it is seen with the kept axes alone.
static bool staysInLine(const Producers::Leaf &leaf, ArrayRef<bool> isReduced,
                        FunctionPlan &plan) {
  Tensor read = plan.builder.getPositions({}, plan.shapes.of(leaf.value));
  Vals written = plan.shapes.squeeze(read.strides, read.sizes);
  for (Operation *view : leaf.views)
    read = plan.shapes.apply(view, read);
  for (auto [goes, size, stride] :
       llvm::zip(isReduced, read.sizes, read.strides)) {
    if (goes && !stride.is(0) && !size.is(1))
      return false;
    size = goes ? size.like(1) : size;
  }
  return read.bases.empty() && read.offset.is(0) &&
         llvm::equal(plan.shapes.squeeze(read.strides, read.sizes), written,
                     isSame);
}

static size_t countBuffers(ArrayRef<Group> stages) {
  DenseSet<Value> buffers;
  size_t copies = 0;
  for (const Group &stage : stages) {
    buffers.insert_range(stage.results);
    copies += stage.copies.size();
    for (const Producers *producers : {&stage.before, &stage.after})
      for (const Producers::Leaf &leaf : producers->getLeaves())
        if (Operation *op = leaf.value.getDefiningOp();
            !op || !(isa<IotaOp>(op) || isUniform(op) ||
                     llvm::is_contained(stage.reductions, op)))
          buffers.insert(leaf.value);
  }
  return buffers.size() + copies;
}

/// Whether all that `next` does needs a result of `last`, as a later stage's
/// does.
static bool follows(const Group &next, const Group &last) {
  auto needsLast = [&](ValueRange roots) {
    Producers own(roots,
                  [&](Value value) { return next.before.hasLeaf(value); });
    return llvm::any_of(last.results,
                        [&](Value result) { return own.hasLeaf(result); });
  };
  return llvm::all_of(
             next.reductions,
             [&](Operation *op) { return needsLast(op->getOperands()); }) &&
         llvm::all_of(next.copies, [&](const Group::Copy &copy) {
           return needsLast(copy.value);
         });
}

/// What keeps the last of `stages` from the others. Empty if nothing does.
static StringRef findObstacle(ArrayRef<Group> stages, FunctionPlan &plan) {
  const Group &first = stages.front(), &next = stages.back(),
              &last = stages.end()[-2];
  TargetAttr target = plan.builder.getTarget();
  if (isa_and_present<tensor::ConcatOp>(first.given) ||
      llvm::any_of(llvm::concat<const Group::Copy>(last.copies, next.copies),
                   [](const Group::Copy &copy) { return isPart(copy.value); }))
    return "each part of a concatenation is stored by itself";
  auto isAlone = [](const Group &group) {
    return group.given
               ? isa<SegmentSpreadOp>(group.given)
               : !group.reductions.empty() && runsAlone(group.reductions[0]);
  };
  if (isAlone(first) || isAlone(next))
    return "a scan, or work by segments, is a pass of its own";
  if (first.given || next.given)
    return "one of them is written by hand";
  if (last.finishesFirst || next.finishesFirst)
    return "an exact sum is finished first";
  if (!plan.shapes.areEqual(plan.shapes.of(first.getRoots()[0]),
                            plan.shapes.of(next.getRoots()[0])))
    return "its shape is another, or may be";
  for (const Group &stage : stages.drop_back())
    for (const Group::Copy &copy : stage.copies)
      if (next.before.hasLeaf(copy.value) || next.after.hasLeaf(copy.value))
        return "it reads a whole tensor that is stored there";
  auto getAxes = [](const Group &group) {
    return group.reductions.empty()
               ? SmallVector<bool>()
               : ReductionOpInterface(group.reductions[0]).getReducedAxes();
  };
  SmallVector<bool> axes = getAxes(first);
  if (!next.reductions.empty() && getAxes(next) != axes)
    return "it reduces other axes";
  for (const Producers *producers : {&next.before, &next.after})
    for (const Producers::Leaf &leaf : producers->getLeaves())
      for (const Group &stage : stages.drop_back())
        if (llvm::is_contained(stage.results, leaf.value) &&
            !staysInLine(leaf,
                         producers == &next.before ? ArrayRef(axes)
                                                   : ArrayRef<bool>(),
                         plan))
          return "it reads the results of other lines";
  if (last.isCramped || !follows(next, last) ||
      countBuffers(stages) > target.getMaxBuffers())
    return "a kernel can't bind the buffers of both";
  return stages.size() <= kMaxStages ? "" : "the kernel would be too long";
}

std::vector<Chain> tile::formChains(ArrayRef<Group> groups, FunctionPlan &plan,
                                    bool fuses) {
  std::vector<Chain> chains;
  for (const Group &group : groups) {
    ArrayRef<Group> longer(
        chains.empty() ? &group : chains.back().stages.begin(), &group + 1);
    StringRef obstacle = chains.empty() ? ""
                         : fuses        ? findObstacle(longer, plan)
                                        : "fusion is off";
    if (chains.empty() || !obstacle.empty())
      chains.push_back({group, obstacle});
    else
      chains.back().stages = longer;
  }
  return chains;
}
