//===- OddShapes.cpp - Widths that are no multiple of a vector ------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

/// Inputs of two widths, each with a start of its own.
static const char *const kWeightedRows = R"(
func.func @main(%x: tensor<?x?xi8>, %y: tensor<?x?xi16>) -> tensor<?xi32> {
  %a = arith.extsi %x : tensor<?x?xi8> to tensor<?x?xi32>
  %b = arith.extsi %y : tensor<?x?xi16> to tensor<?x?xi32>
  %p = arith.muli %a, %b : tensor<?x?xi32>
  %s = tile.reduce sum %p axis [0] : tensor<?x?xi32> -> tensor<?xi32>
  return %s : tensor<?xi32>
})";

/// Each shape as it is, and with its first element off a vector's boundary.
static void addShapes(Table &table, const Reduction &op,
                      const std::string &group,
                      const std::vector<Shape> &shapes) {
  for (const Shape &shape : shapes)
    for (int64_t offset : {0, 1, 15}) {
      table.push_back(op.on(concat(group, "/at-", offset), shape));
      table.back().inputs[0].view.offset = offset;
    }
}

static void addSpecials(Table &table, const Reduction &op,
                        const std::string &group, const Shape &shape) {
  table.push_back(op.on(concat(group, "/specials"), shape,
                        op.spread(shape, getSpecialPattern())));
}

static void addNarrow(Table &table) {
  // One column, widths that leave threads over, and the widest.
  const std::vector<Shape> shapes = {
      {1, 33001, 1}, {1, 70001, 3}, {3, 6607, 5}, {2, 3001, 12},
      {5, 1001, 33}, {1, 701, 127}, {2, 263, 128}};
  for (const Reduction &op :
       {Reduction{Kind::Sum, F32}, {Kind::ArgMax, F16}, {Kind::Sum, I8, I64}})
    addShapes(table, op.along(Shape{1}).dynamic(), "narrow", shapes);
  addShapes(table, Reduction{Kind::ArgMax, F16}.along(Shape{1}).dynamic(),
            "narrow", {{1, 301, 129}, {2, 257, 255}, {1, 130, 256}});
  addSpecials(table, Reduction{Kind::ArgMax, F16}.along(Shape{1}).dynamic(),
              "narrow", {1, 1027, 49});

  const std::pair<Reduction, int64_t> widths[] = {
      {{Kind::ArgMin, F32}, 7}, {{Kind::ArgMax, I8}, 6},
      {{Kind::Max, BF16}, 12},  {{Kind::Sum, F64}, 3},
      {{Kind::Or, I1}, 5},      {{Kind::ArgMin, I64}, 63}};
  for (const auto &[op, width] : widths)
    addShapes(table, op.along(Shape{0}), "narrow", {{100003 / width, width}});
}

static void addStagedColumns(Table &table) {
  // Last groups of one column and of all, partial batches, and every shift from
  // one row to the next.
  const std::vector<Shape> shapes = {{1, 32, 497},  {1, 33, 496}, {3, 17, 745},
                                     {1, 70, 514},  {2, 45, 516}, {1, 67, 520},
                                     {1, 1031, 259}};
  for (const Reduction &op :
       {Reduction{Kind::ArgMax, F16}, {Kind::Sum, I8, I64}})
    addShapes(table, op.along(Shape{1}).dynamic(), "staged/columns", shapes);
  addSpecials(table, Reduction{Kind::ArgMax, F16}.along(Shape{1}).dynamic(),
              "staged/columns", {1, 77, 301});

  // A few rows, which leave room for wider groups.
  const std::pair<Reduction, Shape> statics[] = {
      {{Kind::ArgMin, BF16}, {2, 21, 1031}},
      {{Kind::Max, I8}, {2, 3, 9001}},
      {{Kind::Sum, BF16, F32}, {1, 45, 777}},
      {{Kind::And, I1}, {3, 2, 1001}},
      {{Kind::ArgMax, I16}, {1, 5, 8195}}};
  for (const auto &[op, shape] : statics)
    addShapes(table, op.along(Shape{1}), "staged/columns", {shape});
  for (Schedule schedule : {Schedule::Thread, Schedule::Split})
    addShapes(table, Reduction{Kind::Min, I16}.along(Shape{0}).under(schedule),
              "staged/columns", {{131, 503}});
}

static void addSeveralInputs(Table &table) {
  for (auto [group, shape] : {std::pair("narrow", Shape{9001, 5}),
                              std::pair("staged/columns", Shape{75, 601})})
    for (auto [first, second] : {std::pair(0, 0), {3, 11}, {2, 5}})
      table.push_back({concat(group, "/weighted/at-", first, '-', second),
                       kWeightedRows,
                       {{I8, shape, randomBits(1), {.offset = first}},
                        {I16, shape, randomBits(2), {.offset = second}}}});
}

static void addStagedRows(Table &table) {
  // Enough rows for some workgroups between the first and the last.
  auto getShapes = [](ElementType type, const Shape &lengths) {
    std::vector<Shape> shapes;
    for (int64_t length : lengths)
      shapes.push_back({70001 / (length * getByteWidth(type)), length});
    return shapes;
  };
  const std::pair<Reduction, Shape> dynamics[] = {
      {{Kind::Sum, F32}, {1, 2, 3, 8, 15}},
      {{Kind::ArgMax, F16}, {3, 10, 31}},
      {{Kind::Sum, I8, I64}, {3, 63}}};
  for (const auto &[op, lengths] : dynamics)
    addShapes(table, op.along(Shape{1}).dynamic(), "staged/rows",
              getShapes(op.type, lengths));
  // With one lane and several passes, and with 2, 4 and 8 lanes.
  const std::pair<Reduction, int64_t> statics[] = {
      {{Kind::Sum, F32}, 3},      {{Kind::ArgMax, I8}, 3},
      {{Kind::Or, I1}, 21},       {{Kind::ArgMin, F32}, 21},
      {{Kind::Sum, F64}, 17},     {{Kind::Sum, F32}, 127},
      {{Kind::ArgMax, BF16}, 250}};
  for (const auto &[op, length] : statics) {
    Reduction rows = op.along(Shape{1});
    Shape shape = getShapes(op.type, {length})[0];
    addShapes(table, rows, "staged/rows", {shape});
    table.back().resultView.offset = 3;
    addSpecials(table, rows, "staged/rows", shape);
  }
}

/// With a row to a batch, lavapipe 22 would cut the loop short.
static void addLoopLimit(Table &table) {
  Reduction op = {Kind::Sum, I8, I32, Shape{0}};
  for (Schedule schedule : {Schedule::Auto, Schedule::Thread}) {
    table.push_back(op.under(schedule).stating(
        "staged/loop-limit", {32768, 501}, repeat({1}), {32768}));
    table.back().probesLoopLimit = schedule == Schedule::Thread;
    table.back().tuning =
        "workgroup_size = 32, bytes_in_flight = 16, resident_groups = 1";
  }
}

static void addPackedRows(Table &table) {
  const std::pair<Reduction, int64_t> lengths[] = {
      {{Kind::Sum, F32}, 2},     {{Kind::ArgMin, F32}, 7},
      {{Kind::Sum, I8, I32}, 3}, {{Kind::ArgMax, I8}, 6},
      {{Kind::Max, F16}, 12},    {{Kind::Sum, F64}, 3},
      {{Kind::Xor, I32}, 27},    {{Kind::Or, I1}, 5}};
  for (const auto &[op, length] : lengths)
    table.push_back(op.along(Shape{1}).on("packed", {1031, length}));
  for (const Reduction &op : {Reduction{Kind::Sum, F32}, {Kind::ArgMax, F32}})
    for (int64_t offset : {1, 4, 12}) {
      table.push_back(
          op.along(Shape{1}).on(concat("packed/at-", offset), {12002, 3}));
      table.back().inputs[0].view.offset = offset;
      table.back().resultView.offset = offset;
    }
}

void conformance::addOddShapeCases(Table &table) {
  // A device's own description takes only one of the two ways.
  auto addWith = [&](const char *tuning, auto... adders) {
    size_t first = table.size();
    (adders(table), ...);
    for (Case &test : llvm::drop_begin(table, first))
      test.tuning = tuning;
  };
  addWith("staging = true", addNarrow, addStagedColumns, addStagedRows,
          addSeveralInputs);
  addWith("staging = false", addPackedRows);
  addLoopLimit(table);
}
