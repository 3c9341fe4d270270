//===- Reduce.cpp - The meaning of tile.reduce ----------------------------===//
//
// Each output is computed on its own, from the line of elements that reduce to
// it. docs/semantics.md says the same in words.
//
//===----------------------------------------------------------------------===//

#include "Evaluator.h"
#include "Statistics.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;
using llvm::fltSemantics;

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

namespace {
/// The elements that reduce to one output and aren't left out, in row-major
/// order.
class Line {
public:
  /// Without `keeps`, it has them all.
  explicit Line(Odometer all, function_ref<bool(int64_t)> keeps = nullptr)
      : all(std::move(all)), keeps(keeps), count(this->all.size()) {
    for (int64_t i = 0; keeps && i < this->all.size(); ++i)
      count -= !keeps(this->all.next());
  }

  int64_t size() const { return count; }
  /// Gives the next one's position in the operand.
  int64_t next() {
    int64_t position = 0;
    do {
      position = all.next();
      ++index;
    } while (keeps && !keeps(position));
    return position;
  }
  /// Of the latest, in the whole line.
  int64_t getIndex() const { return index; }

private:
  Odometer all;
  function_ref<bool(int64_t)> keeps;
  int64_t count, index = -1;
};
} // namespace

/// Merges the next `count` leaves, of which there is at least one, as a
/// balanced tree. So a float sum's longest path has log2(count) additions.
template <typename Leaf, typename Merge>
static auto mergePairwise(int64_t count, const Leaf &next, const Merge &merge)
    -> decltype(next()) {
  if (count == 1)
    return next();
  auto left = mergePairwise(count - count / 2, next, merge);
  auto right = mergePairwise(count / 2, next, merge);
  return merge(left, right);
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

/// An `i1` is 0 or 1, and never -1.
static bool isSigned(ReduceOp op, const Tensor &input) {
  return !op.getIsUnsigned() && !input.getScalarType().isInteger(1);
}

static APInt getEmptyInteger(Kind kind, unsigned width, bool isSigned) {
  switch (kind) {
  case Kind::Prod:
    return APInt(width, 1);
  case Kind::Min:
    return APSInt::getMaxValue(width, !isSigned);
  case Kind::Max:
    return APSInt::getMinValue(width, !isSigned);
  case Kind::And:
    return APInt::getAllOnes(width);
  default:
    return APInt::getZero(width);
  }
}

static APInt combineIntegers(Kind kind, const APInt &lhs, const APInt &rhs,
                             bool isSigned) {
  using namespace llvm::APIntOps;
  switch (kind) {
  case Kind::Sum:
    return lhs + rhs;
  case Kind::Prod:
    return lhs * rhs;
  case Kind::Min:
    return isSigned ? smin(lhs, rhs) : umin(lhs, rhs);
  case Kind::Max:
    return isSigned ? smax(lhs, rhs) : umax(lhs, rhs);
  case Kind::And:
    return lhs & rhs;
  case Kind::Or:
    return lhs | rhs;
  case Kind::Xor:
    return lhs ^ rhs;
  default:
    llvm_unreachable("not a kind that combines integers");
  }
}

static APInt reduceIntegers(ReduceOp op, const Tensor &input, Line &line,
                            unsigned width) {
  Kind kind = op.getKind();
  bool hasSign = isSigned(op, input);
  APInt result = getEmptyInteger(kind, width, hasSign);
  for (int64_t i = 0; i < line.size(); ++i) {
    APInt element = input.get(line.next());
    result = combineIntegers(
        kind, result, hasSign ? element.sext(width) : element.zext(width),
        hasSign);
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

static APFloat getEmptyFloat(Kind kind, const fltSemantics &semantics) {
  if (kind == Kind::Sum)
    return APFloat::getZero(semantics);
  if (kind == Kind::Prod)
    return APFloat::getOne(semantics);
  return APFloat::getInf(semantics, /*Negative=*/kind == Kind::Max);
}

static ExactSum sumExactly(const Tensor &input, Line &line, FloatMode mode) {
  const fltSemantics &from = getSemantics(input.getScalarType());
  ExactSum sum(from);
  for (int64_t i = 0; i < line.size(); ++i)
    sum.add(mode.flush(APFloat(from, input.get(line.next()))));
  return sum;
}

static std::vector<APFloat> collect(const Tensor &input, Line &line) {
  std::vector<APFloat> elements;
  elements.reserve(line.size());
  for (int64_t i = 0; i < line.size(); ++i)
    elements.emplace_back(getSemantics(input.getScalarType()),
                          input.get(line.next()));
  return elements;
}

static APFloat reduceFloats(ReduceOp op, const Tensor &input, Line &line,
                            const fltSemantics &to) {
  Kind kind = op.getKind();
  if (op.isStatistic())
    return computeStatistic(kind, collect(input, line), to,
                            op.getReduction().correction, op.getExact());
  if (line.size() == 0)
    return getEmptyFloat(kind, to);
  const fltSemantics &from = getSemantics(input.getScalarType());
  FloatMode mode(op.getRoundingMode(), op.getFlushToZero());
  auto next = [&] { return mode.flush(APFloat(from, input.get(line.next()))); };

  if (kind == Kind::Min || kind == Kind::Max) {
    // All four order -0 below +0. Those with `num` prefer a number to a NaN.
    auto choose = kind == Kind::Min
                      ? (op.getSkipNan() ? llvm::minimumnum : llvm::minimum)
                      : (op.getSkipNan() ? llvm::maximumnum : llvm::maximum);
    return mergePairwise(line.size(), next, choose);
  }

  if (op.getExact())
    return sumExactly(input, line, mode).round(to, mode);

  const fltSemantics &accumulator =
      APFloat::getSizeInBits(to) < 32 ? APFloat::IEEEsingle() : to;
  APFloat total = mergePairwise(
      line.size(),
      [&] {
        return &from == &accumulator ? next()
                                     : mode.convert(next(), accumulator);
      },
      [&](const APFloat &lhs, const APFloat &rhs) {
        return kind == Kind::Sum ? mode.add(lhs, rhs) : mode.multiply(lhs, rhs);
      });
  return mode.convert(total, to);
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

/// The index of the first element that no other one beats.
static int64_t findBest(ReduceOp op, const Tensor &input, Line &line) {
  bool wantsLargest = op.getKind() == Kind::ArgMax;
  bool skipsNan = op.getSkipNan(), hasSign = isSigned(op, input);
  Type scalar = input.getScalarType();
  const fltSemantics *semantics =
      isa<FloatType>(scalar) ? &getSemantics(scalar) : nullptr;
  auto beats = [&](const APInt &challenger, const APInt &holder) {
    if (!semantics) {
      APSInt lhs(challenger, !hasSign), rhs(holder, !hasSign);
      return wantsLargest ? lhs > rhs : lhs < rhs;
    }
    APFloat lhs(*semantics, challenger), rhs(*semantics, holder);
    if (lhs.isNaN() != rhs.isNaN())
      return skipsNan ? rhs.isNaN() : lhs.isNaN();
    return wantsLargest ? lhs > rhs : lhs < rhs;
  };

  if (line.size() == 0)
    return -1;
  APInt best = input.get(line.next());
  int64_t index = line.getIndex();
  for (int64_t i = 1; i < line.size(); ++i) {
    APInt element = input.get(line.next());
    if (beats(element, best)) {
      best = element;
      index = line.getIndex();
    }
  }
  return index;
}

static LogicalResult checkIndices(ReduceOp op, int64_t count) {
  if (count == 0)
    return op.emitOpError("expected at least one element for '")
           << stringifyKind(op.getKind()) << "', got an empty axis";
  Type index = op.getResultType().getElementType();
  if (!llvm::isIntN(getBitWidth(index), count - 1))
    return op.emitOpError("expected an index type that holds ")
           << count - 1 << ", got " << index;
  return success();
}

//===----------------------------------------------------------------------===//
// The op
//===----------------------------------------------------------------------===//

static APInt reduceBuiltIn(ReduceOp op, const Tensor &input, Line &line,
                           Type result) {
  if (op.isArgKind())
    return APInt(getBitWidth(result), findBest(op, input, line),
                 /*isSigned=*/true);
  if (isa<FloatType>(result))
    return reduceFloats(op, input, line, getSemantics(result)).bitcastToAPInt();
  return reduceIntegers(op, input, line, getBitWidth(result));
}

static FailureOr<Data> reduceCustom(Evaluator &e, ReduceOp op,
                                    ArrayRef<Tensor *> inputs, Line &line) {
  if (line.size() == 0)
    return llvm::to_vector_of<Datum, 4>(
        llvm::map_range(op.getIdentityAttr(), getEncoding));
  auto next = [&]() -> FailureOr<Data> {
    Data elements;
    int64_t position = line.next();
    for (const Tensor *input : inputs)
      elements.push_back(input->get(position));
    return elements;
  };
  // After a failure the region no longer runs, so that it is reported once.
  bool hasFailed = false;
  auto merge = [&](FailureOr<Data> &left,
                   FailureOr<Data> &right) -> FailureOr<Data> {
    if (hasFailed)
      return failure();
    llvm::append_range(*left, *right);
    FailureOr<Data> merged = e.run(op.getBody(), *left);
    hasFailed = failed(merged);
    return merged;
  };
  return mergePairwise(line.size(), next, merge);
}

static LogicalResult evaluate(Evaluator &e, ReduceOp op) {
  FailureOr<Shape> shape = e.getCommonShape(op);
  if (failed(shape))
    return failure();

  Roles roles(*shape, op.getReducedAxes(), op.getKeepdims());
  if (op.isArgKind() &&
      failed(checkIndices(op, countElements(roles.reduced.extents))))
    return failure();

  SmallVector<Tensor *> inputs, results;
  for (auto [input, result] : llvm::zip(op.getInputs(), op.getResults())) {
    inputs.push_back(&e.getTensor(input));
    results.push_back(e.allocate(result, roles.resultShape));
    if (!results.back())
      return failure();
  }

  // The kinds that rank take a NaN if there is nothing else.
  Type scalar = inputs[0]->getScalarType();
  bool dropsNaN = op.getSkipNan() && scalar.isFloat() && !op.isArgKind() &&
                  op.getKind() != Kind::Min && op.getKind() != Kind::Max;
  const Tensor *mask = op.getMask() ? &e.getTensor(op.getMask()) : nullptr;
  auto keeps = [&](int64_t position) {
    return (!mask || mask->get(position).isOne()) &&
           !(dropsNaN &&
             APFloat(getSemantics(scalar), inputs[0]->get(position)).isNaN());
  };
  Odometer output = roles.kept.from(0);
  for (int64_t i = 0; i < results[0]->size(); ++i) {
    Odometer all = roles.reduced.from(output.next());
    Line line = mask || dropsNaN ? Line(all, keeps) : Line(all);
    if (op.getKind() != Kind::Custom) {
      results[0]->set(
          i, reduceBuiltIn(op, *inputs[0], line, results[0]->getScalarType()));
      continue;
    }
    FailureOr<Data> elements = reduceCustom(e, op, inputs, line);
    if (failed(elements))
      return failure();
    for (auto [result, element] : llvm::zip_equal(results, *elements))
      result->set(i, std::get<APInt>(element));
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
    Line line(roles.reduced.from(lines.next()), keeps), written = line;
    for (const APFloat &y :
         computeSoftmax(collect(input, line), op.getLog(), op.getExact()))
      result->set(written.next(), y.bitcastToAPInt());
  }
  return success();
}

Outcome reference::evaluateReduction(Evaluator &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Outcome>(op)
      .Case<ReduceOp, SoftmaxOp, UnroundedSumOp>(
          [&](auto known) { return evaluate(e, known); })
      .Default(std::nullopt);
}
