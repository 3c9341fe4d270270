//===- Exact.cpp - Exact sums ---------------------------------------------===//
//
// Where a device first bounds a sum, one output that the bounds don't decide
// has its neighbours redone too. So some data here leaves none undecided, some
// leaves all, and some only one.
//
//===----------------------------------------------------------------------===//

#include "Pairs.h"
#include "Reduction.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kInKernel = R"(
tile.kernel @main(%x: memref<?x?x$from>, %rows: memref<?x$to>, %all: memref<$to>)
    attributes {workgroup_size = $threads : i32} {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?x$from> -> tensor<6x37x$from>
  %r = tile.reduce sum %t axis [1] rounding $mode exact
      : tensor<6x37x$from> -> tensor<6x$to>
  tile.store %r, %rows[%c0] : tensor<6x$to>, memref<?x$to>
  %s = tile.reduce sum %t flush_to_zero exact : tensor<6x37x$from> -> tensor<$to>
  tile.store %s, %all[] : tensor<$to>, memref<$to>
  tile.return
})";

static const char *const kUnrounded = R"(
func.func @main(%x: tensor<?x?x$type>) -> tensor<$wordsx?xi64> {
  %s = tile.unrounded_sum %x axis [$axis] $flush : tensor<?x?x$type> -> tensor<$wordsx?xi64>
  return %s : tensor<$wordsx?xi64>
})";

/// Of rows, with one program for every shape.
static Reduction exactSum(ElementType type,
                          Rounding rounding = Rounding::ToNearestEven,
                          bool flushes = false) {
  return {.kind = Kind::Sum,
          .type = type,
          .axes = Shape{1},
          .rounding = rounding,
          .flushToZero = flushes,
          .exact = true,
          .isDynamic = true};
}

static uint64_t drawWide(ElementType type, Place place) {
  return drawFinite(type, place.line, place.position, 0.75);
}

/// Every line has the same terms, in another order. Its length is prime.
static uint64_t drawPermuted(ElementType type, Place place) {
  int64_t position = (place.position * (place.line * 37 + 1) + place.line);
  return drawCancelling(type, {0, position % place.length, place.length});
}

static void addStatedSums(Table &table) {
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
      {"zeros", F64, ToNearestEven, {-0.0, -0.0, -0.0}, -0.0},
      {"zeros", F64, Downward, {0.0, 0.0, 0.0}, 0.0},
      {"zeros", F64, TowardZero, {-0.0, 0.0, -0.0}, 0.0},
      {"to-zero", F64, Downward, {-1, 0.5, 0.5}, -0.0},
      {"empty", F32, Downward, {}, 0.0},
      {"empty", F64, ToNearestEven, {}, 0.0},
      {"no-overflow", F64, Downward, {0x1p1023, 0x1p1023, -0x1p1023}, 0x1p1023},
      {"zeros", F32, Downward, {0.0, 0.0}, 0.0},
      {"to-zero", F32, ToNearestEven, {-1, 1}, 0.0},
      {"to-zero", F32, Downward, {-1, 1}, -0.0},
      {"infinity", F32, ToNearestEven, {1, -kInf}, -kInf},
      {"infinities", F32, ToNearestEven, {kInf, -kInf}, kNaN},
      {"nan", F16, ToNearestEven, {-kNaN, 1}, kNaN}};
  for (const Row &row : rows)
    table.push_back(exactSum(row.type, row.rounding)
                        .stating(concat("exact/", row.rule),
                                 {1, std::ssize(row.elements)},
                                 repeat(row.elements), {row.result}));
  // The first two sum to a subnormal, which is neither an input nor the result.
  table.push_back(
      exactSum(F32, TowardZero, true)
          .stating("exact/flushed", {1, 4},
                   repeat({0x3p-127, -0x1p-126, 0x1p-126, 0x1p-127}),
                   {0x3p-127}));
}

static void addModes(Table &table) {
  using enum Rounding;
  auto add = [&](const Reduction &op) {
    Fill pairs = makePairs(op.type);
    auto finite = [pairs](ElementType type, int64_t index) {
      uint64_t bits = pairs(type, index);
      return std::abs(decodeFloat(type, bits)) < 0x1p1023 ? bits : 0;
    };
    table.push_back(op.on("exact/pairs", {2048, 2}, pairs));
    table.push_back(op.on("exact/finite", {2048, 2}, finite));
    table.push_back(op.on("exact/finite", {1024, 4}, finite));
    table.push_back(op.on("exact/cancelling", {300, 7},
                          op.spread({300, 7}, drawCancelling)));
  };
  for (ElementType type : kFloatTypes)
    for (Rounding rounding : {ToNearestEven, TowardZero, Downward, Upward})
      add(exactSum(type, rounding, rounding == TowardZero && type != F64));
  add(exactSum(F64, ToNearestEven, /*flushes=*/true));
  for (auto [type, result] : {std::pair(F16, F32), {BF16, F32}, {F32, F64}}) {
    Reduction op = exactSum(type, Downward);
    op.result = result;
    add(op);
  }
}

static void addShapes(Table &table) {
  auto add = [&](const Reduction &op, const char *data, const Shape &shape,
                 Pattern pattern) {
    table.push_back(op.on(concat("exact/", data), shape,
                          op.spread(shape, std::move(pattern))));
  };
  Reduction rows = exactSum(F32), columns = rows.along(Shape{0});
  for (const Shape &shape :
       std::vector<Shape>{{70, 211}, {3, 5003}, {1, 70001}}) {
    add(rows, "wide", shape, drawWide);
    add(rows, "permuted", shape, drawPermuted);
    add(columns, "wide", {shape[1], shape[0]}, drawWide);
    add(columns, "permuted", {shape[1], shape[0]}, drawPermuted);
  }
  add(rows, "specials", {kSpecialLines, 203}, getSpecialPattern());
  // The most carries that any terms make.
  table.push_back(
      rows.on("exact/carries", {2, 70001}, repeat({0x1.fffffep-6})));
  table.push_back(rows.on("exact/borrows", {2, 70001}, repeat({-0x1p-149})));
  auto onlyOne = [](ElementType type, Place place) {
    return place.line == 4321 ? drawCancelling(type, place)
                              : Number(place.position).encode(type);
  };
  add(rows, "one-undecided", {5000, 7}, onlyOne);
  add(columns, "one-undecided", {7, 5000}, onlyOne);

  for (Schedule schedule : kForcedSchedules)
    for (const Reduction &op : {rows, columns}) {
      Reduction forced = op.under(schedule);
      forced.isDynamic = false;
      add(forced, "permuted",
          op.axes == Shape{1} ? Shape{5, 1009} : Shape{1009, 5}, drawPermuted);
    }
  for (ElementType type : {F16, BF16, F64}) {
    add(exactSum(type), "wide", {2, 10007}, drawWide);
    add(exactSum(type), "permuted", {2, 10007}, drawPermuted);
  }
  Reduction apart = rows.along(Shape{0, 2});
  apart.isDynamic = false;
  apart.keepdims = true;
  add(apart, "cancelling", {9, 5, 31}, drawCancelling);
  add(rows, "strided", {6, 211}, drawCancelling);
  table.back().inputs[0].view = {.offset = 1, .step = 2, .reversed = 0};
  table.back().resultView = {.step = 3};
}

static void addKernels(Table &table) {
  struct Row {
    ElementType from, to;
    const char *mode, *threads;
  };
  for (Row row : {Row{F32, F32, "to_nearest_even", "64"},
                  {F16, F16, "upward", "50"},
                  {BF16, F32, "downward", "128"},
                  {F64, F64, "toward_zero", "96"}})
    for (const auto &[data, pattern] :
         {std::pair<const char *, Pattern>("wide", drawWide),
          {"cancelling", drawCancelling},
          {"specials", getSpecialPattern()},
          {"zeros",
           [](ElementType type, Place) { return Number(-0.0).encode(type); }}})
      table.push_back(
          {.name = concat("exact/kernel/", toString(row.from), '/', data),
           .program =
               substitute(kInKernel, {{"from", concat(toString(row.from))},
                                      {"to", concat(toString(row.to))},
                                      {"mode", row.mode},
                                      {"threads", row.threads}}),
           .inputs = {{row.from,
                       {6, 37},
                       exactSum(row.from).spread({6, 37}, pattern)},
                      {row.to, {6}, repeat({-77})},
                      {row.to, {}, repeat({-77})}},
           .fixesNaNs = true});
}

static void addUnrounded(Table &table) {
  struct Row {
    ElementType type;
    int64_t words, axis;
    const char *flush;
  };
  for (Row row : {Row{F32, 16, 1, ""},
                  {F16, 9, 1, ""},
                  {BF16, 16, 0, "flush_to_zero"},
                  {F64, 73, 1, ""}}) {
    auto add = [&](const char *data, Shape shape, Pattern pattern) {
      if (row.axis == 0)
        std::swap(shape[0], shape[1]);
      table.push_back(
          {.name = concat("exact/unrounded/", toString(row.type), '/', data),
           .program =
               substitute(kUnrounded, {{"type", concat(toString(row.type))},
                                       {"words", concat(row.words)},
                                       {"axis", concat(row.axis)},
                                       {"flush", row.flush}}),
           .inputs = {{row.type, shape,
                       exactSum(row.type)
                           .along(Shape{row.axis})
                           .spread(shape, std::move(pattern))}}});
    };
    add("cancelling", {70, 11}, drawCancelling);
    add("specials", {kSpecialLines, 11}, getSpecialPattern());
    add("empty", {3, 0}, drawWide);
    if (row.type == F32)
      add("wide", {2, 10007}, drawWide);
  }
}

void conformance::addExactCases(Table &table) {
  addStatedSums(table);
  addModes(table);
  addShapes(table);
  addKernels(table);
  addUnrounded(table);
}
