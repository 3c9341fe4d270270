//===- Masks.cpp - Leaving elements out of a plain kind -------------------===//

#include "Frontend/Statistics/Statistics.h"
#include "Support/Bits.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

using reals::fill;

static bool ranks(ReduceOp op) {
  return op.isArgKind() || op.getKind() == Kind::Min ||
         op.getKind() == Kind::Max;
}

static Val isNumber(Val x) {
  Emitter &e = x.getEmitter();
  Val isNaN = e.emit<math::IsNaNOp>(x);
  return isNaN ^ fill(x, e.getBoolAttr(true));
}

Val tile::findKept(ReduceOp op, Val x, Val mask) {
  if (!op.getSkipNan() || ranks(op) || !x.getElementType().isFloat())
    return mask;
  return mask ? mask & isNumber(x) : isNumber(x);
}

/// The element that changes no result. Without `skipsNaN`, that of a kind that
/// ranks is also its result for an empty line.
static TypedAttr getFiller(ReduceOp op, bool skipsNaN) {
  using enum Kind;
  Kind kind = op.getKind();
  Type type = op.getInputType().getElementType();
  bool seeksLargest = kind == Max || kind == ArgMax;
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    if (ranks(op))
      return FloatAttr::get(type, skipsNaN
                                      ? APFloat::getQNaN(format)
                                      : APFloat::getInf(format, seeksLargest));
    bool isDownward = op.getRoundingMode() == Rounding::Downward;
    return FloatAttr::get(type, kind == Prod ? 1 : isDownward ? 0.0 : -0.0);
  }
  unsigned width = type.getIntOrFloatBitWidth();
  APInt bits(width, kind == Prod);
  if (ranks(op) && !op.getReduction().isUnsigned)
    bits = seeksLargest ? APInt::getSignedMinValue(width)
                        : APInt::getSignedMaxValue(width);
  else if (kind == And || (ranks(op) && !seeksLargest))
    bits.setAllBits();
  return IntegerAttr::get(type, bits);
}

/// Along the axes of `op`.
static Val reduceFlags(ReduceOp op, Kind kind, Val flags, Type result = {}) {
  Emitter &e = flags.getEmitter();
  auto own =
      ReduceOp::create(e, kind, Value(flags), std::nullopt, op.getKeepdims());
  own.setAxisAttr(op.getAxisAttr());
  own.getResult(0).setType(
      op.getResultType().clone(result ? result : e.getI1Type()));
  return e(own.getResult(0));
}

/// An element that ties with the filler can only win if all that are kept do.
/// The first of those is then the result.
static Val mendIndex(ReduceOp op, Val index, Val kept, Val filler) {
  Emitter &e = index.getEmitter();
  Val x = e(op.getInputs()[0]);
  Type bits = e.getIntegerType(x.getWidth());
  Val beats = op.getSkipNan() && x.getElementType().isFloat()
                  ? isNumber(x)
                  : ne(x.bitcast(bits), filler.bitcast(bits));
  Val isWon = reduceFlags(op, Kind::Or, kept & beats);
  Val hasAny = reduceFlags(op, Kind::Or, kept);
  Val first = reduceFlags(op, Kind::ArgMax, kept, index.getElementType());
  Val none = fill(index, e.getIntegerAttr(index.getElementType(), -1));
  return select(isWon, index, select(hasAny, first, none));
}

Vals tile::expandMask(Emitter &e, ReduceOp op) {
  Vals inputs = e(op.getInputs()), fillers;
  Val kept = findKept(op, inputs[0], e(op.getMask()));
  for (auto [number, x] : llvm::enumerate(inputs)) {
    if (!kept)
      break;
    fillers.push_back(fill(x, op.getIdentity()
                                  ? cast<TypedAttr>((*op.getIdentity())[number])
                                  : getFiller(op, op.getSkipNan())));
    x = select(kept, x, fillers.back());
  }
  auto plain = cast<ReduceOp>(e.clone(*op));
  plain->setOperands(toValues(inputs));
  plain.setMasked(false);
  plain.setSkipNan(op.getSkipNan() && ranks(op));
  Vals results = e(plain.getResults());
  if (op.isArgKind())
    return {mendIndex(op, results[0], kept, fillers[0])};
  // Fillers alone would give -0, or NaN.
  Type type = results[0].getElementType();
  if (!type.isFloat() || !(op.getKind() == Kind::Sum || plain.getSkipNan()))
    return results;
  Val hasAny = reduceFlags(op, Kind::Or, kept);
  TypedAttr empty = ranks(op) ? getFiller(op, false) : e.getZeroAttr(type);
  return {select(hasAny, results[0], fill(results[0], empty))};
}
