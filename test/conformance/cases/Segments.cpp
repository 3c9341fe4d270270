//===- Segments.cpp - tile.segment_reduce ---------------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const Reduction kSegmentSum = {Kind::Sum, F32},
                       kArgMax = {Kind::ArgMax, F32},
                       kExactSegmentSum = {
                           .kind = Kind::Sum, .type = F32, .exact = true};

static std::vector<int64_t> drawLengths(int64_t count, int64_t longest) {
  std::vector<int64_t> lengths(count);
  for (auto [i, length] : llvm::enumerate(lengths))
    length = static_cast<int64_t>(getRandom(longest, i) % (longest + 1));
  return lengths;
}

static Grouping getRagged() {
  std::vector<int64_t> lengths = drawLengths(150, 9);
  lengths[40] = 2500;
  lengths[41] = 70;
  return makeOffsets("ragged", lengths, 3);
}

static Case makeCase(const Reduction &op, const std::string &group,
                     const Grouping &offsets, const Shape &row = {},
                     const Fill &fill = {}) {
  Case test = op.by(
      group, op.form == Form::Ids ? toIds(offsets, true) : offsets, row, fill);
  test.maySpill = op.exact;
  return test;
}

static void addStatedSegments(Table &table) {
  auto add = [&](const Reduction &op, const Grouping &grouping, Shape row,
                 std::vector<Number> rows, std::vector<Number> expected) {
    Case &test = table.emplace_back(
        op.by("segments/stated", grouping, row, repeat(std::move(rows))));
    row.insert(row.begin(), grouping.segments);
    test.stated = {{op.getResultType(), row, repeat(std::move(expected))}};
  };
  Grouping offsets = makeOffsets("gap", {3, 0, 1}),
           ids = {"left-out", {1, -1, 1, 0}, 4, 3};
  add(kSegmentSum.grouped(Form::Offsets), offsets, {}, {-0.0, -0.0, -0.0, 4},
      {-0.0, 0.0, 4});
  add(kArgMax.grouped(Form::Offsets), offsets, {}, {1, 3, 3, -kInf},
      {1, -1, 3});
  add(Reduction{Kind::Mean, F32}.grouped(Form::Ids), ids, {2},
      {1, 2, 3, 4, 5, 6, 7, 8}, {7, 8, 3, 4, kNaN, kNaN});
  add(Reduction{.kind = Kind::ArgMin, .type = F32, .skipNan = true}.grouped(
          Form::Ids),
      ids, {}, {2, 0, 2, kNaN}, {3, 0, -1});
}

/// A dynamic program takes every spread of lengths.
static void addSpreads(Table &table, const Reduction &op,
                       const std::vector<Shape> &rows) {
  std::vector<int64_t> sparse(700);
  sparse[350] = 2;
  const Grouping spreads[] = {
      makeOffsets("none", {}, 2), makeOffsets("no-rows", {0, 0, 0}),
      makeOffsets("sparse", sparse), makeOffsets("even", drawLengths(40, 90)),
      getRagged()};
  for (const Shape &row : rows)
    for (const Grouping &spread : spreads)
      table.push_back(makeCase(op, "segments/spreads", spread, row));
  if (rows[0].empty())
    for (const Grouping &spread : {makeOffsets("short", drawLengths(20000, 4)),
                                   makeOffsets("one", {1, 150000, 0, 2})})
      table.push_back(makeCase(op, "segments/spreads", spread));
  if (op.form == Form::Ids)
    table.push_back(
        op.by("segments/spreads", toIds(getRagged(), false), rows[0]));
  for (const View &view : {View{.offset = 1, .step = 2, .reversed = 0},
                           View{.transposed = true}}) {
    Case &test = table.emplace_back(makeCase(
        op, view.transposed ? "segments/transposed" : "segments/reversed",
        getRagged(), rows.back()));
    test.inputs[0].view = test.inputs[1].view = test.resultView = view;
  }
}

static void addAccuracy(Table &table, Form form) {
  Grouping lone = makeOffsets("long", {5, 1 << 19});
  Case &levels = table.emplace_back(makeCase(
      kSegmentSum.grouped(form), "segments/levels", lone, {}, repeat({0.1})));
  levels.stated = {{F32, {2}, repeat({0.5, 52428.8})}};
  levels.tolerance = {2e-5};
  levels.launches = 2;
  for (const Reduction &op :
       {kExactSegmentSum,
        Reduction{.kind = Kind::Mean, .type = F32, .exact = true}})
    table.push_back(
        makeCase(op.grouped(form), "segments/exact", getRagged(), {},
                 repeat({0x1p70, 0.3, -0x1p70, 0x1p-60, -7.7, 1e9, 3})));
  // Each of its dozens of digits is stored under a mask, in a loop.
  table.push_back(makeCase(
      Reduction{.kind = Kind::Var, .type = F32, .exact = true}.grouped(form),
      "segments/exact", getRagged(), {3}));
  for (const Reduction &op : {Reduction{Kind::Var, F32}, kArgMax})
    table.push_back(makeCase(op.masked().grouped(form), "segments/masks",
                             getRagged(), {3}));
}

/// They are computed, so no host can check them. A product with 0 makes
/// a result that is defined.
static const char *const kUnchecked = R"(
func.func @main(%x: tensor<?x$rowi32>, %given: tensor<?x$index>, %key: $index, %zero: i32) -> tensor<?x$rowi32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %given, %c0 : tensor<?x$index>
  %keys = tensor.splat %key[%size] : tensor<?x$index>
  %o = arith.xori %given, %keys : tensor<?x$index>
  %r = tile.segment_reduce sum %x offsets %o : tensor<?x$rowi32>, tensor<?x$index> -> tensor<?x$rowi32>
  %count = tensor.dim %r, %c0 : tensor<?x$rowi32>
  %zeros = tensor.splat %zero[%count] : tensor<?x$rowi32>
  %y = arith.muli %r, %zeros : tensor<?x$rowi32>
  return %y : tensor<?x$rowi32>
})";

static void addBadIndices(Table &table) {
  auto refuse = [&](Form form, const Grouping &grouping, const char *error) {
    table.push_back(
        kSegmentSum.grouped(form).dynamic().by("segments/errors", grouping));
    table.back().error = error;
    // The suite keeps its inputs in the device's memory.
    if (llvm::StringRef(error).starts_with("offset"))
      table.back().onlyOn = "reference";
  };
  refuse(Form::Offsets, {"decreasing", {0, 3, 2, 4}, 4, 3},
         "offset 2 to be from 3 to 4, got 2");
  refuse(Form::Offsets, {"negative", {-1, 4}, 4, 1},
         "offset 0 to be from 0 to 4, got -1");
  refuse(Form::Offsets, {"beyond", {0, 5}, 4, 1},
         "offset 1 to be from 0 to 4, got 5");
  refuse(Form::Offsets, {"missing", {}, 4, 0}, "at least one offset");
  refuse(Form::Ids, {"too-few", {0, 1}, 3, 2},
         "3 ids, one for each row, got 2");
  refuse(Form::Ids, {"negative", {0, 1}, 2, -1}, "at least 0 segments");
  refuse(Form::Ids, {"huge", {0, 1}, 2, int64_t{1} << 61},
         "limit|overflow|too large|beyond");

  for (ElementType index : {I32, I64}) {
    Shape row = index == I32 ? Shape{} : Shape{8};
    Shape shape = row, result = row;
    shape.insert(shape.begin(), 9000);
    result.insert(result.begin(), 2999);
    const std::pair<const char *, Fill> fills[] = {
        {"wild", randomBits()},
        {"unordered", randomIntegers(-50, 9050)},
        {"alternating", repeat({0, 9000})},
        {"falling", [](ElementType, int64_t i) { return 9000 - 3 * i; }}};
    for (const auto &[name, fill] : fills)
      table.push_back(
          {concat("segments/unchecked/", name, '-', toString(index)),
           substitute(kUnchecked, {{"row", row.empty() ? "" : "8x"},
                                   {"index", concat(toString(index))}}),
           {{I32, shape, randomBits()},
            {index, {3000}, fill},
            {index, {}, repeat({0})},
            {I32, {}, repeat({0})}},
           {{I32, result, repeat({0})}}});
    for (Case &test : llvm::MutableArrayRef(table).take_back(std::size(fills)))
      test.isUnchecked = true;

    // The low word of some of these would name a segment.
    Reduction op = kSegmentSum.grouped(Form::Ids).dynamic();
    op.indexType = index;
    int64_t least = llvm::minIntN(getBitWidth(index));
    table.push_back(op.by("segments/left-out", {"extremes",
                                                {least, 1, least + 1, ~least, 3,
                                                 -1, 2, ~least / 2 + 2, 0},
                                                9,
                                                3}));
  }
}

static const char *const kFusedSegments = R"(
func.func @main(%x: tensor<?x4xf32>, %w: tensor<?x4xf32>, %i: tensor<?xi32>) -> (tensor<?x4xf32>, tensor<?xf32>) {
  %n = arith.constant 150 : index
  %terms = arith.mulf %x, %w : tensor<?x4xf32>
  %sums = tile.segment_reduce sum %terms $by : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xf32>
  %y = math.absf %sums : tensor<?x4xf32>
  %peaks = tile.reduce max %y axis [1] : tensor<?x4xf32> -> tensor<?xf32>
  return %y, %peaks : tensor<?x4xf32>, tensor<?xf32>
})";

static void addForm(Table &table, Form form) {
  Reduction wide = kArgMax.grouped(form).dynamic();
  wide.indexType = I64;
  addSpreads(table, wide, {{}});
  addSpreads(table, kSegmentSum.grouped(form).dynamic(),
             {{0}, {3}, {16}, {68}});
  addAccuracy(table, form);

  Case fused =
      makeCase(kSegmentSum.grouped(form), "segments/fused", getRagged(), {4});
  fused.program = substitute(
      kFusedSegments,
      {{"by", form == Form::Ids ? "ids %i segments %n" : "offsets %i"}});
  fused.inputs.insert(fused.inputs.begin(),
                      {F32, fused.inputs[0].shape, randomIntegers(1, 3)});
  table.push_back(std::move(fused));

  for (Schedule schedule : kForcedSchedules)
    table.push_back(
        makeCase(Reduction{Kind::Custom, I32}.grouped(form).under(schedule),
                 "segments/schedules", getRagged(), {2, 3}));
  for (const Reduction &op : {kArgMax, kExactSegmentSum}) {
    Case &test = table.emplace_back(makeCase(op.grouped(form),
                                             "pieces/segments", getRagged(),
                                             op.exact ? Shape{} : Shape{4}));
    test.tuning = "piece_bytes = 4096";
    test.onlyOn = "cuda vulkan webgpu";
  }
  for (auto [i, op] : llvm::enumerate(listReductions()))
    if (i % 8 == (form == Form::Ids ? 0 : 4)) {
      table.push_back(
          makeCase(op.grouped(form), "segments/types", getRagged(),
                   i % 3 == 0 ? Shape{} : Shape{i % 3 == 1 ? 5 : 16}));
      table.back().onlyOn = i % 5 == 0 ? "" : "cpu cuda";
    }
}

void conformance::addSegmentCases(Table &table) {
  addStatedSegments(table);
  addBadIndices(table);
  for (Form form : {Form::Offsets, Form::Ids})
    addForm(table, form);
}
