//===- IntegerTest.cpp - Ops on integers against the interpreter ----------===//

#include "Apply.h"

#include "Case.h"
#include "llvm/ADT/APInt.h"

#include <cmath>
#include <gtest/gtest.h>

using namespace tile::conformance;
using enum ElementType;

namespace {

/// Of every length, and often with long runs of ones or zeros.
Column draw(ElementType type, uint64_t seed) {
  unsigned width = getBitWidth(type);
  Column column = {type};
  for (uint64_t i = 0; i < 2048; ++i) {
    auto roll = [&](uint64_t salt) { return getRandom(10 * seed + salt, i); };
    uint64_t bits =
        i % 2 ? roll(0) : (uint64_t{1} << 63) + (roll(0) % 2 << (roll(1) % 64));
    bits = (bits >> (63 - roll(2) % width)) + roll(3) % 3 - 1;
    column.bits.push_back((roll(4) % 3 ? bits : -bits) & llvm::maxUIntN(width));
  }
  return column;
}

void compare(const std::string &body, const std::vector<Column> &operands,
             ElementType result) {
  SCOPED_TRACE(concat(body, ", to ", toString(result)));
  std::vector<uint64_t> expected = interpret(body, operands, result);
  std::vector<uint64_t> actual = runOnDevice(body, operands, result);
  for (size_t i = 0; i < expected.size(); ++i)
    ASSERT_EQ(actual[i], expected[i])
        << std::hex << "of " << operands[0].bits[i] << " and "
        << operands.back().bits[i];
}

using Integers = testing::TestWithParam<ElementType>;

TEST_P(Integers, CountAndRaise) {
  ElementType type = GetParam();
  for (const char *name : {"absi", "ctlz", "cttz", "ctpop"})
    compare(concat("%y = math.", name, " %x0 : $0"), {draw(type, 1)}, type);
  compare("%y = math.ipowi %x0, %x1 : $0", {draw(type, 1), draw(type, 2)},
          type);
}

TEST_P(Integers, Shift) {
  ElementType type = GetParam();
  Column amounts = draw(type, 2);
  for (uint64_t &amount : amounts.bits)
    amount %= getBitWidth(type);
  for (const char *name : {"shli", "shrsi", "shrui"})
    compare(concat("%y = arith.", name, " %x0, %x1 : $0"),
            {draw(type, 1), amounts}, type);
}

TEST_P(Integers, Divide) {
  ElementType type = GetParam();
  unsigned width = getBitWidth(type);
  Column left = draw(type, 1), right = draw(type, 2);
  for (auto [a, b] : llvm::zip_equal(left.bits, right.bits)) {
    b += b == 0;
    // That quotient overflows.
    if (llvm::APInt(width, a).isMinSignedValue() && b == llvm::maxUIntN(width))
      a = 0;
  }
  for (const char *name : {"divsi", "divui", "remsi", "remui", "ceildivsi",
                           "ceildivui", "floordivsi"})
    compare(concat("%y = arith.", name, " %x0, %x1 : $0"), {left, right}, type);
}

TEST_P(Integers, RoundToFloatsOnce) {
  for (ElementType type : kFloatTypes)
    for (const char *name : {"sitofp", "uitofp"})
      if (deviceHas(type))
        compare(concat("%y = arith.", name, " %x0 : $0 to $y"),
                {draw(GetParam(), 1)}, type);
}

TEST_P(Integers, ComeFromFloats) {
  int width = static_cast<int>(getBitWidth(GetParam()));
  for (ElementType type : {F32, F64})
    for (bool isSigned : {true, false}) {
      Column floats = {type};
      for (int i = 0; i < 1024; ++i) {
        double share =
            decodeFloat(F64, randomReals(-0.999 * isSigned, 0.999)(F64, i));
        floats.bits.push_back(
            Number(std::ldexp(share, width - isSigned - i % (width + 3)))
                .encode(type));
      }
      if (deviceHas(type))
        compare(
            concat("%y = arith.fpto", isSigned ? 's' : 'u', "i %x0 : $0 to $y"),
            {floats}, GetParam());
    }
}

INSTANTIATE_TEST_SUITE_P(, Integers, testing::ValuesIn(kIntegerTypes),
                         [](const auto &info) {
                           return std::string(toString(info.param));
                         });

TEST(Floats, AreClassified) {
  for (ElementType type : kFloatTypes) {
    Column floats = draw(getBitWidth(type) == 16 ? I16
                         : type == F32           ? I32
                                                 : I64,
                         1);
    floats.type = type;
    floats.bits[0] = Number(-kInf).encode(type);
    for (const char *name : {"isnan", "isinf", "isfinite", "isnormal"})
      if (deviceHas(type))
        compare(concat("%y = math.", name, " %x0 : $0"), {floats}, I1);
  }
}

} // namespace
