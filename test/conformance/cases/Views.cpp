//===- Views.cpp - Shape ops on whole tensors -----------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

/// Each row less its maximum, times its column's number.
static const char *const kCentred = R"(
func.func @main(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = tensor.dim %x, %c0 : tensor<?x?xi32>
  %width = tensor.dim %x, %c1 : tensor<?x?xi32>
  %max = tile.reduce max %x axis [1] : tensor<?x?xi32> -> tensor<?xi32>
  %column = tile.reshape %max : tensor<?xi32> -> tensor<?x1xi32>
  %wide = tile.broadcast %column sizes [%width] : tensor<?x1xi32> -> tensor<?x?xi32>
  %numbers = tile.iota axis 1 sizes [%height, %width] : tensor<?x?xi32>
  %less = arith.subi %x, %wide : tensor<?x?xi32>
  %scaled = arith.muli %less, %numbers : tensor<?x?xi32>
  return %scaled : tensor<?x?xi32>
})";

/// The transpose's operand is computed, and the reshape's isn't dense.
static const char *const kRearranged = R"(
func.func @main(%x: tensor<?x4x3xf16>) -> (tensor<?x6xf16>, tensor<6xf16>) {
  %negated = arith.negf %x : tensor<?x4x3xf16>
  %turned = tile.transpose %negated [2, 0, 1] : tensor<?x4x3xf16> -> tensor<3x?x4xf16>
  %rows = tile.reshape %turned : tensor<3x?x4xf16> -> tensor<?x6xf16>
  %sums = tile.reduce sum %rows axis [0] : tensor<?x6xf16> -> tensor<6xf16>
  return %rows, %sums : tensor<?x6xf16>, tensor<6xf16>
})";

/// What lies past a row's end must not count as a zero.
static const char *const kStoredAndRanked = R"(
func.func @main(%x: tensor<3x77xi32>) -> (tensor<3x77xi32>, tensor<3xi32>, tensor<3xi32>) {
  %twice = arith.addi %x, %x : tensor<3x77xi32>
  %most = tile.reduce max %x axis [1] : tensor<3x77xi32> -> tensor<3xi32>
  %where = tile.reduce argmax %x axis [1] : tensor<3x77xi32> -> tensor<3xi32>
  return %twice, %most, %where : tensor<3x77xi32>, tensor<3xi32>, tensor<3xi32>
})";

static const char *const kFromNothing = R"(
func.func @main(%count: index, %value: f32) -> (tensor<?xf32>, tensor<i64>, tensor<f32>) {
  %c2 = arith.constant 2 : index
  %twice = arith.muli %count, %c2 : index
  %all = tensor.splat %value[%twice] : tensor<?xf32>
  %positions = tile.iota sizes [%count] : tensor<?x3xindex>
  %wide = arith.index_cast %positions : tensor<?x3xindex> to tensor<?x3xi64>
  %total = tile.reduce sum %wide : tensor<?x3xi64> -> tensor<i64>
  %ones = arith.constant dense<1.0> : tensor<8xf32>
  %eight = tile.reduce sum %ones : tensor<8xf32> -> tensor<f32>
  return %all, %total, %eight : tensor<?xf32>, tensor<i64>, tensor<f32>
})";

static const char *const kUneven = R"(
func.func @main(%x: tensor<?xi32>) -> tensor<?x4xi32> {
  %rows = tile.reshape %x : tensor<?xi32> -> tensor<?x4xi32>
  return %rows : tensor<?x4xi32>
})";

/// Each launch must start with nothing settled, whatever the one before found.
static void addEarlyStops(Table &table) {
  constexpr int64_t length = 1 << 20;
  for (Kind kind : {Kind::Or, Kind::And})
    for (Description description :
         {Description::Actual, Description::NoDeviceOrdering})
      for (int64_t place :
           {int64_t{9}, length - 1, length, length / 2, length + 1}) {
        Fill fill = [=](ElementType, int64_t index) {
          return (index == place) == (kind == Kind::Or);
        };
        Case &test = table.emplace_back(Reduction{kind, I1}.dynamic().on(
            concat("views/stops/", static_cast<int>(description), '/', place),
            {length}, fill));
        test.stated = {
            {I1, {}, repeat({(place < length) == (kind == Kind::Or) ? 1 : 0})}};
        test.description = description;
        test.launches = 2;
      }
}

/// Views that no vector fits, large enough for the schedules that they have.
static void addGaps(Table &table) {
  const std::pair<const char *, View> views[] = {
      {"cropped", {.offset = 5, .padding = 10}},
      {"stepped", {.step = 3}},
      {"transposed", {.padding = 1, .transposed = true}}};
  const Reduction sum = {Kind::Sum, F32}, argmax = {Kind::ArgMax, I8};
  for (const Reduction &op : {sum, argmax, sum.along(Shape{0}),
                              argmax.along(Shape{0}), sum.along(Shape{1})})
    for (const auto &[name, view] : views)
      for (const Shape &shape : std::vector<Shape>{{70, 1301}, {4201, 9}})
        for (const char *tuning : {"", "piece_bytes = 65536"}) {
          if (*tuning && op.axes == Shape{1})
            continue;
          Case &test = table.emplace_back(op.dynamic().on(
              concat("views/", name, *tuning ? "/pieces" : ""), shape));
          test.inputs[0].view = view;
          test.tuning = tuning;
          test.onlyOn = *tuning ? "cuda vulkan webgpu" : "";
        }
}

void conformance::addViewCases(Table &table) {
  addGaps(table);
  addEarlyStops(table);
  Fill small = randomIntegers(-9, 9);
  for (int64_t size : {0, 1, 301}) {
    table.push_back({.name = concat("views/centred/", size),
                     .program = kCentred,
                     .inputs = {{I32, {size, 13}, small}}});
    table.push_back({.name = concat("views/rearranged/", size),
                     .program = kRearranged,
                     .inputs = {{F16, {size, 4, 3}, small, {.step = 2}}}});
    table.push_back(
        {.name = concat("views/from-nothing/", size),
         .program = kFromNothing,
         .inputs = {{I64, {}, repeat({size})}, {F32, {}, repeat({0.5})}}});
  }
  table.push_back(
      {.name = "views/negative-extent",
       .program = kFromNothing,
       .inputs = {{I64, {}, repeat({-2})}, {F32, {}, repeat({0.5})}},
       .error = "at least 0|negative"});
  table.push_back(
      {.name = "views/stored-and-ranked",
       .program = kStoredAndRanked,
       .inputs = {{I32, {3, 77}, randomIntegers(-99, -1), {.step = 3}}}});
  table.push_back({.name = "views/uneven",
                   .program = kUneven,
                   .inputs = {{I32, {7}, small}},
                   .error = "can't arrange 7 elements"});
}
