//===- Pieces.cpp - Tensors that are read a window at a time --------------===//
//
// The tuning makes small tensors take the way of those that no binding holds.
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"
#include "random/RandomGraph.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static void addCutShapes(Table &table, const Reduction &op) {
  for (const Shape &shape : std::vector<Shape>{
           {1, 1}, {301, 70}, {3, 5003}, {5003, 3}, {2100, 0}, {0, 2100}})
    if (!op.isArg() || op.getLength(shape) > 0)
      table.push_back(op.on("pieces", shape));
  Shape shape = op.axes == Shape{0} ? Shape{2517, kSpecialLines}
                                    : Shape{kSpecialLines, 2517};
  if (isFloat(op.type))
    table.push_back(
        op.on("pieces/specials", shape, op.spread(shape, getSpecialPattern())));
}

static void addViews(Table &table, const Reduction &op) {
  const std::pair<const char *, View> views[] = {
      {"sliced", {.offset = 5, .padding = 3}},
      {"transposed", {.transposed = true}},
      {"reversed-0", {.reversed = 0}},
      {"reversed-1", {.reversed = 1}}};
  for (const auto &[name, view] : views) {
    table.push_back(op.on(concat("pieces/", name), {1100, 37}));
    table.back().inputs[0].view = table.back().resultView = view;
  }
}

void conformance::addPieceCases(Table &table) {
  size_t first = table.size();
  const Reduction sum = {Kind::Sum, F32}, argmax = {Kind::ArgMax, F32};
  for (const Reduction &op :
       {sum.along(Shape{0}), argmax.along(Shape{1}),
        Reduction{.kind = Kind::ArgMin, .type = F16, .skipNan = true},
        Reduction{Kind::Max, I8, {}, Shape{0}}}) {
    addCutShapes(table, op.dynamic());
    if (op.axes)
      addViews(table, op.dynamic());
  }
  for (Schedule schedule : kForcedSchedules)
    table.push_back(
        sum.along(Shape{0, 2}).under(schedule).on("pieces", {9, 7, 1033}));
  // Such positions may outgrow a device's indices.
  addCutShapes(table, Reduction{Kind::ArgMax, I8, I64}.dynamic());
  for (Shape axes : {Shape{0}, {1}})
    table.push_back(
        Reduction{.kind = Kind::Sum, .type = F32, .exact = true}.along(axes).on(
            "pieces", {40, 1100}));
  table.push_back(
      Reduction{.kind = Kind::Sum, .type = BF16, .rounding = Rounding::Upward}
          .on("pieces", {30011}));
  for (Case &test : llvm::drop_begin(table, first))
    test.tuning = "piece_bytes = 4096";

  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Case &test = table.emplace_back(makeRandomGraph(seed));
    test.name = "pieces/" + test.name;
    test.tuning = "piece_bytes = 1024";
  }
  for (Case &test : llvm::drop_begin(table, first))
    test.onlyOn = "cuda vulkan webgpu";
}
