//===- Stated.cpp - Each rule of the semantics, worked by hand ------------===//
//
// These hold the reference to account, as well as the devices.
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

namespace {
struct Row {
  const char *rule;
  Reduction op;
  std::vector<Number> elements;
  Number result;
};
} // namespace

constexpr int64_t kMin64 = std::numeric_limits<int64_t>::min();
constexpr int64_t kMax64 = std::numeric_limits<int64_t>::max();

static Reduction asUnsigned(Reduction op) {
  op.isUnsigned = true;
  return op;
}

static Reduction skippingNaN(Reduction op) {
  op.skipNan = true;
  return op;
}

/// One driver loses the sign of a zero that is chosen over a 1 of the other
/// sign. A variance makes such a choice for the count of a masked element.
static void addChosenZeros(Table &table) {
  for (ElementType type : {F32, F64}) {
    table.push_back({.name = concat("stated/chosen-zero/", toString(type)),
                     .program = substitute(R"(
!row = tensor<2x$type>
func.func @main(%c: tensor<2xi1>) -> (!row, !row) {
  %one = arith.constant dense<1.0> : !row
  %zero = arith.constant dense<0.0> : !row
  %minus_one = arith.constant dense<-1.0> : !row
  %minus_zero = arith.constant dense<-0.0> : !row
  %a = arith.select %c, %one, %minus_zero : tensor<2xi1>, !row
  %b = arith.select %c, %zero, %minus_one : tensor<2xi1>, !row
  return %a, %b : !row, !row
})",
                                           {{"type", concat(toString(type))}}),
                     .inputs = {{I1, {2}, repeat({1, 0})}},
                     .stated = {{type, {2}, repeat({1, -0.0})},
                                {type, {2}, repeat({0, -1})}}});
    table.push_back(Reduction{Kind::Var, type}.stating(
        "stated/chosen-zero", {2000}, repeat({3}), {0}));
  }
}

/// A driver that works these out as it compiles must still compare with signs.
static void addKnownExtrema(Table &table) {
  table.push_back({.name = "stated/known-extrema",
                   .program = R"(
func.func @main(%x: tensor<?xi32>) -> (tensor<i32>, tensor<i32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %above = arith.constant 7 : i32
  %below = arith.constant -7 : i32
  %zeros = arith.xori %x, %x : tensor<?xi32>
  %aboves = tensor.splat %above[%n] : tensor<?xi32>
  %belows = tensor.splat %below[%n] : tensor<?xi32>
  %highs = arith.addi %zeros, %aboves : tensor<?xi32>
  %lows = arith.addi %zeros, %belows : tensor<?xi32>
  %max = tile.reduce max %highs : tensor<?xi32> -> tensor<i32>
  %min = tile.reduce min %lows : tensor<?xi32> -> tensor<i32>
  return %max, %min : tensor<i32>, tensor<i32>
})",
                   .inputs = {{I32, {1024}, repeat({0})}},
                   .stated = {{I32, {}, repeat({7})}, {I32, {}, repeat({-7})}},
                   .schedule = Schedule::Thread});
}

void conformance::addStatedCases(Table &table) {
  using enum Kind;
  const Row rows[] = {
      {"wraps", {Sum, I8}, {100, 100, 100}, 44},
      {"wraps", {Prod, I16}, {300, 300, -1}, -24464},
      {"wraps", {Sum, I64}, {kMax64, 2, -1}, kMin64},
      {"widens", {Sum, I8, I32}, {200, 100, 0}, 44},
      {"widens", asUnsigned({Sum, I8, I32}), {200, 100, 0}, 300},
      {"widens", {Prod, I32, I64}, {1 << 30, -8, 3}, -(int64_t{3} << 33)},
      {"widens", {Sum, F32, F64}, {0x1p30, 1, 0.5}, 0x1p30 + 1.5},
      {"booleans", {Sum, I1, I8}, {1, 0, 1}, 2},
      {"booleans", {Max, I1}, {0, 1, 0}, 1},
      {"booleans", {ArgMin, I1}, {1, 0, 0}, 1},
      {"bits", {And, I8}, {0x7E, 0x3F, 0xF6}, 0x36},
      {"bits", {Or, I8}, {0x01, 0x80, 0x11}, 0x91},
      {"bits", {Xor, I8}, {0x0F, 0x3C, 0x01}, 0x32},
      {"sign", {Max, I32}, {-1, 7, 3}, 7},
      {"sign", asUnsigned({Max, I32}), {-1, 7, 3}, -1},
      {"sign", asUnsigned({ArgMin, I64}), {-1, 7, kMin64}, 1},
      {"halves", {Sum, F16}, {2048, 1, 1}, 2050},
      {"halves", {Sum, BF16}, {256, 1, 1}, 258},
      {"halves", {Prod, F16}, {0x1p14, 0x1p14, 0x1p-14}, 0x1p14},
      {"overflow", {Sum, F16}, {65504, 16, 0}, kInf},
      {"nan", {Sum, F32}, {kInf, 1, -kInf}, kNaN},
      {"nan", {Max, F32}, {1, kNaN, kInf}, kNaN},
      {"nan", {ArgMax, F32}, {kInf, kNaN, kNaN}, 1},
      {"nan", {ArgMin, F32}, {-kInf, -kNaN, kNaN}, 1},
      {"nan", skippingNaN({Min, F32}), {kNaN, 2, kNaN}, 2},
      {"nan", skippingNaN({ArgMax, F32}), {kNaN, -kInf, kNaN}, 1},
      {"all-nan", skippingNaN({Min, F32}), {kNaN, kNaN, kNaN}, kNaN},
      {"all-nan", skippingNaN({ArgMax, F32}), {kNaN, kNaN, kNaN}, 0},
      {"infinities", {ArgMax, F32}, {-kInf, -kInf, -kInf}, 0},
      {"zeros", {Sum, F32}, {-0.0, -0.0, -0.0}, -0.0},
      {"mixed-zeros", {Sum, F32}, {-0.0, 0.0, -0.0}, 0.0},
      {"zeros", {Min, F32}, {0.0, -0.0, 0.0}, -0.0},
      {"zeros", {ArgMax, F32}, {-0.0, 0.0, 0.0}, 0},
      {"zeros", {ArgMin, F32}, {0.0, -0.0, -0.0}, 0},
      // Comparing is not arithmetic, so no device may flush here.
      {"subnormals", {Max, F32}, {0.0, 0x1p-148, 0x1p-149}, 0x1p-148},
      {"subnormals", {ArgMin, F32}, {0.0, -0x1p-149, -0x1p-148}, 2},
      {"subnormals", {Sum, F16}, {0x1p-24, 0x1p-24, 0x1p-24}, 0x3p-24},
      {"empty", {Sum, F32}, {}, 0.0},
      {"empty", {Prod, BF16}, {}, 1},
      {"empty", {Min, F16}, {}, kInf},
      {"empty", skippingNaN({Max, F32}), {}, -kInf},
      {"empty", {Min, I8}, {}, 127},
      {"empty", asUnsigned({Min, I16}), {}, 65535},
      {"empty", {Max, I64}, {}, kMin64},
      {"empty", asUnsigned({Max, I32}), {}, 0},
      {"empty", {Min, I1}, {}, 1},
      {"empty", {Max, I1}, {}, 0},
      {"empty", {And, I32}, {}, -1},
      {"empty", {Or, I32}, {}, 0},
      {"empty", {Xor, I8}, {}, 0}};
  for (const Row &row : rows)
    table.push_back(row.op.stating(concat("stated/", row.rule),
                                   {std::ssize(row.elements)},
                                   repeat(row.elements), {row.result}));

  Reduction sum = {Sum, I32};
  table.push_back(
      sum.along(Shape{1, -1})
          .stating("stated/axes", {2, 2, 2}, countFrom(0), {6, 22}));
  table.push_back(
      sum.along(Shape{0, 2})
          .stating("stated/axes", {2, 2, 2}, countFrom(0), {10, 18}));
  table.push_back(
      sum.along(Shape{}).stating("stated/axes", {3}, countFrom(4), {4, 5, 6}));
  for (auto [name, view] :
       {std::pair("transposed", View{.transposed = true}),
        {"reversed", View{.offset = 3, .step = 2, .reversed = 1}}}) {
    table.push_back(Reduction{ArgMax, I32}.stating(
        concat("stated/", name), {2, 3}, repeat({1, 2, 9, 9, 5, 6}), {2}));
    table.back().inputs[0].view = view;
  }
  // In memory, any byte but zero is true.
  table.push_back(Reduction{Sum, I1, I32}.stating(
      "stated/any-byte", {256},
      [](ElementType, int64_t index) { return index; }, {255}));
  addChosenZeros(table);
  addKnownExtrema(table);
}
