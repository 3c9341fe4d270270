//===- Digits.cpp - Exact sums, as long integers --------------------------===//

#include "Kinds/Exact/Digits.h"

#include "Support/Rounding.h"

using namespace mlir;
using namespace tile;

namespace {

constexpr int64_t kSpareBits = 8;
/// For 2^56 terms, a sign, and the carry that balancing the digits may add.
constexpr int64_t kGrowthBits = 58;

/// In the order of an unrounded state's counters. A negative term's bit follows
/// the positive one's.
enum TermKind : uint8_t {
  Positive = 1,
  Negative = 2,
  PlusInfinity = 4,
  MinusInfinity = 8,
  NaN = 16,
};

/// The digits are balanced: each lies within half the base of zero. The highest
/// that isn't zero then gives the sign of all from there down.
enum Field : uint8_t {
  Carry,
  // The last two digits, and the highest before them that isn't zero.
  Last,
  LastButOne,
  Earlier,
  // The highest digit that isn't zero, those three as of then, and its place.
  Top,
  Middle,
  Bottom,
  Rest,
  Place,
  NumFields,
};

Val has(Val kinds, int64_t any) { return ne(kinds & any, 0); }

} // namespace

Digits::Digits(const Reduction &reduction)
    : word(getRegisterType(reduction.exactness == Exactness::Unrounded
                               ? reduction.elementType
                               : reduction.resultType)),
      bits(word.getWidth() - kSpareBits), r(reduction) {
  FloatFormat format(r.elementType);
  // An infinity's shift. What it leaves in the digits is never used.
  int64_t shift = (format.infinity >> format.fractionBits) - 1;
  reached = shift / bits + 2;
  count = llvm::divideCeil(shift + format.fractionBits + kGrowthBits, bits);
}

Digits::Term Digits::split(Val element) const {
  FloatFormat format(r.elementType);
  Val encoding = getBits(element);
  Unpacked x(encoding, format);
  if (r.flushToZero)
    x.significand = select(x.magnitude < int64_t{1} << format.fractionBits, 0,
                           x.significand);
  Val sign = shiftRightSigned(encoding, encoding.getWidth() - 1);
  Val value = ((x.significand ^ sign) - sign).sext(word);

  // A division, for shifts below 2^11.
  Val shift = (x.exponent - 1).zext(word);
  Val place = shift * llvm::divideCeil(1 << 17, bits) >> 17;
  shift = shift - place * bits;

  Val finite = select(eq(x.magnitude, format.infinity), PlusInfinity + 0,
                      sign.like(Positive));
  Val kind =
      select(x.magnitude > format.infinity, NaN + 0, finite << (0 - sign));
  return {place, (value << shift) & llvm::maxUIntN(bits),
          shiftRightSigned(value, bits - shift), kind.zext(word)};
}

Vals Digits::carry(ArrayRef<Val> digits) const {
  Vals carried(digits);
  for (Val &digit : MutableArrayRef(carried).drop_back())
    digit = digit & llvm::maxUIntN(bits);
  for (size_t i = 1; i < digits.size(); ++i)
    carried[i] = carried[i] + shiftRightSigned(digits[i - 1], bits);
  return carried;
}

Digits::Leading Digits::startLeading(Val zero) const {
  return Leading(NumFields, zero);
}

Digits::Leading Digits::append(const Leading &leading, Val digit,
                               Val place) const {
  Leading next = leading;
  digit = digit + leading[Carry];
  next[Carry] = shiftRightSigned(digit + (int64_t{1} << (bits - 1)), bits);
  digit = digit - (next[Carry] << bits);

  Val isZero = eq(digit, 0);
  for (auto [field, value] : {std::pair(Top, digit),
                              {Middle, leading[Last]},
                              {Bottom, leading[LastButOne]},
                              {Rest, leading[Earlier]},
                              {Place, place}})
    next[field] = select(isZero, leading[field], value);
  next[Earlier] =
      select(eq(leading[LastButOne], 0), leading[Earlier], leading[LastButOne]);
  next[LastButOne] = leading[Last];
  next[Last] = digit;
  return next;
}

Val Digits::round(const Leading &leading, Val kinds) const {
  FloatFormat from(r.elementType), to(r.resultType);
  // The magnitude's three digits, of which the top may have become zero.
  Val isNegative = leading[Top] < 0;
  Vals digits;
  for (Field field : {Rest, Bottom, Middle, Top}) {
    Val digit = select(isNegative, 0 - leading[field], leading[field]);
    digits.push_back(
        field == Rest
            ? digit
            : digit + shiftRightSigned(digits.back(), word.getWidth() - 1));
  }
  int64_t mask = llvm::maxUIntN(bits), gap = kSpareBits - 1;
  Val top = digits[3], low = (digits[2] & mask) << gap;
  low = low | shiftRightSticky(digits[1] & mask, bits - gap);
  low = low | ne(digits[0], 0).zext(word);
  Val zeros = countLeadingZeros(top + top + 1);
  Val length = word.getWidth() - 1 - zeros;
  Val significand = top << zeros;
  significand = significand | shiftRightSticky(low, length);

  Val exponent = leading[Place] * bits + length;
  exponent = exponent + (to.getBias() - from.getBias() - from.fractionBits);
  Val magnitude = Unrounded{isNegative, exponent, significand}
                      .denormalize()
                      .normalize()
                      .round(to, r.rounding);

  // Terms that cancel give -0 only when rounding downward.
  Val isMinusZero = r.rounding == Rounding::Downward ? has(kinds, Negative)
                                                     : eq(kinds, Negative + 0);
  isNegative = select(eq(leading[Top], 0), isMinusZero, isNegative);
  constexpr int64_t infinities = PlusInfinity | MinusInfinity;
  Val isInfinite = has(kinds, infinities);
  isNegative = select(isInfinite, has(kinds, MinusInfinity), isNegative);
  magnitude = select(isInfinite, to.infinity, magnitude);
  // `NaN` is the highest bit.
  Val result =
      assemble(isNegative, magnitude, kinds >= infinities, r.resultType);
  return r.flushToZero ? flushSubnormal(result) : result;
}

Vals Digits::getWords(ArrayRef<Val> digits, Val kinds) const {
  Emitter &e = kinds.getEmitter();
  Vals words;
  for (int64_t i = 0; i < UnroundedSumOp::kCounters; ++i)
    words.push_back(((kinds >> i) & 1).zext(e.getI64Type()));

  // In two's complement, with the sign repeated as far as the words go.
  int64_t numDigits = UnroundedSumOp::countWords(r.elementType) - words.size();
  Vals plain;
  for (Val carry = kinds.like(0); std::ssize(plain) * bits < numDigits * 32;) {
    Val digit =
        plain.size() < digits.size() ? carry + digits[plain.size()] : carry;
    plain.push_back(digit & llvm::maxUIntN(bits));
    carry = shiftRightSigned(digit, bits);
  }
  Val isFinite = kinds < PlusInfinity + 0;
  for (int64_t first = 0; first < numDigits * 32; first += 32) {
    Val value = plain[first / bits] >> first % bits;
    for (int64_t i = first / bits + 1; i * bits < first + 32; ++i)
      value = value | (plain[i] << (i * bits - first));
    value = select(isFinite, value.zext(e.getI32Type()), 0);
    words.push_back(first + 32 == numDigits * 32 ? value.sext(e.getI64Type())
                                                 : value.zext(e.getI64Type()));
  }
  return words;
}
