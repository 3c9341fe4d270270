//===- Numerics.cpp - Rounding, flushing, accuracy and repeatability ------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;
using llvm::APFloat;

constexpr Rounding kDirected[] = {Rounding::TowardZero, Rounding::Downward,
                                  Rounding::Upward};

static Case withinBound(const Reduction &op, const std::string &group,
                        const Shape &shape) {
  Case test = op.on(group, shape,
                    op.kind == Kind::Sum ? randomReals(-1, 3)
                                         : randomReals(0.96875, 1.03125));
  test.limits = op.getLimits(shape, op.getTolerance(shape));
  return test;
}

/// Pairs of floats. One step has no order, so its result is fixed bit for bit.
/// The first pairs are all those of some edge cases; the rest are random.
static Fill makePairs(ElementType type) {
  const llvm::fltSemantics &semantics = getSemantics(type);
  auto getBitsOf = [](const APFloat &value) {
    return value.bitcastToAPInt().getZExtValue();
  };
  uint64_t normal = getBitsOf(APFloat::getSmallestNormalized(semantics));
  uint64_t largest = getBitsOf(APFloat::getLargest(semantics));
  uint64_t one = Number(1).encode(type), sign = Number(-0.0).encode(type);
  std::vector<uint64_t> edges;
  for (uint64_t bits :
       {uint64_t{0}, uint64_t{1}, normal - 1, normal, normal + 1, one - 1, one,
        one + 1, largest, largest + 1})
    edges.insert(edges.end(), {bits, bits | sign});
  return [edges, random = randomReals(-4, 4)](ElementType of, int64_t index) {
    size_t pair = index / 2, count = edges.size();
    if (pair >= count * count)
      return random(of, index);
    return edges[index % 2 ? pair % count : pair / count];
  };
}

static void addSingleSteps(Table &table) {
  for (ElementType type : kFloatTypes) {
    auto add = [&](Kind kind, Rounding rounding, bool flushes) {
      Reduction op = {.kind = kind,
                      .type = type,
                      .axes = Shape{1},
                      .rounding = rounding,
                      .flushToZero = flushes};
      table.push_back(op.on("rounding/pairs", {700, 2}, makePairs(type)));
      // The subnormals of f16 are normal in its accumulator.
      if (!flushes && type != F16 && (kind == Kind::Sum || kind == Kind::Prod))
        table.back().needs.insert(Need::Subnormals);
    };
    for (Kind kind : {Kind::Sum, Kind::Prod}) {
      for (Rounding rounding : kDirected)
        add(kind, rounding, /*flushes=*/false);
      add(kind, Rounding::ToNearestEven, /*flushes=*/false);
      add(kind, Rounding::ToNearestEven, /*flushes=*/true);
      add(kind, kind == Kind::Sum ? Rounding::Downward : Rounding::Upward,
          /*flushes=*/true);
      // This one runs where subnormals are pending, too.
      table.push_back(Reduction{kind, type, {}, Shape{1}}.on(
          "rounding/normal-pairs", {700, 2}, randomReals(-4, 4)));
    }
    for (Kind kind : {Kind::Min, Kind::Max})
      for (bool flushes : {false, true})
        add(kind, Rounding::ToNearestEven, flushes);
  }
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
  table.back().needs.insert(Need::Subnormals);
}

static void addExactSums(Table &table) {
  using enum Rounding;
  struct Row {
    const char *rule;
    ElementType type;
    Rounding rounding;
    std::vector<Number> elements;
    Number result;
  };
  const Row rows[] = {
      {"cancels", F32, ToNearestEven, {0x1p100, 1, -0x1p100}, 1},
      {"cancels",
       F64,
       ToNearestEven,
       {0x1p999, 0x1p-1074, -0x1p999},
       0x1p-1074},
      {"tie", F32, ToNearestEven, {1, 0x1p-24, 0}, 1},
      {"past-tie", F32, ToNearestEven, {1, 0x1p-24, 0x1p-149}, 1 + 0x1p-23},
      {"past-tie", F64, ToNearestEven, {1, 0x1p-53, 0x1p-900}, 1 + 0x1p-52},
      {"past-tie", BF16, ToNearestEven, {256, 1, 0x1p-100}, 258},
      {"tiny", F32, Downward, {1, -0x1p-149}, 1 - 0x1p-24},
      {"tiny", F32, Upward, {-1, 0x1p-149}, -1 + 0x1p-24},
      {"no-overflow",
       F32,
       ToNearestEven,
       {0x1p127, 0x1p127, -0x1p127},
       0x1p127},
      {"overflow", F32, ToNearestEven, {0x1p127, 0x1p127}, kInf},
      {"overflow", F32, TowardZero, {0x1p127, 0x1p127}, 0x1.fffffep127},
      {"zeros", F32, ToNearestEven, {-0.0, -0.0}, -0.0},
      {"zeros", F32, Downward, {0.0, 0.0}, 0.0},
      {"to-zero", F32, ToNearestEven, {-1, 1}, 0.0},
      {"to-zero", F32, Downward, {-1, 1}, -0.0},
      {"infinity", F32, ToNearestEven, {1, -kInf}, -kInf},
      {"infinities", F32, ToNearestEven, {kInf, -kInf}, kNaN},
      {"nan", F16, ToNearestEven, {-kNaN, 1}, kNaN}};
  for (const Row &row : rows) {
    Reduction op = {.kind = Kind::Sum,
                    .type = row.type,
                    .rounding = row.rounding,
                    .exact = true};
    table.push_back(op.stating(concat("exact/", row.rule),
                               {std::ssize(row.elements)}, repeat(row.elements),
                               {row.result}));
  }
  // The first two sum to a subnormal, which is neither an input nor the result.
  Reduction flushed = {
      .kind = Kind::Sum, .type = F32, .flushToZero = true, .exact = true};
  table.push_back(flushed.stating(
      "exact/flushed", {4}, repeat({0x3p-127, -0x1p-126, 0x1p-126, 0x1p-127}),
      {0x3p-127}));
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
  addStatedSteps(table);
  addExactSums(table);
  addBounds(table);
  addTenths(table);
  addRepeats(table);
}
