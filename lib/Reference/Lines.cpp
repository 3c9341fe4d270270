//===- Lines.cpp - What each kind makes of a line -------------------------===//

#include "Lines.h"
#include "Statistics.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;
using llvm::fltSemantics;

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

APInt reference::getEmptyInteger(Kind kind, unsigned width, bool isSigned) {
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

APInt reference::combineIntegers(Kind kind, const APInt &lhs, const APInt &rhs,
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

static APInt reduceIntegers(const Reduction &r, const Tensor &input, Line &line,
                            unsigned width) {
  Kind kind = r.kind;
  bool hasSign = !r.isUnsigned;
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

APFloat reference::getEmptyFloat(Kind kind, const fltSemantics &semantics) {
  if (kind == Kind::Sum)
    return APFloat::getZero(semantics);
  if (kind == Kind::Prod)
    return APFloat::getOne(semantics);
  return APFloat::getInf(semantics, /*Negative=*/kind == Kind::Max);
}

ExactSum reference::sumExactly(const Tensor &input, Line &line,
                               FloatMode mode) {
  const fltSemantics &from = getSemantics(input.getScalarType());
  ExactSum sum(from);
  for (int64_t i = 0; i < line.size(); ++i)
    sum.add(mode.flush(APFloat(from, input.get(line.next()))));
  return sum;
}

std::vector<APFloat> reference::collect(const Tensor &input, Line &line) {
  std::vector<APFloat> elements;
  elements.reserve(line.size());
  for (int64_t i = 0; i < line.size(); ++i)
    elements.emplace_back(getSemantics(input.getScalarType()),
                          input.get(line.next()));
  return elements;
}

APFloat reference::combineFloats(const Reduction &r, const APFloat &lhs,
                                 const APFloat &rhs) {
  FloatMode mode(r.rounding, r.flushToZero);
  if (!r.ranks())
    return r.kind == Kind::Sum ? mode.add(lhs, rhs) : mode.multiply(lhs, rhs);
  // All four order -0 below +0. Those with `num` prefer a number to a NaN.
  auto choose = r.kind == Kind::Min
                    ? (r.skipNaN ? llvm::minimumnum : llvm::minimum)
                    : (r.skipNaN ? llvm::maximumnum : llvm::maximum);
  return choose(lhs, rhs);
}

static APFloat reduceFloats(const Reduction &r, const Tensor &input, Line &line,
                            const fltSemantics &to) {
  Kind kind = r.kind;
  if (r.isStatistic())
    return computeStatistic(kind, collect(input, line), to, r.correction,
                            r.exactness != Exactness::None);
  if (line.size() == 0)
    return getEmptyFloat(kind, to);
  const fltSemantics &from = getSemantics(input.getScalarType());
  FloatMode mode(r.rounding, r.flushToZero);
  auto next = [&] { return mode.flush(APFloat(from, input.get(line.next()))); };

  if (kind == Kind::Min || kind == Kind::Max) {
    return mergePairwise(line.size(), next, std::bind_front(combineFloats, r));
  }

  if (r.exactness != Exactness::None)
    return sumExactly(input, line, mode).round(to, mode);

  const fltSemantics &accumulator =
      APFloat::getSizeInBits(to) < 32 ? APFloat::IEEEsingle() : to;
  APFloat total = mergePairwise(
      line.size(),
      [&] {
        return &from == &accumulator ? next()
                                     : mode.convert(next(), accumulator);
      },
      std::bind_front(combineFloats, r));
  return mode.convert(total, to);
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

/// The index of the first element that no other one beats.
static int64_t findBest(const Reduction &r, const Tensor &input, Line &line) {
  bool wantsLargest = r.kind == Kind::ArgMax;
  bool skipsNan = r.skipNaN, hasSign = !r.isUnsigned;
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

//===----------------------------------------------------------------------===//
// Any kind
//===----------------------------------------------------------------------===//

static APInt reduceBuiltIn(const Reduction &r, const Tensor &input, Line &line,
                           Type result) {
  if (r.isArgKind())
    return APInt(getBitWidth(result), findBest(r, input, line),
                 /*isSigned=*/true);
  if (isa<FloatType>(result))
    return reduceFloats(r, input, line, getSemantics(result)).bitcastToAPInt();
  return reduceIntegers(r, input, line, getBitWidth(result));
}

static FailureOr<Data> reduceCustom(Evaluator &e, const Reduction &r,
                                    ArrayRef<Tensor *> inputs, Line &line) {
  if (line.size() == 0)
    return llvm::to_vector_of<Datum, 4>(
        llvm::map_range(r.identities, getEncoding));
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
    FailureOr<Data> merged = e.run(*r.body, *left);
    hasFailed = failed(merged);
    return merged;
  };
  return mergePairwise(line.size(), next, merge);
}

FailureOr<Reducer> Reducer::create(Evaluator &e, ReductionOpInterface op,
                                   const Shape &resultShape) {
  Reducer reducer{e, op.getReduction()};
  for (auto [input, result] : llvm::zip(op.getInputs(), op->getResults())) {
    reducer.inputs.push_back(&e.getTensor(input));
    reducer.results.push_back(e.allocate(result, resultShape));
    if (!reducer.results.back())
      return failure();
  }
  reducer.mask = op.getMask() ? &e.getTensor(op.getMask()) : nullptr;
  return reducer;
}

/// The kinds that rank take a NaN if there is nothing else.
bool Reducer::keeps(int64_t position) const {
  Type scalar = inputs[0]->getScalarType();
  bool dropsNaN = r.skipNaN && scalar.isFloat() && !r.ranks();
  return (!mask || mask->get(position).isOne()) &&
         !(dropsNaN &&
           APFloat(getSemantics(scalar), inputs[0]->get(position)).isNaN());
}

LogicalResult Reducer::reduce(Line line, int64_t output) {
  auto isKept = [&](int64_t position) { return keeps(position); };
  if (mask || r.skipNaN)
    line.keep(isKept);
  if (r.kind != Kind::Custom) {
    results[0]->set(output, reduceBuiltIn(r, *inputs[0], line,
                                          results[0]->getScalarType()));
    return success();
  }
  FailureOr<Data> elements = reduceCustom(e, r, inputs, line);
  if (failed(elements))
    return failure();
  for (auto [result, element] : llvm::zip_equal(results, *elements))
    result->set(output, std::get<APInt>(element));
  return success();
}

LogicalResult Reducer::checkIndexType(Operation *op, int64_t count) const {
  if (!r.isArgKind() || llvm::isIntN(getBitWidth(r.resultType), count - 1))
    return success();
  return op->emitOpError("expected an index type that holds ")
         << count - 1 << ", got " << r.resultType;
}
