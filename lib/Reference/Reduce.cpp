//===- Reduce.cpp - The meaning of the ops that work on lines -------------===//
//
// Each output is computed on its own, from the line of elements that reduce to
// it. docs/semantics.md says the same in words.
//
//===----------------------------------------------------------------------===//

#include "Scan.h"
#include "Statistics.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

namespace {
/// Some of an operand's axes.
struct Axes {
  Odometer from(int64_t start) const { return {extents, strides, start}; }

  Shape extents, strides;
};

/// An operand's axes, by their role.
struct Roles {
  /// The axes of vector elements come last, and are always kept.
  Roles(ArrayRef<int64_t> shape, ArrayRef<bool> isReduced, bool keepdims) {
    Shape strides = getRowMajorStrides(shape);
    for (auto [axis, extent] : llvm::enumerate(shape)) {
      bool goes = axis < isReduced.size() && isReduced[axis];
      Axes &axes = goes ? reduced : kept;
      axes.extents.push_back(extent);
      axes.strides.push_back(countElements(shape) == 0 ? 0 : strides[axis]);
      if (!goes || keepdims)
        resultShape.push_back(goes ? 1 : extent);
    }
  }

  Axes kept, reduced;
  Shape resultShape;
};
} // namespace

static LogicalResult evaluate(Evaluator &e, ReduceOp op) {
  FailureOr<Shape> shape = e.getCommonShape(op);
  if (failed(shape))
    return failure();

  Roles roles(*shape, op.getReducedAxes(), op.getKeepdims());
  int64_t length = countElements(roles.reduced.extents);
  if (op.isArgKind() && length == 0)
    return op.emitOpError("expected at least one element for '")
           << stringifyKind(op.getKind()) << "', got an empty axis";
  FailureOr<Reducer> reducer = Reducer::create(e, op, roles.resultShape);
  if (failed(reducer) || failed(reducer->checkIndexType(op, length)))
    return failure();
  Odometer output = roles.kept.from(0);
  for (int64_t i = 0; i < reducer->results[0]->size(); ++i)
    if (failed(reducer->reduce(Line(roles.reduced.from(output.next())), i)))
      return failure();
  return success();
}

static LogicalResult evaluate(Evaluator &e, ScanOp op) {
  FailureOr<Shape> shape = e.getCommonShape(op);
  if (failed(shape))
    return failure();
  FailureOr<Reducer> reducer = Reducer::create(e, op, *shape);
  if (failed(reducer))
    return failure();
  Roles roles(*shape, op.getReducedAxes(), /*keepdims=*/true);
  int64_t length = roles.reduced.extents[0], stride = roles.reduced.strides[0];
  Odometer lines = roles.kept.from(op.getReverse() ? (length - 1) * stride : 0);
  for (int64_t i = 0; reducer->results[0]->size() > 0 && i < lines.size();
       ++i) {
    Odometer line(length, op.getReverse() ? -stride : stride, lines.next());
    if (failed(scanLine(*reducer, line, op.getExclusive())))
      return failure();
  }
  return success();
}

static LogicalResult evaluate(Evaluator &e, UnroundedSumOp op) {
  const Tensor &input = e.getTensor(op.getInput());
  Roles roles(input.getShape(), op.getReducedAxes(), /*keepdims=*/false);
  int64_t words = op.getType().getDimSize(0);
  roles.resultShape.insert(roles.resultShape.begin(), words);
  Tensor *result = e.allocate(op, roles.resultShape);
  if (!result)
    return failure();

  FloatMode mode(Rounding::ToNearestEven, op.getFlushToZero());
  Odometer output = roles.kept.from(0);
  int64_t sums = result->size() / words;
  for (int64_t i = 0; i < sums; ++i) {
    Line line(roles.reduced.from(output.next()));
    ExactSum sum = sumExactly(input, line, mode);
    for (int64_t word = 0; word < words; ++word)
      result->set(word * sums + i, sum.getWord(word, words));
  }
  return success();
}

static LogicalResult evaluate(Evaluator &e, SoftmaxOp op) {
  FailureOr<Shape> shape = e.getCommonShape(op);
  if (failed(shape))
    return failure();
  const Tensor &input = e.getTensor(op.getInput());
  const Tensor *mask = op.getMask() ? &e.getTensor(op.getMask()) : nullptr;
  Tensor *result = e.allocate(op, *shape);
  if (!result)
    return failure();
  APFloat none = APFloat::getInf(getSemantics(input.getScalarType()), true);
  for (int64_t i = 0; op.getLog() && i < result->size(); ++i)
    result->set(i, none.bitcastToAPInt());

  auto keeps = [&](int64_t position) {
    return !mask || mask->get(position).isOne();
  };
  Roles roles(*shape, op.getReducedAxes(), /*keepdims=*/true);
  Odometer lines = roles.kept.from(0);
  for (int64_t i = 0; result->size() > 0 && i < lines.size(); ++i) {
    Line line(roles.reduced.from(lines.next())), written = line.keep(keeps);
    for (const APFloat &y :
         computeSoftmax(collect(input, line), op.getLog(), op.getExact()))
      result->set(written.next(), y.bitcastToAPInt());
  }
  return success();
}

Outcome reference::evaluateReduction(Evaluator &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Outcome>(op)
      .Case<ReduceOp, ScanOp, SoftmaxOp, UnroundedSumOp>(
          [&](auto known) { return evaluate(e, known); })
      .Default([&](Operation *) { return evaluateSegmentOp(e, op); });
}
