//===- Statistics.cpp - Means, variances, norms and softmax ---------------===//

#include "Reduction.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

using enum Kind;

constexpr Kind kStatistics[] = {Mean, Var, Std, Norm, LogSumExp};

static const char *const kSoftmaxOp = R"(
func.func @main(%x: tensor<?x?x$t>, %m: tensor<?x?xi1>) -> tensor<?x?x$t> {
  %y = tile.softmax %x $clauses : tensor<?x?x$t>
  return %y : tensor<?x?x$t>
})";

static const char *const kStatisticKernel = R"(
tile.kernel @main(%x: memref<?x?xf32>, %m: memref<?x?xi1>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?xf32> -> tensor<4x8xf32>
  %inside = tile.load %m[%c0, %c0] : memref<?x?xi1> -> tensor<4x8xi1>
  %r = $op
  tile.store %r, %out[%c0, %c0] : tensor<4x$widthxf32>, memref<?x?xf32>
  tile.return
})";

static const char *const kNormalized = R"(
func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %spread = tile.reduce std %x axis [1] keepdims : tensor<?x?xf32> -> tensor<?x1xf32>
  %wide = tile.broadcast %spread sizes [%n] : tensor<?x1xf32> -> tensor<?x?xf32>
  %y = arith.divf %x, %wide : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
})";

static void addStatedStatistics(Table &table) {
  constexpr double big = 0x1p100, most = 0x1.fffffep127, least = 0x1p-149;
  struct Row {
    Kind kind;
    std::vector<Number> line;
    double result;
  };
  const Row rows[] = {{Mean, {2e38, 2e38}, 2e38},
                      {Mean, {most, most, most}, most},
                      {Mean, {least, 3 * least}, 2 * least},
                      {Mean, {kInf, 1}, kInf},
                      {Mean, {}, kNaN},
                      {Var, {1e30, 1e30, 1e30}, 0},
                      {Var, {0x1p24, 0x1p24 + 2}, 1},
                      {Var, {0x1p-70, -0x1p-70}, 0x1p-140},
                      {Var, {big, -big}, kInf},
                      {Var, {kInf}, kNaN},
                      {Var, {}, kNaN},
                      {Std, {1e20, -1e20}, 1e20},
                      {Std, {most, -most}, most},
                      {Std, {0, 4 * least}, 2 * least},
                      {Norm, {1e-25}, 1e-25},
                      {Norm, {3e20, 4e20}, 5e20},
                      {Norm, {3 * least, -4 * least}, 5 * least},
                      {Norm, {-kInf, 1}, kInf},
                      {Norm, {}, 0},
                      {LogSumExp, {0, -20}, 2.0611536203143807e-9},
                      {LogSumExp, {most, most}, most},
                      {LogSumExp, {-kInf, -kInf}, -kInf},
                      {LogSumExp, {kInf, kInf, 1}, kInf},
                      {LogSumExp, {1, kNaN, 2}, kNaN},
                      {LogSumExp, {}, -kInf}};
  for (auto [number, row] : llvm::enumerate(rows))
    for (bool isExact : {false, true}) {
      Reduction op = {.kind = row.kind, .type = F32, .exact = isExact};
      Case &test = table.emplace_back(op.dynamic().stating(
          concat("statistics/stated/", number), {std::ssize(row.line)},
          repeat(row.line), {row.result}));
      test.tolerance = {0x1p-22};
    }
}

static void addRanges(Table &table) {
  for (Kind kind : {Mean, Var, Std, Norm})
    for (Shape shape : {Shape{56, 301}, {301, 56}, {1, 70001}, {900, 3}}) {
      Reduction op = Reduction{kind, F32}.dynamic();
      op.axes = Shape{shape[1] != 56};
      table.push_back(
          op.straining("statistics/range", shape, shape[0] == 1 ? 5 : 0));
    }
  for (Kind kind : {Std, Norm})
    table.push_back(Reduction{kind, F64}.along(Shape{1}).straining(
        "statistics/range", {56, 99}));
  Reduction variance = Reduction{Var, F32}.dynamic();
  for (Shape axes : {Shape{0}, {1}})
    table.push_back(variance.along(axes).on("statistics/large-mean", {301, 203},
                                            randomReals(1e6, 1e6 + 2)));
}

static void addStatisticSchedules(Table &table) {
  for (Kind kind : kStatistics) {
    Reduction op = Reduction{kind, F32}.dynamic();
    for (Schedule schedule : kForcedSchedules)
      table.push_back(
          op.along(Shape{0, 2}).under(schedule).on("statistics", {5, 3, 403}));
    table.push_back(op.on("statistics/pieces", {30011}));
    table.back().tuning = "piece_bytes = 4096";
    table.back().onlyOn = "cuda vulkan webgpu";
    table.push_back(op.on("statistics/cropped", {31, 203}));
    table.back().inputs[0].view = {.offset = 1, .padding = 2};
    table.push_back(
        Reduction{kind, F16, F32}.along(Shape{0}).on("statistics", {90, 24}));

    Shape shape = {kSpecialLines, 67};
    op = op.along(Shape{1});
    table.push_back(op.on("statistics/specials", shape,
                          op.spread(shape, getSpecialPattern())));
    op.skipNan = true;
    op.correction = kind == Std;
    Fill holes = [reals = randomReals(1, 9)](ElementType type, int64_t index) {
      return index % 5 == 0 ? Number(kNaN).encode(type) : reals(type, index);
    };
    for (bool isExact : {false, true}) {
      op.exact = isExact;
      table.push_back(op.masked().on("statistics", {19, 67}, holes));
    }
  }
  for (int64_t channels : {2, 3, 4})
    table.push_back(Reduction{Max, I8}.dynamic().along(Shape{2}).on(
        "statistics/pixels", {7, 45, channels}));
  for (Shape shape : {Shape{70, 12}, {9, 1000}, {2, 70001}})
    table.push_back({.name = "statistics/chained/" + formatShape(shape),
                     .program = kNormalized,
                     .inputs = {{F32, shape, randomReals(1, 9)}},
                     .tolerance = {{getCloseness(F32)}}});
}

/// The interpreter's bits, so the same on every device and in any batch.
static void addExactStatistics(Table &table) {
  for (Kind kind : kStatistics) {
    Reduction op = {.kind = kind, .type = F32, .axes = Shape{1}, .exact = true};
    for (const Shape &shape : {Shape{56, 45}, {1, 3001}})
      table.push_back(op.dynamic().on("statistics/exact", shape,
                                      kind == LogSumExp
                                          ? randomReals(-120, 9)
                                          : op.spread(shape, drawAnySize)));
    table.push_back(
        op.dynamic().on("statistics/exact/specials", {kSpecialLines, 5},
                        op.spread({kSpecialLines, 5}, getSpecialPattern())));
    op.type = kind == Std || kind == LogSumExp ? F64 : BF16;
    table.push_back(
        op.along(Shape{0}).on("statistics/exact", {70, 9}, randomReals(-9, 9)));
  }
}

static void addSoftmax(Table &table) {
  const std::tuple<ElementType, const char *, const char *> forms[] = {
      {F32, "rows", "axis [1]"},
      {F32, "log-where", "where %m axis [1] log"},
      {BF16, "columns", "axis [0]"},
      {F32, "exact", "axis [1] exact"},
      {F16, "exact-log-where", "where %m axis [1] log exact"},
      {F64, "exact-f64", "axis [0] exact"}};
  Reduction rows = Reduction{Sum, F32}.along(Shape{1});
  for (auto [type, name, clauses] : forms)
    for (Shape shape : {Shape{kSpecialLines, 5}, {9, 300}, {2, 0}}) {
      bool isExact = llvm::StringRef(name).starts_with("exact");
      Case &test = table.emplace_back(Case{
          .name = concat("statistics/softmax/", name, '/', formatShape(shape)),
          .program = substitute(kSoftmaxOp, {{"t", concat(toString(type))},
                                             {"clauses", clauses}}),
          .inputs = {{type, shape,
                      shape[1] == 5 ? rows.spread(shape, getSpecialPattern())
                                    : randomReals(isExact ? -110 : -20, 9)},
                     {I1, shape, rows.spread(shape, getMaskPattern())}},
          .fixesNaNs = isExact,
          .maySpill = isExact});
      if (!isExact)
        test.tolerance = {getCloseness(type)};
    }
}

static void addStatisticKernels(Table &table) {
  std::vector<std::tuple<std::string, std::string, int64_t>> ops = {
      {"softmax", "tile.softmax %t where %inside axis [1] : tensor<4x8xf32>",
       8}};
  for (Kind kind : {Max, Mean, Var, Std, Norm, LogSumExp})
    ops.emplace_back(stringifyKind(kind),
                     concat("tile.reduce ", stringifyKind(kind).str(),
                            " %t where %inside axis [1] keepdims",
                            kind == Norm ? " exact" : "",
                            " : tensor<4x8xf32> -> tensor<4x1xf32>"),
                     1);
  Reduction rows = Reduction{Sum, F32}.along(Shape{1});
  for (const auto &[name, op, width] : ops)
    table.push_back(
        {.name = "statistics/kernel/" + name,
         .program = substitute(kStatisticKernel,
                               {{"op", op}, {"width", concat(width)}}),
         .inputs = {{F32, {4, 7}, randomReals(1, 9)},
                    {I1, {4, 7}, rows.spread({4, 7}, getMaskPattern())},
                    {F32, {4, width}, repeat({-77})}},
         .tolerance = {{getCloseness(F32)}}});
}

void conformance::addStatisticCases(Table &table) {
  for (auto add : {addStatedStatistics, addRanges, addStatisticSchedules,
                   addExactStatistics, addSoftmax, addStatisticKernels})
    add(table);
}
