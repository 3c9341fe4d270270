//===- Scans.cpp - tile.scan ----------------------------------------------===//

#include "Reduction.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const Reduction kSum = {Kind::Sum, F32}, kOrdered = {Kind::Custom, I32},
                       kExact = {.kind = Kind::Sum, .type = F32, .exact = true};

static void addStated(Table &table) {
  auto add = [&](const Reduction &op, std::vector<Number> line,
                 std::vector<Number> expected) {
    Shape shape = {std::ssize(line)};
    table.push_back(op.stating("scans/stated", shape, repeat(std::move(line)),
                               std::move(expected)));
  };
  add(Reduction{Kind::Sum, I32}.scanning(0, true), {3, 0, 2}, {0, 3, 3});
  add(Reduction{Kind::Sum, I8, I32}.scanning(0, false, true), {100, 100, -7},
      {193, 93, -7});
  add(kSum.scanning(0), {-0.0, -0.0, 0.0, kInf, -kInf},
      {-0.0, -0.0, 0.0, kInf, kNaN});
  add(kSum.scanning(-1, true, true), {1, -0.0, -0.0}, {-0.0, -0.0, 0.0});
  add(Reduction{Kind::Max, F32}.scanning(0, true), {-0.0, 0.0, kNaN, 5},
      {-kInf, -0.0, 0.0, kNaN});
  add(Reduction{.kind = Kind::Min, .type = F16, .skipNan = true}.scanning(0),
      {kNaN, 2, kNaN, 1}, {kNaN, 2, 2, 1});
  add(kExact.scanning(0), {0x1p60, 1, 0x1p-40, -0x1p60, -1},
      {0x1p60, 0x1p60, 0x1p60, 1, 0x1p-40});
  table.push_back({"scans/stated/recurrence",
                   R"(
func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %scale, %h = tile.scan custom %a, %b axis 0 identity [1.0 : f32, 0.0 : f32]
      : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>, tensor<?xf32> {
  ^bb0(%a0: f32, %b0: f32, %a1: f32, %b1: f32):
    %s = arith.mulf %a0, %a1 : f32
    %carried = arith.mulf %b0, %a1 : f32
    %t = arith.addf %carried, %b1 : f32
    tile.yield %s, %t : f32, f32
  }
  return %h : tensor<?xf32>
})",
                   {{F32, {3}, repeat({2, 3, 4})}, {F32, {3}, repeat({1})}},
                   {{F32, {3}, repeat({1, 4, 17})}}});
}

/// The reference is asked about these, so a dynamic program takes them all.
static void addShapes(Table &table, const Reduction &op) {
  for (Shape shape : std::vector<Shape>{{0, 5},
                                        {5, 0},
                                        {1, 1},
                                        {301, 3},
                                        {130, 8},
                                        {70, 36},
                                        {37, 128},
                                        {9, 1031},
                                        {2, 40008},
                                        {1, 70001}}) {
    if (op.axes->front() == 0)
      std::swap(shape[0], shape[1]);
    table.push_back(op.on("scans/shapes", shape));
  }
  const std::pair<const char *, View> views[] = {
      {"sliced", {.offset = 5, .padding = 3}},
      {"stepped", {.step = 2}},
      {"transposed", {.transposed = true}},
      {"reversed", {.reversed = op.axes->front()}}};
  for (const auto &[name, view] : views) {
    table.push_back(op.on(concat("scans/", name), {260, 76}));
    table.back().inputs[0].view = view;
    table.push_back(op.on(concat("scans/into-", name), {260, 76}));
    table.back().resultView = view;
  }
}

/// Terms of every size, which then cancel.
static uint64_t getWideTerm(ElementType type, Place at) {
  int64_t mirror = std::min(at.position, at.length - 1 - at.position);
  uint64_t noise = getRandom(at.line, mirror);
  double magnitude = std::ldexp(static_cast<double>(noise >> 40),
                                static_cast<int>(noise % 160) - 100);
  return Number(mirror == at.position ? magnitude : -magnitude).encode(type);
}

static void addAccuracy(Table &table) {
  for (int64_t axis : {0, 1}) {
    Reduction op = kExact.scanning(axis, axis == 0, axis == 0);
    op.rounding = axis == 0 ? Rounding::Downward : Rounding::ToNearestEven;
    Shape shape = axis == 0 ? Shape{3001, 6} : Shape{1, 140000};
    table.push_back(
        op.on("scans/exact-wide", shape, op.spread(shape, getWideTerm)));
    table.push_back(op.on("scans/exact-plain", shape, randomReals(-1, 1)));
    shape = axis == 0 ? Shape{70, kSpecialLines} : Shape{kSpecialLines, 70};
    for (const Reduction &own :
         {op, Reduction{Kind::Min, F32}.scanning(axis, true)})
      table.push_back(own.on("scans/specials", shape,
                             own.spread(shape, getSpecialPattern())));
  }
  for (Case &test : table)
    test.maySpill |= test.name.starts_with("scans/") && test.fixesNaNs;
  // A plain loop is off by a part in a hundred here.
  for (Shape shape : {Shape{1 << 20}, {1 << 18, 4}}) {
    Case &test = table.emplace_back(
        kSum.scanning(0).on("scans/levels", shape, repeat({0.1})));
    test.tolerance = {2e-5};
    test.stated = {
        {F32, shape,
         [width = countElements(shape) / shape[0]](ElementType type,
                                                   int64_t index) {
           int64_t terms = index / width + 1;
           return Number(0.1 * static_cast<double>(terms)).encode(type);
         }}};
    test.launches = 2;
  }
}

static const char *const kFused = R"(
func.func @main(%x: tensor<?x?xf32>, %w: tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %row = tile.reshape %w : tensor<?xf32> -> tensor<1x?xf32>
  %weights = tile.broadcast %row sizes [%rows] : tensor<1x?xf32> -> tensor<?x?xf32>
  %terms = arith.mulf %x, %weights : tensor<?x?xf32>
  %sums = tile.scan sum %terms axis $axis : tensor<?x?xf32> -> tensor<?x?xf32>
  %y = arith.subf %sums, %x : tensor<?x?xf32>
  %peaks = tile.reduce max %y axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %y, %peaks : tensor<?x?xf32>, tensor<?xf32>
})";

/// The tile overhangs.
static const char *const kKernel = R"(
tile.kernel @main(%x: memref<?x?xi32>, %y: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %block = tile.block_id x
  %rows = arith.constant $rows : index
  %id = arith.muli %block, %rows : index
  %t = tile.load %x[%id, %c0] : memref<?x?xi32> -> tensor<$shapexi32>
  %s = tile.scan $kind %t axis $clauses : tensor<$shapexi32> -> tensor<$shapexi32>
  tile.store %s, %y[%id, %c0] : tensor<$shapexi32>, memref<?x?xi32>
  tile.return
})";

static void addPrograms(Table &table) {
  for (const char *axis : {"0", "1"})
    table.push_back({concat("scans/fused-", axis),
                     substitute(kFused, {{"axis", axis}}),
                     {{F32, {45, 1204}, randomIntegers(-4, 4)},
                      {F32, {1204}, randomIntegers(1, 3)}}});
  const std::tuple<Shape, const char *, const char *> tiles[] = {
      {{1, 1000}, "sum", "1"},
      {{4, 256}, "max", "1 exclusive reverse"},
      {{70, 12}, "sum", "0 reverse"},
      {{33, 5}, "xor", "0 exclusive"}};
  for (const auto &[tile, kind, clauses] : tiles) {
    Shape shape = {2 * tile[0], tile[1] - 1};
    Case &test = table.emplace_back(
        Case{concat("scans/kernel/", formatShape(tile)),
             substitute(kKernel, {{"shape", formatShape(tile)},
                                  {"rows", concat(tile[0])},
                                  {"kind", kind},
                                  {"clauses", clauses}}),
             {{I32, shape, randomBits()}, {I32, shape, repeat({7})}}});
    test.grid = {2, 1, 1};
  }
}

static void addSchedules(Table &table) {
  for (Schedule schedule : kForcedSchedules)
    for (int64_t axis : {0, 1})
      table.push_back(
          kOrdered.scanning(axis, axis == 0, schedule >= Schedule::Block)
              .under(schedule)
              .on("scans/schedules",
                  axis == 0 ? Shape{1500, 12} : Shape{3, 9004}));
  // More parts than a level of the board has, and more than the next.
  for (auto [parts, length] :
       {std::pair("", 40 * 32 * 32 + 5), {", parts = \"70\"", 9001}}) {
    Case &test = table.emplace_back(
        kOrdered.scanning(1).on("scans/waiting", {2, length}));
    test.attribute =
        concat("mapping = split, reader = scan_rows, threads = 32, "
               "lanes = 32, waits = true",
               parts);
    test.onlyOn = "cuda";
    test.launches = 2;
  }
  for (const Reduction &op : {kOrdered.scanning(0, true, true),
                              kOrdered.scanning(1), kExact.scanning(1)})
    for (const Shape &shape : {Shape{301, 70}, {3, 5003}, {5003, 3}}) {
      Case &test = table.emplace_back(op.dynamic().on("pieces/scans", shape));
      test.tuning = "piece_bytes = 4096";
      test.onlyOn = "cuda vulkan webgpu";
      test.maySpill = op.exact;
    }
}

void conformance::addScanCases(Table &table) {
  addStated(table);
  addShapes(table, kOrdered.scanning(1).dynamic());
  addShapes(table, kSum.scanning(0, true, true).dynamic());
  addAccuracy(table);
  addPrograms(table);
  addSchedules(table);
  // Every third, as the kinds themselves are those of reductions.
  for (auto [i, op] : llvm::enumerate(listReductions()))
    if (op.scans() && i % 3 == 0) {
      table.push_back(op.scanning(i % 2, i % 4 == 1, i % 5 < 2)
                          .on("scans/types", {44, 268}));
      table.back().onlyOn = i % 4 == 0 ? "" : "cpu cuda";
    }
}
