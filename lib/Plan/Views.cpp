//===- Views.cpp - Strided operands, in the order of memory ---------------===//

#include "Plan/Views.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace tile;

namespace {
/// Edits some axes of one role in all the tensors at once, outermost first.
struct AxisEditor {
  void ignoreLoneStrides();
  void walkForwards();
  void sort();
  void merge();

  Problem &problem;
  /// They have a stride for every axis. The first decides the order.
  ArrayRef<Tensor *> tensors;
  SmallVector<size_t> axes;
};
} // namespace

/// The stride of an axis with one element may be anything, and becomes 0. Here
/// and below, a stride that is known to be 0 stays so.
void AxisEditor::ignoreLoneStrides() {
  for (size_t axis : axes)
    for (Tensor *tensor : tensors)
      if (Val &stride = tensor->strides[axis];
          !stride.is(0) && !problem.sizes[axis].getConstant())
        stride = select(problem.sizes[axis] > 1, stride, 0);
}

void AxisEditor::walkForwards() {
  for (size_t axis : axes) {
    Val isBackwards = tensors[0]->strides[axis] < 0;
    for (Tensor *tensor : tensors)
      if (Val &stride = tensor->strides[axis]; !stride.is(0)) {
        tensor->offset =
            tensor->offset +
            select(isBackwards, (problem.sizes[axis] - 1) * stride, 0);
        stride = select(isBackwards, 0 - stride, stride);
      }
  }
}

/// An axis that the first tensor doesn't move along goes outside the others.
void AxisEditor::sort() {
  auto getKey = [&](size_t axis) {
    Val stride = tensors[0]->strides[axis];
    return select(
        problem.sizes[axis] <= 1, llvm::maxIntN(64),
        select(eq(stride, 0), llvm::maxIntN(63), max(stride, 0 - stride)));
  };
  auto exchange = [](Val condition, Val &a, Val &b) {
    if (!a.is(0) || !b.is(0))
      std::tie(a, b) =
          std::pair{select(condition, b, a), select(condition, a, b)};
  };
  for (size_t end = axes.size(); end > 1; --end)
    for (size_t i = 1; i < end; ++i) {
      size_t outer = axes[i - 1], inner = axes[i];
      if (!problem.repeatAlike(outer, inner))
        continue;
      Val isWrong = getKey(outer) < getKey(inner);
      exchange(isWrong, problem.sizes[outer], problem.sizes[inner]);
      for (Tensor *tensor : tensors)
        exchange(isWrong, tensor->strides[outer], tensor->strides[inner]);
    }
}

/// The innermost takes in each axis that continues it.
void AxisEditor::merge() {
  for (size_t outer : llvm::drop_begin(llvm::reverse(axes))) {
    Val &size = problem.sizes[axes.back()];
    Val continues = size.getEmitter().boolean(true);
    for (Tensor *tensor : tensors)
      continues = continues & eq(tensor->strides[outer],
                                 tensor->strides[axes.back()] * size);
    size = select(continues, size * problem.sizes[outer], size);
    problem.sizes[outer] = select(continues, 1, problem.sizes[outer]);
  }
}

static SmallVector<size_t> listAxes(const Problem &problem, bool reduced) {
  return llvm::filter_to_vector(
      llvm::seq(problem.sizes.size()), [&](size_t axis) {
        return problem.isReduced[axis] == reduced && !problem.sizes[axis].is(1);
      });
}

/// The order within each role stays, so no result or position moves.
static void putInnermost(Problem &problem, bool reduced) {
  SmallVector<int64_t> order;
  for (bool role : {!reduced, reduced})
    for (auto [axis, goes] : llvm::enumerate(problem.isReduced))
      if (goes == role)
        order.push_back(axis);
  problem.isReduced = applyPermutation(problem.isReduced, order);
  problem.sizes = applyPermutation(problem.sizes, order);
  for (Tensor &input : problem.inputs) {
    input.sizes = problem.sizes;
    input.strides = applyPermutation(input.strides, order);
  }
}

Arranged tile::arrange(Problem given, Arrangement how) {
  Arranged result{std::move(given)};
  Problem &problem = result.problem;
  PlanBuilder &plan = *problem.plan;
  problem.isStrided = true;
  putInnermost(problem, !how.isAcross);
  bool hasPositions = problem.hasPositions();
  if (hasPositions && how.movesPositions &&
      listAxes(problem, true).size() > 1) {
    result.positions = problem.inputs.size();
    Tensor &positions =
        problem.inputs.emplace_back(plan.getPositions({}, problem.sizes));
    positions.span = problem.length;
    for (auto [stride, goes] :
         llvm::zip_equal(positions.strides, problem.isReduced))
      stride = goes ? stride : stride.like(0);
  }

  SmallVector<Tensor *> tensors;
  forEachTensor(problem, [&](Tensor &tensor, bool hasAllAxes) {
    tensors.push_back(&tensor);
    if (!hasAllAxes)
      tensor.strides = problem.toAllAxes(tensor.strides);
  });
  for (bool reduced : {false, true}) {
    AxisEditor editor{problem, tensors, listAxes(problem, reduced)};
    editor.ignoreLoneStrides();
    // A reader relies on positions that grow along the innermost axis.
    bool isOrdered = reduced && hasPositions;
    if (!isOrdered)
      editor.walkForwards();
    if (how.sorts && editor.axes.size() > 1 &&
        (!isOrdered || result.positions)) {
      editor.sort();
      editor.merge();
    }
  }
  forEachTensor(problem, [&](Tensor &tensor, bool hasAllAxes) {
    tensor.sizes = hasAllAxes ? problem.sizes : problem.getKept(problem.sizes);
    if (!hasAllAxes)
      tensor.strides = problem.getKept(tensor.strides);
  });
  return result;
}

Val tile::assumeStep(Arranged &arranged, int64_t step) {
  Problem &problem = arranged.problem;
  Emitter &e = problem.plan->getEmitter();
  auto axes = llvm::reverse(llvm::seq(problem.sizes.size()));
  auto inner = llvm::find_if(
      axes, [&](size_t axis) { return !problem.sizes[axis].is(1); });
  if (inner == axes.end())
    return e.boolean(false);
  Val holds = e.boolean(true);
  for (auto [number, input] : llvm::enumerate(problem.inputs)) {
    // What a reshape was applied to has strides of its own.
    holds = holds & e.boolean(input.bases.empty());
    if (number != arranged.positions && problem.hasRuns(input))
      holds =
          holds & eq(std::exchange(input.strides[*inner], e.index(step)), step);
  }
  return holds;
}
