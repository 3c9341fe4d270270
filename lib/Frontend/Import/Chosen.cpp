//===- Chosen.cpp - A select's result, by built-in kinds ------------------===//
//
// `x > best ? x : best` is a maximum, but keeps the first of the two zeros,
// where Tile's keeps +0. A second reduction, in the same pass, finds that one's
// sign.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Import/Import.h"
#include "Frontend/Reals.h"

using namespace mlir;
using namespace tile;
using namespace tile::reals;

/// Twice each element's position in its line, and its sign bit.
static Val numberWithSigns(Val terms, ArrayRef<int64_t> axes) {
  Emitter &e = terms.getEmitter();
  auto type = cast<ShapedType>(terms.getType());
  int64_t count = axes.size() == 1        ? type.getDimSize(axes[0])
                  : type.hasStaticShape() ? type.getNumElements()
                                          : ShapedType::kDynamic;
  Type word = e.getIntegerType(
      ShapedType::isStatic(count) && count < 1 << 30 ? 32 : 64);
  Val positions = e.emit<IotaOp>(type.clone(word),
                                 axes.size() == 1 ? e.getI64IntegerAttr(axes[0])
                                                  : IntegerAttr(),
                                 getDynamicExtents(e, terms));
  Type bits = e.getIntegerType(terms.getWidth());
  Val isNegative = terms.bitcast(bits) < fill(terms, e.getZeroAttr(bits));
  return positions + positions + isNegative.zext(word);
}

Val tile::findChosen(Val terms, ArrayRef<int64_t> axes, LoneChoice choice) {
  Emitter &e = terms.getEmitter();
  auto reduce = [&](bool isMax, Value tensor) {
    return ReduceOp::create(e, isMax ? Kind::Max : Kind::Min, tensor, axes,
                            /*keepdims=*/false);
  };
  ReduceOp extremum = reduce(choice.isMax, terms);
  extremum.setSkipNan(choice.skipsNaN);
  extremum.setIsUnsigned(choice.isUnsigned);
  Val best = e(extremum.getResult(0));
  if (!terms.getElementType().isFloat())
    return best;

  Val numbers = numberWithSigns(terms, axes);
  Type word = numbers.getElementType();
  Val none = fill(
      terms, e.getIntegerAttr(word, choice.keepsLater
                                        ? -1
                                        : llvm::maxIntN(numbers.getWidth())));
  Val zero =
      e(reduce(choice.keepsLater, select(equals(Real(terms), 0), numbers, none))
            .getResult(0));
  Real result = best;
  Real withSign =
      where(zero.zext(e.getI1Type()), result.like(-0.0), result.like(0));
  return where(equals(result, 0), withSign, result).get();
}
