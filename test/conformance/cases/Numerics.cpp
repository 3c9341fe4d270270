//===- Numerics.cpp - Rounding, flushing, accuracy and repeatability ------===//

#include "Pairs.h"
#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

constexpr Rounding kModes[] = {Rounding::ToNearestEven, Rounding::TowardZero,
                               Rounding::Downward, Rounding::Upward};
constexpr int64_t kPairs = 8192;

/// Each step reduces the same pairs in its own way, to a column of the output.
static const char *const kSeveralModes = R"(
tile.kernel @main(%x: memref<?x2x$type>, %out: memref<?x?x$type>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %block = tile.block_id x
  %first = arith.muli %block, %c64 : index
  %t = tile.load %x[%first, %c0] : memref<?x2x$type> -> tensor<64x2x$type>
  $steps
  tile.return
})";
static const char *const kStep = R"(
  %r$place = tile.reduce $kind %t axis [1] keepdims rounding $mode
      : tensor<64x2x$type> -> tensor<64x1x$type>
  %column$place = arith.constant $place : index
  tile.store %r$place, %out[%first, %column$place] : tensor<64x1x$type>, memref<?x?x$type>)";

static Case withinBound(const Reduction &op, const std::string &group,
                        const Shape &shape) {
  Case test = op.on(group, shape,
                    op.kind == Kind::Sum ? randomReals(-1, 3)
                                         : randomReals(0.96875, 1.03125));
  test.limits = op.getLimits(shape, op.getTolerance(shape));
  return test;
}

/// One step has no order, so its result is fixed bit for bit.
static void addSingleSteps(Table &table) {
  for (ElementType type : kFloatTypes)
    for (bool flushes : {false, true}) {
      auto add = [&](Kind kind, Rounding rounding) {
        Reduction op = {.kind = kind,
                        .type = type,
                        .axes = Shape{1},
                        .rounding = rounding,
                        .flushToZero = flushes};
        table.push_back(op.on("rounding/pairs", {kPairs, 2}, makePairs(type)));
      };
      for (Kind kind : {Kind::Sum, Kind::Prod})
        for (Rounding rounding : kModes)
          add(kind, rounding);
      for (Kind kind : {Kind::Min, Kind::Max})
        add(kind, Rounding::ToNearestEven);
    }
}

static void addSeveralModes(Table &table) {
  for (ElementType type : {BF16, F32, F64}) {
    std::string steps;
    int64_t places = 0;
    for (const char *kind : {"sum", "prod"})
      for (Rounding rounding : kModes)
        steps +=
            substitute(kStep, {{"place", concat(places++)},
                               {"kind", kind},
                               {"mode", stringifyRounding(rounding).str()}});
    table.push_back({.name = concat("rounding/one-kernel/", toString(type)),
                     .program = substitute(
                         kSeveralModes,
                         {{"steps", steps}, {"type", concat(toString(type))}}),
                     .inputs = {{type, {kPairs, 2}, makePairs(type)},
                                {type, {kPairs, places}, repeat({-77})}},
                     .grid = {kPairs / 64, 1, 1}});
  }
}

/// Subnormal terms whose sums are exact in any order, and become normal.
static void addSubnormalSums(Table &table) {
  auto add = [&](const Reduction &op, const Shape &shape) {
    uint64_t end = op.type == BF16 ? 1 << 7 : 1 << 14;
    table.push_back(op.on(
        "rounding/subnormals", shape, [end](ElementType type, int64_t index) {
          uint64_t random = getRandom(1, index);
          return random % end |
                 (random >> 60 == 0 ? Number(-0.0).encode(type) : 0);
        }));
  };
  Reduction sum = Reduction{Kind::Sum, F32}.dynamic();
  for (const Shape &shape : std::vector<Shape>{{3001, 3}, {48, 203}, {5, 1501}})
    add(sum.along(Shape{1}), shape);
  add(sum.along(Shape{0}), {1501, 12});
  // Side by side: lines of subnormals, of zeros, and of large terms that
  // cancel.
  Pattern mixed = [](ElementType type, Place at) {
    double large = at.position % 2 == 0 ? 0x1p-60 : -0x1p-60;
    if (at.line % 3 == 0)
      return getRandom(at.line, at.position) % 1000;
    return Number(at.line % 3 == 1 ? -0.0 : large).encode(type);
  };
  for (const Reduction &op : {sum.along(Shape{1}), sum.along(Shape{0})})
    for (const Shape &shape :
         std::vector<Shape>{{700, 302}, {7, 9001}, {9001, 7}})
      table.push_back(op.on("rounding/some-subnormal-lines", shape,
                            op.spread(shape, mixed)));
  for (Schedule schedule : kForcedSchedules)
    add(sum.along(Shape{1}).under(schedule), {5, 1501});
  for (auto [type, result] :
       {std::pair(BF16, F32), {BF16, F64}, {F32, F64}, {F64, F64}})
    add({Kind::Sum, type, result, Shape{1}}, {5, 203});
}

static void addStatedSteps(Table &table) {
  using enum Rounding;
  struct Row {
    const char *rule;
    Kind kind;
    ElementType type;
    Rounding rounding;
    bool flushes;
    std::vector<Number> elements;
    Number result;
  };
  constexpr Kind sum = Kind::Sum, prod = Kind::Prod;
  const Row rows[] = {
      {"tiny", sum, F32, Downward, false, {1, 0x1p-30}, 1},
      {"tiny", sum, F32, Upward, false, {1, 0x1p-30}, 1 + 0x1p-23},
      {"tiny", sum, F32, TowardZero, false, {-1, 0x1p-30}, -1 + 0x1p-24},
      {"tiny", sum, F64, Upward, false, {1, 0x1p-60}, 1 + 0x1p-52},
      {"narrowing", sum, F16, Upward, false, {2048, 0.5}, 2050},
      {"narrowing", sum, BF16, Downward, false, {-256, -0.5}, -258},
      {"overflow", sum, F16, TowardZero, false, {65504, 65504}, 65504},
      {"cancels", sum, F32, Downward, false, {1, -1}, -0.0},
      {"zeros", sum, F32, Downward, false, {0.0, 0.0, 0.0}, 0.0},
      {"empty", sum, F32, Downward, false, {}, 0.0},
      {"inputs", sum, F32, TowardZero, true, {-0x1p-149, -0x1p-149}, -0.0},
      {"inputs", sum, F16, ToNearestEven, true, {0x1p-15, 0x1p-15}, 0.0},
      {"lone", Kind::Max, F32, ToNearestEven, true, {-0x1p-149}, -0.0},
      {"result", sum, F32, ToNearestEven, true, {0x1p-126, -0x3p-127}, -0.0},
      {"result", prod, F16, ToNearestEven, true, {0x1p-10, 0x1p-10}, 0.0},
      {"rounds-first",
       prod,
       F32,
       ToNearestEven,
       true,
       {0x1.fffffep-1, 0x1p-126},
       0x1p-126}};
  for (const Row &row : rows) {
    Reduction op = {.kind = row.kind,
                    .type = row.type,
                    .rounding = row.rounding,
                    .flushToZero = row.flushes};
    table.push_back(op.stating(concat("rounding/", row.rule),
                               {std::ssize(row.elements)}, repeat(row.elements),
                               {row.result}));
  }
  table.push_back(Reduction{sum, F32}.stating(
      "rounding/subnormals", {3000}, repeat({0x1p-149}), {3000 * 0x1p-149}));
}

static void addBounds(Table &table) {
  for (ElementType type : kFloatTypes) {
    table.push_back(
        withinBound({Kind::Sum, type, {}, Shape{1}}, "accuracy", {5, 3001}));
    table.push_back(
        withinBound({Kind::Prod, type, {}, Shape{0}}, "accuracy", {301, 5}));
  }
  for (Rounding rounding : {Rounding::Downward, Rounding::Upward}) {
    Reduction op = {
        .kind = Kind::Sum, .type = F32, .axes = Shape{1}, .rounding = rounding};
    for (Schedule schedule : kForcedSchedules)
      table.push_back(
          withinBound(op.under(schedule), "rounding/encloses", {8, 5003}));
    table.push_back(
        withinBound(op.along(Shape{0}), "rounding/encloses", {3001, 12}));
    // Padding with the wrong zero would show in the sign.
    Shape shape = {kSpecialLines, 203};
    table.push_back(op.on("rounding/specials", shape,
                          op.spread(shape, getSpecialPattern())));
    for (ElementType type : {F16, BF16, F64}) {
      op.type = type;
      table.push_back(withinBound(op, "rounding/encloses", {8, 5003}));
    }
  }
}

/// A serial f32 sum of these is 15% too high.
static void addTenths(Table &table) {
  auto add = [&](const Shape &shape, int64_t axis, Schedule schedule) {
    Reduction op =
        Reduction{Kind::Sum, F32}.along(Shape{axis}).dynamic().under(schedule);
    table.push_back(op.on("accuracy/tenths", shape, repeat({0.1})));
    table.back().limits = substitute(
        R"(
func.func @main(%x: tensor<?x?xf32>) -> ($out, $out) {
  %low = arith.constant dense<$low> : $out
  %high = arith.constant dense<$high> : $out
  return %low, %high : $out, $out
})",
        {{"out", concat("tensor<", shape[1 - axis], "xf64>")},
         {"low", std::to_string(shape[axis] * 0.1 * (1 - 1e-4))},
         {"high", std::to_string(shape[axis] * 0.1 * (1 + 1e-4))}});
  };
  add({1, 1 << 24}, 1, Schedule::Auto);
  add({1 << 24, 1}, 0, Schedule::Auto);
  // Two columns are the whole of the smallest binding that a device may have.
  add({1 << 24, 2}, 0, Schedule::Auto);
  for (Schedule schedule : kForcedSchedules) {
    add({1, 1 << 18}, 1, schedule);
    add({1 << 17, 2}, 0, schedule);
  }
}

static void addRepeats(Table &table) {
  Reduction sum = Reduction{Kind::Sum, F32}.dynamic();
  for (Schedule schedule :
       {Schedule::Auto, Schedule::Thread, Schedule::Subgroup, Schedule::Block,
        Schedule::Split})
    for (int64_t axis : {0, 1}) {
      table.push_back(withinBound(sum.along(Shape{axis}).under(schedule),
                                  "repeatable",
                                  axis ? Shape{2, 30011} : Shape{10007, 6}));
      table.back().launches = 3;
    }
}

void conformance::addNumericCases(Table &table) {
  addSingleSteps(table);
  addSeveralModes(table);
  addSubnormalSums(table);
  addStatedSteps(table);
  addBounds(table);
  addTenths(table);
  addRepeats(table);
}
