//===- Gradients.cpp - The adjoints that --tile-differentiate writes ------===//

#include "Differentiable.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kSums = R"(
func.func @primal(%x: tensor<2x3x4x$t>) -> (tensor<3x$t>, tensor<2x1x4x$t>) {
  %squares = tile.mulf %x, %x rounding upward : tensor<2x3x4x$t>
  %a = tile.reduce sum %squares axis [-1, 0] rounding downward : tensor<2x3x4x$t> -> tensor<3x$t>
  %b = tile.reduce sum %x axis [1] keepdims exact : tensor<2x3x4x$t> -> tensor<2x1x4x$t>
  return %a, %b : tensor<3x$t>, tensor<2x1x4x$t>
})";

static const char *const kLessMean = R"(
func.func @primal(%x: tensor<?x?x$t>) -> tensor<?x?x$t> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?x?x$t>
  %sum = tile.reduce sum %x axis [1] keepdims : tensor<?x?x$t> -> tensor<?x1x$t>
  %sums = tile.broadcast %sum sizes [%n] : tensor<?x1x$t> -> tensor<?x?x$t>
  %y = arith.subf %x, %sums : tensor<?x?x$t>
  return %y : tensor<?x?x$t>
})";

static const char *const kSlices = R"(
func.func @primal(%x: tensor<5x8x$t>, %y: tensor<?x3x$t>, %s: $t) -> (tensor<?x3x$t>, tensor<5x8x$t>, tensor<7x$t>) {
  %box = tensor.extract_slice %x[3, 1] [2, 3] [-2, 3] : tensor<5x8x$t> to tensor<2x3x$t>
  %all = tensor.concat dim(0) %y, %box, %y : (tensor<?x3x$t>, tensor<2x3x$t>, tensor<?x3x$t>) -> tensor<?x3x$t>
  %squares = arith.mulf %all, %all : tensor<?x3x$t>
  %row = tensor.extract_slice %y[1, 0] [1, 3] [1, 1] : tensor<?x3x$t> to tensor<3x$t>
  %changed = tensor.insert_slice %row into %x[0, 2] [3, 1] [2, 1] : tensor<3x$t> into tensor<5x8x$t>
  %padded = tensor.pad %row low[1] high[3] {
  ^bb0(%i: index):
    tensor.yield %s : $t
  } : tensor<3x$t> to tensor<7x$t>
  return %squares, %changed, %padded : tensor<?x3x$t>, tensor<5x8x$t>, tensor<7x$t>
})";

static const char *const kRows = R"(
func.func @primal(%x: tensor<$rowsx4x$t>) -> tensor<$rowsx$result> {
  %r = tile.reduce $kind %x axis [1] $modes : tensor<$rowsx4x$t> -> tensor<$rowsx$result>
  return %r : tensor<$rowsx$result>
})";

/// One input is a scalar, and one has no effect.
static const char *const kShapes = R"(
func.func @primal(%x: tensor<6x$t>, %y: tensor<1x2x3x$t>, %s: $t, %idle: tensor<2x$t>)
    -> tensor<3x4x2x$t> {
  %square = arith.mulf %s, %s : $t
  %scale = tensor.splat %square : tensor<1x2x3x$t>
  %folded = tile.reshape %x : tensor<6x$t> -> tensor<1x2x3x$t>
  %mixed = math.fma %folded, %scale, %y : tensor<1x2x3x$t>
  %wide = tile.broadcast %mixed : tensor<1x2x3x$t> -> tensor<4x2x3x$t>
  %r = tile.transpose %wide [2, 0, 1] : tensor<4x2x3x$t> -> tensor<3x4x2x$t>
  return %r : tensor<3x4x2x$t>
})";

/// Workgroups load tiles that overlap and overhang. The padding comes from
/// memory too.
static const char *const kTiles = R"(
tile.kernel @primal(%x: memref<?x?x$t>, %fill: memref<2x$t>, %rows: memref<?x$t>,
                    %columns: memref<?x$t>) attributes {workgroup_size = 4 : i32} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %block = tile.block_id x
  %row = arith.subi %block, %c1 : index
  %first = arith.muli %block, %c3 : index
  %fills = tile.load %fill[%c0] : memref<2x$t> -> tensor<2x$t>
  %padding = tensor.extract %fills[%c1] : tensor<2x$t>
  %v = tile.load %x[%row, %c0] padding %padding : memref<?x?x$t> -> tensor<3x5x$t>
  %p = tile.reduce prod %v axis [1] : tensor<3x5x$t> -> tensor<3x$t>
  tile.store %p, %rows[%first] : tensor<3x$t>, memref<?x$t>
  %turned = tile.transpose %v [1, 0] : tensor<3x5x$t> -> tensor<5x3x$t>
  %m = tile.reduce min %turned axis [1] : tensor<5x3x$t> -> tensor<5x$t>
  tile.atomic_add %m, %columns[%c0] : tensor<5x$t>, memref<?x$t>
  tile.return
})";

static const char *const kTiedMax = R"(
tile.kernel @primal(%x: memref<?x?x$t>, %out: memref<?x$t>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %lowest = arith.constant -1000.0 : $t
  %start = tensor.splat %lowest : tensor<2x4x$t>
  %block = tile.block_id x
  %row = arith.muli %block, %c2 : index
  %length = memref.dim %x, %c1 : memref<?x?x$t>
  %lanes = scf.for %column = %c0 to %length step %c4
      iter_args(%seen = %start) -> tensor<2x4x$t> {
    %v = tile.load %x[%row, %column] padding %lowest : memref<?x?x$t> -> tensor<2x4x$t>
    %next = arith.maximumf %seen, %v : tensor<2x4x$t>
    scf.yield %next : tensor<2x4x$t>
  }
  %m = tile.reduce max %lanes axis [1] : tensor<2x4x$t> -> tensor<2x$t>
  tile.store %m, %out[%row] : tensor<2x$t>, memref<?x$t>
  tile.return
})";

/// The trips' stores overlap, so their order matters.
static const char *const kBranchingLoop = R"(
tile.kernel @primal(%x: memref<?x$t>, %w: memref<4x$t>, %trace: memref<?x$t>,
                    %total: memref<4x$t>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %x, %c0 : memref<?x$t>
  %weights = tile.load %w[%c0] : memref<4x$t> -> tensor<4x$t>
  %sum = scf.for %i = %c1 to %n step %c3 iter_args(%seen = %weights) -> tensor<4x$t> {
    %v = tile.load %x[%i] : memref<?x$t> -> tensor<4x$t>
    %isUsual = arith.cmpi ne, %i, %c4 : index
    %term = scf.if %isUsual -> tensor<4x$t> {
      %weighted = arith.mulf %v, %weights : tensor<4x$t>
      scf.yield %weighted : tensor<4x$t>
    } else {
      %square = arith.mulf %v, %v : tensor<4x$t>
      scf.yield %square : tensor<4x$t>
    }
    %next = arith.addf %seen, %term : tensor<4x$t>
    tile.store %next, %trace[%i] : tensor<4x$t>, memref<?x$t>
    scf.yield %next : tensor<4x$t>
  }
  %isLong = arith.cmpi sgt, %n, %c4 : index
  scf.if %isLong {
    tile.store %sum, %total[%c0] : tensor<4x$t>, memref<4x$t>
  }
  tile.return
})";

/// Horner's rule, whose reverse needs what the loop carried. That includes an
/// integer.
static const char *const kRecurrence = R"(
tile.kernel @primal(%a: memref<?x$t>, %x: memref<2x$t>, %y: memref<2x$t>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %from = arith.constant -1 : i32
  %to = arith.constant 3 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : tensor<2x$t>
  %points = tile.load %x[%c0] : memref<2x$t> -> tensor<2x$t>
  %r:2 = scf.for %i = %from to %to step %one iter_args(%value = %zeros, %at = %c0)
      -> (tensor<2x$t>, index) : i32 {
    %coefficients = tile.load %a[%at] : memref<?x$t> -> tensor<2x$t>
    %next = math.fma %value, %points, %coefficients : tensor<2x$t>
    %further = arith.addi %at, %c2 : index
    scf.yield %next, %further : tensor<2x$t>, index
  }
  tile.store %r#0, %y[%c0] : tensor<2x$t>, memref<2x$t>
  tile.return
})";

/// It reads back what it wrote, but the gradient doesn't need the values.
static const char *const kUpdated = R"(
tile.kernel @primal(%x: memref<?x$t>, %y: memref<?x$t>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %three = arith.constant dense<3.0> : tensor<4x$t>
  %at = arith.constant dense<[3, 0, 3, 1]> : tensor<4xindex>
  %to = arith.constant dense<[4, 2, 0, 1]> : tensor<4xindex>
  %mask = arith.constant dense<[true, true, true, false]> : tensor<4xi1>
  %picked = tile.gather %x[%at] mask %mask : memref<?x$t>, tensor<4xindex> -> tensor<4x$t>
  %old = tile.load %y[%c0] : memref<?x$t> -> tensor<4x$t>
  %new = math.fma %old, %three, %picked : tensor<4x$t>
  tile.scatter %new, %y[%to] mask %mask : tensor<4x$t>, memref<?x$t>, tensor<4xindex>
  %again = tile.load %y[%c2] : memref<?x$t> -> tensor<4x$t>
  tile.scatter adds %again, %x[%at] : tensor<4x$t>, memref<?x$t>, tensor<4xindex>
  tile.return
})";

/// The loaded tile is used twice, so two tiles of vectors are added.
static const char *const kVectors = R"(
tile.kernel @primal(%x: memref<?x?xvector<2x2x$t>>, %rows: memref<?xvector<2x2x$t>>,
                    %turned: memref<?x?xvector<2x2x$t>>) {
  %c0 = arith.constant 0 : index
  %v = tile.load %x[%c0, %c0] : memref<?x?xvector<2x2x$t>> -> tensor<2x3xvector<2x2x$t>>
  %s = tile.reduce sum %v axis [1] : tensor<2x3xvector<2x2x$t>> -> tensor<2xvector<2x2x$t>>
  tile.store %s, %rows[%c0] : tensor<2xvector<2x2x$t>>, memref<?xvector<2x2x$t>>
  %u = tile.transpose %v [1, 0] : tensor<2x3xvector<2x2x$t>> -> tensor<3x2xvector<2x2x$t>>
  tile.store %u, %turned[%c0, %c0] : tensor<3x2xvector<2x2x$t>>, memref<?x?xvector<2x2x$t>>
  tile.return
})";

static const char *const kScans = R"(
func.func @primal(%x: tensor<3x5x$t>, %b: tensor<3x5x$t>) -> (tensor<3x5x$t>, tensor<3x5x$t>, tensor<3x5x$t>) {
  %sums = tile.scan sum %x axis 0 exclusive : tensor<3x5x$t> -> tensor<3x5x$t>
  %products = tile.scan prod %x axis 1 reverse : tensor<3x5x$t> -> tensor<3x5x$t>
  %scale, %h = tile.scan custom %x, %b axis 1 identity [1.0 : $t, 0.0 : $t]
      : tensor<3x5x$t>, tensor<3x5x$t> -> tensor<3x5x$t>, tensor<3x5x$t> {
  ^bb0(%a0: $t, %b0: $t, %a1: $t, %b1: $t):
    %s = arith.mulf %a0, %a1 : $t
    %carried = arith.mulf %b0, %a1 : $t
    %u = arith.addf %carried, %b1 : $t
    tile.yield %s, %u : $t, $t
  }
  return %sums, %products, %h : tensor<3x5x$t>, tensor<3x5x$t>, tensor<3x5x$t>
})";

static const char *const kSegments = R"(
func.func @primal(%x: tensor<7x2x$t>) -> (tensor<3x2x$t>, tensor<2x2x$t>) {
  %offsets = arith.constant dense<[1, 4, 4, 6]> : tensor<4xi64>
  %ids = arith.constant dense<[1, 0, -1, 1, 1, 2, 0]> : tensor<7xi32>
  %n = arith.constant 2 : index
  %products = tile.segment_reduce prod %x offsets %offsets : tensor<7x2x$t>, tensor<4xi64> -> tensor<3x2x$t>
  %peaks = tile.segment_reduce max %x ids %ids segments %n : tensor<7x2x$t>, tensor<7xi32> -> tensor<2x2x$t>
  return %products, %peaks : tensor<3x2x$t>, tensor<2x2x$t>
})";

std::vector<Differentiable> conformance::getDifferentiables() {
  return {{"sums", kSums, {{2, 3, 4}}, {{3}, {2, 1, 4}}},
          {"centre", kLessMean, {{3, 7}}, {{3, 7}}},
          {"shapes", kShapes, {{6}, {1, 2, 3}, {}, {2}}, {{3, 4, 2}}},
          {"slices", kSlices, {{5, 8}, {4, 3}, {}}, {{10, 3}, {5, 8}, {7}}},
          {"scans", kScans, {{3, 5}, {3, 5}}, {{3, 5}, {3, 5}, {3, 5}}},
          {"segments", kSegments, {{7, 2}}, {{3, 2}, {2, 2}}},
          {"tiles", kTiles, {{3, 4}, {2}, {8}, {5}}, {}, {3, 1, 1}},
          {"row-max", kTiedMax, {{3, 11}, {3}}, {}, {2, 1, 1}},
          {"control-flow", kBranchingLoop, {{12}, {4}, {12}, {4}}},
          {"control-flow-no-trips", kBranchingLoop, {{1}, {4}, {3}, {4}}},
          {"recurrence", kRecurrence, {{8}, {2}, {2}}},
          {"in-place", kUpdated, {{4}, {5}}},
          {"vectors", kVectors, {{2, 2, 2, 2}, {2, 2, 2}, {3, 2, 2, 2}}}};
}

/// Multiples of 60, which up to six ties can share exactly.
static Fill getShareable(uint64_t seed) {
  return [seed](ElementType type, int64_t index) {
    auto multiple = static_cast<int64_t>(getRandom(seed, index) % 7);
    return Number(60 * (multiple - 3)).encode(type);
  };
}

static Case makeCase(const Differentiable &source, ElementType type) {
  Case test = {.name = concat("gradients/", source.name, '-', toString(type)),
               .program =
                   substitute(source.program, {{"t", concat(toString(type))}}),
               .grid = source.grid};
  for (const Shape &shape : source.arguments)
    test.inputs.push_back(
        {type, shape, randomIntegers(-3, 3, test.inputs.size())});
  for (const Shape &shape :
       source.results.empty() ? source.arguments : source.results)
    test.inputs.push_back({type, shape, getShareable(test.inputs.size())});
  return test;
}

/// The points at which finite differences have no answer, or can't be trusted.
static void addStatedRules(Table &table) {
  auto add = [&](const char *name, const char *kind, const char *modes,
                 ElementType type, ElementType result,
                 const std::vector<Number> &x,
                 const std::vector<Number> &gradient) {
    int64_t rows = std::ssize(x) / 4;
    table.push_back(
        {concat("gradients/", name),
         substitute(kRows, {{"kind", kind},
                            {"modes", modes},
                            {"rows", concat(rows)},
                            {"t", concat(toString(type))},
                            {"result", concat(toString(result))}}),
         {{type, {rows, 4}, repeat(x)}, {result, {rows}, repeat({4})}},
         {{type, {rows, 4}, repeat(gradient)}}});
  };
  add("prod-zeros", "prod", "", F16, F32, {1, 2, 4, 8, 2, 0, 3, 5, 0, 2, 0, 3},
      {256, 128, 64, 32, 0, 120, 0, 0, 0, 0, 0, 0});
  for (ElementType type : {F32, F64}) {
    // The products of whole lines overflow, or underflow.
    double large = type == F32 ? 0x1p100 : 0x1p1000, small = 1 / large;
    add(type == F32 ? "prod-range-f32" : "prod-range-f64", "prod", "", type,
        type,
        {large, large, 1, -1, small, small, 3, 1, large, large, small, small},
        {-4 * large, -4 * large, -kInf, kInf, 12 * small, 12 * small, 0, 0,
         4 * small, 4 * small, 4 * large, 4 * large});
  }
  add("prod-specials", "prod", "", F32, F32,
      {kInf, 2, -3, 1, kNaN, 2, 3, 1, kInf, 0, 2, 1},
      {-24, -kInf, kInf, -kInf, 24, kNaN, kNaN, kNaN, 0, kInf, kNaN, kNaN});
  add("norm-at-zero", "norm", "", F32, F32, {0, 0, 0, 0}, {0, 0, 0, 0});
  add("std-at-zero", "std", "", F32, F32, {5, 5, 5, 5}, {0, 0, 0, 0});
  add("mean-skip-nan", "mean", "skip_nan", F32, F32, {1, kNaN, 3, kNaN},
      {2, 0, 2, 0});
  add("sum-widening", "sum", "", BF16, F32, {1, 2, 3, 4}, {4, 4, 4, 4});
  add("max-ties", "max", "", F32, F32,
      {3, 1, 3, 2, 0.0, -0.0, -1, -2, kNaN, 9, kNaN, kInf, -kInf, -kInf, -kInf,
       -kInf},
      {2, 0, 2, 0, 2, 2, 0, 0, 2, 0, 2, 0, 1, 1, 1, 1});
  add("min-skip-nan-flush", "min", "skip_nan flush_to_zero", F16, F16,
      {kNaN, 2, 5, 2, kNaN, kNaN, kNaN, kNaN, 0x1p-20, -0x1p-22, 1, 0x1p-14},
      {0, 2, 0, 2, 1, 1, 1, 1, 2, 2, 0, 0});

  table.push_back(
      {.name = "gradients/function-of-another-shape",
       .program = R"(
func.func @primal(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
})",
       .inputs = {{F32, {3, 4}, repeat({1})}, {F32, {2}, repeat({1})}},
       .error = "gradient in argument 1 to have extent 3 along axis 0, got 2"});
  table.push_back(
      {.name = "gradients/kernel-of-another-shape",
       .program = substitute(kTiedMax, {{"t", "f32"}}),
       .inputs = {{F32, {1, 9}, repeat({1})},
                  {F32, {1}, repeat({1})},
                  {F32, {1, 8}, repeat({1})},
                  {F32, {1}, repeat({1})}},
       .error = "gradient in argument 2 to have extent 9 along axis 1, got 8"});

  // Three of the four ties are in one lane, and all get the same share.
  table.push_back({"gradients/row-max-ties",
                   substitute(kTiedMax, {{"t", "f32"}}),
                   {{F32, {1, 9}, repeat({7, 7, 1, 2, 7, 3, 4, 5, 7})},
                    {F32, {1}, repeat({7})},
                    {F32, {1, 9}, repeat({10})},
                    {F32, {1}, repeat({8})}},
                   {{F32, {1, 9}, repeat({12, 12, 10, 10, 12, 10, 10, 10, 12})},
                    {F32, {1}, repeat({0})}}});
}

void conformance::addGradientCases(Table &table) {
  for (const Differentiable &source : getDifferentiables()) {
    table.push_back(makeCase(source, F32));
    if (source.name == "row-max")
      for (ElementType type : {F16, F64})
        table.push_back(makeCase(source, type));
  }
  addStatedRules(table);
}
