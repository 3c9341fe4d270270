//===- Masks.cpp - Leaving elements out of a plain kind -------------------===//

#include "Frontend/Statistics/Statistics.h"
#include "Support/Bits.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

using reals::fill;

static Val isNumber(Val x) {
  Emitter &e = x.getEmitter();
  Val isNaN = e.emit<math::IsNaNOp>(x);
  return isNaN ^ fill(x, e.getBoolAttr(true));
}

Val tile::findKept(ReductionOpInterface op, Val x, Val mask) {
  Reduction r = op.getReduction();
  if (!r.skipNaN || r.ranks() || !x.getElementType().isFloat())
    return mask;
  return mask ? mask & isNumber(x) : isNumber(x);
}

/// The element that changes no result. Without `skipsNaN`, that of a kind that
/// ranks is also its result for an empty line.
static TypedAttr getFiller(const Reduction &r, bool skipsNaN) {
  using enum Kind;
  Kind kind = r.kind;
  Type type = r.elementType;
  bool seeksLargest = kind == Max || kind == ArgMax;
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    if (r.ranks())
      return FloatAttr::get(type, skipsNaN
                                      ? APFloat::getQNaN(format)
                                      : APFloat::getInf(format, seeksLargest));
    bool isDownward = r.rounding == Rounding::Downward;
    return FloatAttr::get(type, kind == Prod ? 1 : isDownward ? 0.0 : -0.0);
  }
  unsigned width = type.getIntOrFloatBitWidth();
  APInt bits(width, kind == Prod);
  if (r.ranks() && !r.isUnsigned)
    bits = seeksLargest ? APInt::getSignedMinValue(width)
                        : APInt::getSignedMaxValue(width);
  else if (kind == And || (r.ranks() && !seeksLargest))
    bits.setAllBits();
  return IntegerAttr::get(type, bits);
}

/// Grouped as for `op`.
static Val reduceFlags(ReductionOpInterface op, Kind kind, Val flags,
                       Type result = {}) {
  return flags.getEmitter()(
      reals::Grouping(op).create(kind, flags, {}, result)->getResult(0));
}

/// An element that ties with the filler can only win if all that are kept do.
/// The first of those is then the result.
static Val mendIndex(ReductionOpInterface op, Val index, Val kept, Val filler) {
  Emitter &e = index.getEmitter();
  Val x = e(op.getInputs()[0]);
  Type bits = e.getIntegerType(x.getWidth());
  Val beats = op.getReduction().skipNaN && x.getElementType().isFloat()
                  ? isNumber(x)
                  : ne(x.bitcast(bits), filler.bitcast(bits));
  Val isWon = reduceFlags(op, Kind::Or, kept & beats);
  Val hasAny = reduceFlags(op, Kind::Or, kept);
  Val first = reduceFlags(op, Kind::ArgMax, kept, index.getElementType());
  Val none = fill(index, e.getIntegerAttr(index.getElementType(), -1));
  return select(isWon, index, select(hasAny, first, none));
}

Vals tile::expandMask(Emitter &e, ReductionOpInterface op) {
  Reduction r = op.getReduction();
  Vals inputs = e(op.getInputs()), fillers;
  Val kept = findKept(op, inputs[0], e(op.getMask()));
  for (auto [number, x] : llvm::enumerate(inputs)) {
    if (!kept)
      break;
    fillers.push_back(fill(x, r.identities
                                  ? cast<TypedAttr>(r.identities[number])
                                  : getFiller(r, r.skipNaN)));
    x = select(kept, x, fillers.back());
  }
  auto plain = cast<ReductionOpInterface>(e.clone(*op));
  reals::setTensors(plain, inputs, {});
  if (!r.ranks())
    plain->removeAttr("skip_nan");
  Vals results = e(plain->getResults());
  if (r.isArgKind())
    return {mendIndex(op, results[0], kept, fillers[0])};
  // Fillers alone would give -0, or NaN.
  Type type = results[0].getElementType();
  if (!type.isFloat() || !(r.kind == Kind::Sum || (r.skipNaN && r.ranks())))
    return results;
  Val hasAny = reduceFlags(op, Kind::Or, kept);
  TypedAttr empty = r.ranks() ? getFiller(r, false) : e.getZeroAttr(type);
  return {select(hasAny, results[0], fill(results[0], empty))};
}
