//===- MergedSumsTest.cpp - The runtime's exact sums against MPFR ---------===//
//
// Rows are cut into parts, the interpreter gives each part's state, and the
// runtime merges and rounds them.
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "Mpfr.h"
#include "Pairs.h"
#include "Toolchain.h"
#include "tile/Runtime/ExactSums.h"

#include <gtest/gtest.h>

using namespace tile::conformance;
using enum tile::runtime::ElementType;
using tile::runtime::ExactSums;

namespace {

const char *const kStates = R"(
func.func @main(%x: tensor<?x?x$type>) -> tensor<$wordsx?xi64> {
  %s = tile.unrounded_sum %x axis [1] $flush : tensor<?x?x$type> -> tensor<$wordsx?xi64>
  return %s : tensor<$wordsx?xi64>
})";

HostTensor interpret(const std::string &program, const Data &input) {
  static Toolchain toolchain("");
  Ledger ledger;
  return toolchain.interpret(program, {input.materialize()}, {1, 1, 1}, ledger)
      .value()
      .front();
}

/// Each cut ends a part. The last is the length of a row.
ExactSums sumInParts(const Data &data, const Shape &cuts, bool flushes) {
  std::string program =
      substitute(kStates, {{"type", concat(toString(data.type))},
                           {"words", data.type == F16   ? "9"
                                     : data.type == F64 ? "73"
                                                        : "16"},
                           {"flush", flushes ? "flush_to_zero" : ""}});
  std::optional<ExactSums> total;
  int64_t begin = 0;
  for (int64_t end : cuts) {
    int64_t length = end - begin;
    Data part = {
        data.type, {data.shape[0], length}, [&](ElementType type, int64_t i) {
          return data.fill(type,
                           i / length * data.shape[1] + begin + i % length);
        }};
    ExactSums sums =
        ExactSums::create(data.type, interpret(program, part)).value();
    if (total)
      EXPECT_TRUE(sums.merge(*total));
    total = std::move(sums);
    begin = end;
  }
  return total.value();
}

/// Whole, with an empty part, element by element, and at random.
std::vector<Shape> makeCuts(int64_t length) {
  std::vector<Shape> cuts = {{length}, {0, length / 2, length}, {}, {}};
  for (int64_t end = 0; end <= length; ++end) {
    cuts[2].push_back(end);
    if (end == length || getRandom(length, end) % 4 == 0)
      cuts[3].push_back(end);
  }
  return cuts;
}

void checkRounding(const Reduction &op, const Data &data,
                   const std::vector<ExactSums> &ways) {
  Case whole = op.on("merged", data.shape, data.fill);
  SCOPED_TRACE(whole.name);
  HostTensor expected = interpret(whole.program, data);
  if (data.shape[1] > 0)
    checkAgainstMpfr(op, data, expected);
  for (const ExactSums &sums : ways) {
    HostTensor rounded =
        sums.round({op.result,
                    static_cast<tile::runtime::RoundingMode>(op.rounding),
                    op.flushToZero})
            .value();
    tile::runtime::Status same = compare(rounded, expected, NaNs::ByBits);
    EXPECT_TRUE(same) << same.error().message;
  }
}

void check(const Data &data) {
  using enum Rounding;
  for (bool flushes : {false, true}) {
    std::vector<ExactSums> ways;
    for (const Shape &cuts : makeCuts(data.shape[1]))
      ways.push_back(sumInParts(data, cuts, flushes));
    for (ElementType result : kFloatTypes)
      if (result == data.type || getBitWidth(result) > getBitWidth(data.type))
        for (Rounding rounding : {ToNearestEven, TowardZero, Downward, Upward})
          checkRounding({.kind = Kind::Sum,
                         .type = data.type,
                         .result = result,
                         .axes = Shape{1},
                         .rounding = rounding,
                         .flushToZero = flushes,
                         .exact = true},
                        data, ways);
  }
}

TEST(MergedSums, BoundaryAndRandomValues) {
  for (ElementType type : kFloatTypes) {
    check({type, {3, 0}, repeat({0})});
    for (int64_t length : {2, 6, 50})
      check({type, {3000 / length, length}, makePairs(type, length)});
  }
}

/// Rows of x, half a unit in its last place, a far smaller term or zero that
/// breaks the tie, and a pair that cancels.
TEST(MergedSums, TiesAndCancellation) {
  for (ElementType type : kFloatTypes) {
    unsigned width = getBitWidth(type);
    unsigned precision = llvm::APFloat::semanticsPrecision(getSemantics(type));
    uint64_t sign = uint64_t{1} << (width - 1),
             unit = uint64_t{1} << (precision - 1);
    Fill fill = [=](ElementType, int64_t index) {
      auto getFinite = [&](uint64_t seed) {
        return getRandom(seed, index / 5) % (sign - unit);
      };
      uint64_t x = getFinite(1), exponent = x / unit;
      uint64_t terms[] = {
          x, (std::max<uint64_t>(exponent, precision) - precision) * unit,
          getFinite(2) % 3, getFinite(3), getFinite(3) | sign};
      return terms[index % 5] ^ (getRandom(4, index - (index % 5 == 4)) & sign);
    };
    check({type, {400, 5}, fill});
  }
}

} // namespace
