//===- Masks.cpp - Elements that a plain kind leaves out ------------------===//

#include "Reduction.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kCustom = R"(
func.func @main(%x: tensor<?x?xi32>, %m: tensor<?x?xi1>) -> (tensor<?xi32>, tensor<?xi32>) {
  %r:2 = tile.reduce custom %x, %x where %m axis [1] identity [5 : i32, 0 : i32]
      : tensor<?x?xi32>, tensor<?x?xi32> -> tensor<?xi32>, tensor<?xi32> {
  ^bb0(%a: i32, %p: i32, %b: i32, %q: i32):
    %low = arith.minsi %a, %b : i32
    %sum = arith.addi %p, %q : i32
    tile.yield %low, %sum : i32, i32
  }
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
})";

void conformance::addMaskCases(Table &table) {
  using enum Kind;
  const Reduction ops[] = {
      {Sum, F32},
      {.kind = Sum, .type = F16, .rounding = Rounding::Downward},
      {.kind = Sum, .type = F32, .exact = true},
      {.kind = Sum, .type = I8, .result = I32, .isUnsigned = true},
      {Prod, I32},
      {Min, I16},
      {.kind = Min, .type = I8, .isUnsigned = true},
      {Max, F32},
      {.kind = Min, .type = F32, .skipNan = true},
      {ArgMax, F32},
      {.kind = ArgMin, .type = F16, .skipNan = true},
      {ArgMin, I32, I64},
      {ArgMax, I1},
      {And, I8},
      {Or, I1},
      {Xor, I32}};
  for (auto [number, plain] : llvm::enumerate(ops)) {
    Reduction op = plain.masked().dynamic().along(Shape{number % 3 != 0});
    Shape shape = {kSpecialLines, 67};
    if (op.axes == Shape{0})
      std::ranges::reverse(shape);
    table.push_back(op.on("masks", shape));
    table.push_back(
        op.on("masks/specials", shape, op.spread(shape, getSpecialPattern())));
  }
  for (Schedule schedule : kForcedSchedules)
    table.push_back(
        Reduction{ArgMax, F32}.masked().under(schedule).on("masks", {3, 1500}));

  // Those that are kept all tie with what stands in for the others.
  Case &worst = table.emplace_back(
      Reduction{ArgMax, F32}.masked().along(Shape{1}).stating(
          "masks/worst", {3, 3}, repeat({-kInf}), {1, -1, 2}));
  worst.inputs[1].fill = repeat({0, 1, 1, 0, 0, 0, 0, 0, 1});
  for (Kind kind : {Sum, Prod})
    table.push_back(Reduction{.kind = kind, .type = F32, .skipNan = true}
                        .along(Shape{1})
                        .stating("masks/nan", {3, 2},
                                 repeat({kNaN, 3, kNaN, kNaN, -0.0, kNaN}),
                                 {3, kind == Sum ? 0 : 1, -0.0}));
  Reduction rows = Reduction{Sum, I32}.along(Shape{1});
  table.push_back({"masks/custom",
                   kCustom,
                   {{I32, {9, 70}, randomIntegers(-99, 5)},
                    {I1, {9, 70}, rows.spread({9, 70}, getMaskPattern())}}});
}
