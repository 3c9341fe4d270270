//===- Faults.cpp - Inputs that broke other reduction compilers -----------===//
//
// Each stands for a kind of fault from public bug reports, and runs under every
// schedule. Those that name a workgroup are in Kernels.cpp as well.
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static void addUnder(Table &table, Schedule schedule) {
  auto add = [&](const char *fault, const Reduction &op, const Shape &shape,
                 Fill fill, Number expected) -> Case & {
    return table.emplace_back(op.under(schedule).stating(
        concat("faults/", fault), shape, std::move(fill), {expected}));
  };
  // Most are rows of a dynamic matrix, so that they share programs.
  auto rows = [](Kind kind, ElementType type) {
    return Reduction{kind, type}.along(Shape{1}).dynamic();
  };
  Reduction sum = rows(Kind::Sum, F32), max = rows(Kind::Max, F32);
  Fill ones = repeat({1});

  add("partial-subgroup", sum, {1, 2880}, ones, 2880);
  add("butterfly", sum, {1, 48}, countFrom(1), 1176);
  add("idle-lanes", max, {1024, 11},
      repeat({-1, -2, -3, -4, -5, -6, -7, -8, -9, -10, -11}), -1);
  add("small-tile", {Kind::Min, F32}, {3, 3}, ones, 1);
  add("many-subgroups", sum, {1, 1024}, ones, 1024);
  add("nan-order", {Kind::Min, F32}, {2}, repeat({kNaN, 1}), kNaN);
  add("zero-order", max, {1, 2}, repeat({-0.0, 0.0}), 0.0);
  add("ties", {Kind::ArgMax, I64}, {5}, repeat({2, 3, 0, 3, 3}), 1);
  add("finite-infinity", max, {1, 2}, repeat({-kInf}), -kInf);
  add("half-accumulator", {Kind::Sum, F16, {}, Shape{0}}, {4096, 2}, ones,
      4096);
  add("grid-limit", sum, {70000, 4}, ones, 4);
  add("empty-axis", sum, {2, 0}, ones, 0);
  add("empty-axis", {Kind::Prod, F32, {}, Shape{1}}, {2, 0}, ones, 1);
  add("misaligned", sum, {1, 1024}, countFrom(1), 524800)
      .inputs[0]
      .view.offset = 1;
  if (schedule == Schedule::Auto || schedule == Schedule::Split)
    add("stale-ticket", sum, {1, 1 << 20}, ones, 1 << 20).launches = 12;

  // One driver silently ends a thread's loops after 65,535 trips in all.
  if (schedule == Schedule::Thread) {
    add("loop-limit", sum, {1, 1 << 20}, ones, 1 << 20).probesLoopLimit = true;
    add("loop-limit", sum, {1, 1 << 23}, ones, 1 << 23).probesLoopLimit = true;
    for (int64_t height : {1 << 17, 1 << 19, 1 << 21})
      add("loop-limit", sum.along(Shape{0}), {height, 2}, ones, height)
          .probesLoopLimit = true;
    Case &strided = add("loop-limit/strided", sum, {1, 600000}, ones, 600000);
    strided.inputs[0].view.step = 2;
    strided.probesLoopLimit = true;
  }

  table.push_back(
      {.name = concat("faults/replicas/", stringifySchedule(schedule)),
       .program = R"(
func.func @main(%x: tensor<128x128xf32>) -> tensor<f32> {
  %rows = tile.reduce sum %x axis [1] : tensor<128x128xf32> -> tensor<128xf32>
  %all = tile.reduce sum %rows axis [0] : tensor<128xf32> -> tensor<f32>
  return %all : tensor<f32>
})",
       .inputs = {{F32, {128, 128}, repeat({1.0 / 128})}},
       .stated = {{F32, {}, repeat({128})}},
       .schedule = schedule});
}

void conformance::addFaultCases(Table &table) {
  addUnder(table, Schedule::Auto);
  for (Schedule schedule : kForcedSchedules)
    addUnder(table, schedule);

  constexpr int64_t last = int64_t{1} << 31;
  table.push_back(Reduction{Kind::ArgMax, I8, I64}.dynamic().stating(
      "faults/32-bit-indexing", {last + 1},
      [](ElementType, int64_t index) { return index == last; }, {last}));

  table.push_back({.name = "faults/dynamic-extent/softmax",
                   .program = R"(
func.func @main(%x: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?x?xf16>
  %max = tile.reduce max %x axis [1] keepdims : tensor<?x?xf16> -> tensor<?x1xf16>
  %maxes = tile.broadcast %max sizes [%n] : tensor<?x1xf16> -> tensor<?x?xf16>
  %shifted = arith.subf %x, %maxes : tensor<?x?xf16>
  %e = math.exp %shifted : tensor<?x?xf16>
  %sum = tile.reduce sum %e axis [1] keepdims : tensor<?x?xf16> -> tensor<?x1xf16>
  %sums = tile.broadcast %sum sizes [%n] : tensor<?x1xf16> -> tensor<?x?xf16>
  %y = arith.divf %e, %sums : tensor<?x?xf16>
  return %y : tensor<?x?xf16>
})",
                   .inputs = {{F16, {10, 10}, repeat({1})}},
                   .stated = {{F16, {10, 10}, repeat({0.1})}}});
}
