//===- Linalg.cpp - Functions that are imported from linalg ---------------===//
//
// The reference sees only what the import made, so results are stated by hand.
// test/Frontend/import-oracle.test holds imports to upstream's loops.
//
//===----------------------------------------------------------------------===//

#include "Case.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kReduce = R"(
func.func @main(%x: tensor<?x?xf32>, %init: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.reduce { arith.$op } ins(%x : tensor<?x?xf32>)
      outs(%init : tensor<?xf32>) dimensions = [1]
  return %r : tensor<?xf32>
})";

static const char *const kMatmul = R"(
func.func @main(%a: tensor<2x?xi32>, %b: tensor<3x2xi32>) -> tensor<2x2xi32> {
  %ten = arith.constant 10 : i32
  %empty = tensor.empty() : tensor<2x2xi32>
  %init = linalg.fill ins(%ten : i32) outs(%empty : tensor<2x2xi32>) -> tensor<2x2xi32>
  %c = linalg.matmul ins(%a, %b : tensor<2x?xi32>, tensor<3x2xi32>)
      outs(%init : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %c : tensor<2x2xi32>
})";

/// out[j, i] = x[i, j] * scale[i, 0] + out[j, i] + j
static const char *const kGeneric = R"(
func.func @main(%x: tensor<?x3xi32>, %scale: tensor<?x1xi32>, %out: tensor<3x?xi32>)
    -> tensor<?xi32> {
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>,
                       affine_map<(i, j) -> (j, i)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %scale : tensor<?x3xi32>, tensor<?x1xi32>) outs(%out : tensor<3x?xi32>) {
  ^bb0(%a: i32, %s: i32, %o: i32):
    %j = linalg.index 1 : index
    %column = arith.index_cast %j : index to i32
    %p = arith.muli %a, %s : i32
    %q = arith.addi %p, %o : i32
    %r = arith.addi %q, %column : i32
    linalg.yield %r : i32
  } -> tensor<3x?xi32>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<3x?xi32> into tensor<?xi32>
  return %flat : tensor<?xi32>
})";

/// With `oge` the last of equal elements wins, and with `ogt` the first.
static const char *const kArgmax = R"(
func.func @main(%x: tensor<2x?xf32>, %best: tensor<2xf32>, %at: tensor<2xi32>)
    -> (tensor<2xf32>, tensor<2xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                       affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x?xf32>) outs(%best, %at : tensor<2xf32>, tensor<2xi32>) {
  ^bb0(%a: f32, %b: f32, %p: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %larger = arith.maximumf %a, %b : f32
    %wins = arith.cmpf $test, %a, %b : f32
    %q = arith.select %wins, %here, %p : i32
    linalg.yield %larger, %q : f32, i32
  } -> (tensor<2xf32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xf32>, tensor<2xi32>
})";

static const char *const kLinalgSoftmax = R"(
func.func @main(%x: tensor<?x2xf16>) -> tensor<?x2xf16> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<?x2xf16>)
      outs(%x : tensor<?x2xf16>) -> tensor<?x2xf16>
  return %y : tensor<?x2xf16>
})";

void conformance::addLinalgCases(Table &table) {
  auto reduce = [&](const char *op, int64_t length, std::vector<Number> x,
                    std::vector<Number> init, std::vector<Number> result) {
    table.push_back({.name = concat("linalg/reduce/", op, '-', length),
                     .program = substitute(kReduce, {{"op", op}}),
                     .inputs = {{F32, {2, length}, repeat(std::move(x))},
                                {F32, {2}, repeat(std::move(init))}},
                     .stated = {{F32, {2}, repeat(std::move(result))}}});
  };
  reduce("addf", 3, {1, 2, 3, 4, 5, 6}, {100, -1}, {106, 14});
  reduce("addf", 0, {0}, {7, -0.0}, {7, -0.0});
  reduce("maxnumf", 2, {1, kNaN, 5, 6}, {kNaN, 9}, {1, 9});
  reduce("maxnumf", 0, {0}, {kNaN, 9}, {kNaN, 9});

  table.push_back(
      {.name = "linalg/matmul",
       .program = kMatmul,
       .inputs = {{I32, {2, 3}, countFrom(1)}, {I32, {3, 2}, countFrom(1)}},
       .stated = {{I32, {2, 2}, repeat({32, 38, 59, 74})}}});
  table.push_back(
      {.name = "linalg/generic",
       .program = kGeneric,
       .inputs = {{I32, {2, 3}, countFrom(1)},
                  {I32, {2, 1}, repeat({10, 100})},
                  {I32, {3, 2}, countFrom(1)}},
       .stated = {{I32, {6}, repeat({11, 402, 24, 505, 37, 608})}}});
  for (auto [test, winner] : {std::pair("ogt", 1), {"oge", 298}})
    table.push_back({.name = concat("linalg/argmax/", test),
                     .program = substitute(kArgmax, {{"test", test}}),
                     .inputs = {{F32, {2, 300}, repeat({1, 5, 2})},
                                {F32, {2}, repeat({-kInf, 6})},
                                {I32, {2}, repeat({-1})}},
                     .stated = {{F32, {2}, repeat({5, 6})},
                                {I32, {2}, repeat({winner, -1})}}});
  table.push_back({.name = "linalg/softmax",
                   .program = kLinalgSoftmax,
                   .inputs = {{F16, {2, 2}, repeat({3000, -kInf, 3000, 1})}},
                   .stated = {{F16, {2, 2}, repeat({0.5, 0, 0.5, 1})}}});
}
