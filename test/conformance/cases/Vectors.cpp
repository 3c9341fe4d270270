//===- Vectors.cpp - Vector and matrix elements ---------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kVectorSum = R"(
func.func @main(%x: tensor<$from>) -> tensor<$to> {
  %sum = tile.reduce sum %x $options : tensor<$from> -> tensor<$to>
  return %sum : tensor<$to>
})";

static const char *const kInertia = R"(
tile.kernel @main(%bodies: memref<?xvector<3x3xf32>>, %out: memref<?xvector<3x3xf32>>) {
  %c0 = arith.constant 0 : index
  %t = tile.load %bodies[%c0] : memref<?xvector<3x3xf32>> -> tensor<8xvector<3x3xf32>>
  %s = tile.reduce sum %t keepdims : tensor<8xvector<3x3xf32>> -> tensor<1xvector<3x3xf32>>
  tile.store %s, %out[%c0] : tensor<1xvector<3x3xf32>>, memref<?xvector<3x3xf32>>
  tile.return
})";

/// The padding is carried by a loop, and changes with what each trip loads.
static const char *const kPadding = R"(
!v = vector<3xi16>
tile.kernel @main(%x: memref<?x?x!v>, %out: memref<?x?x!v>)
    attributes {workgroup_size = 20 : i32} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %before = arith.constant -1 : index
  %first = arith.constant dense<[100, 200, 300]> : !v
  %sevens = arith.constant dense<7> : !v
  %start = tile.load %x[%c1, %c1] padding %sevens : memref<?x?x!v> -> tensor<4x5x!v>
  %diagonal = arith.constant dense<[[1, 0, 0, 0, 1], [0, 1, 0, 0, 1], [0, 0, 1, 0, 1],
                                    [0, 0, 0, 1, 1]]> : tensor<4x5xi8>
  %keep = arith.trunci %diagonal : tensor<4x5xi8> to tensor<4x5xi1>
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%seen = %start, %pad = %first)
      -> (tensor<4x5x!v>, !v) {
    %t = tile.load %x[%before, %i] padding %pad : memref<?x?x!v> -> tensor<4x5x!v>
    %mixed = arith.select %keep, %seen, %t : tensor<4x5xi1>, tensor<4x5x!v>
    %picked = tensor.extract %t[%i, %c1] : tensor<4x5x!v>
    %next = arith.addi %pad, %picked : !v
    scf.yield %mixed, %next : tensor<4x5x!v>, !v
  }
  tile.store %r#0, %out[%c0, %c0] : tensor<4x5x!v>, memref<?x?x!v>
  tile.return
})";

static const char *const kShapeOps = R"(
!m = vector<2x3xi32>
tile.kernel @main(%x: memref<?x?x!m>, %turned: memref<?x?x!m>, %total: memref<?x!m>) {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?x!m> -> tensor<2x6x!m>
  %u = tile.reshape %t : tensor<2x6x!m> -> tensor<3x4x!m>
  %v = tile.transpose %u [1, 0] : tensor<3x4x!m> -> tensor<4x3x!m>
  tile.store %v, %turned[%c0, %c0] : tensor<4x3x!m>, memref<?x?x!m>

  %rows = tile.reduce sum %u axis [-1] keepdims : tensor<3x4x!m> -> tensor<3x1x!m>
  %wide = tile.broadcast %rows : tensor<3x1x!m> -> tensor<3x5x!m>
  %at = arith.constant dense<[14, 0, 7]> : tensor<3xindex>
  %taken = tile.take %wide[%at] : tensor<3x5x!m>, tensor<3xindex> -> tensor<3x!m>
  tile.atomic_add %taken, %total[%c0] : tensor<3x!m>, memref<?x!m>
  %one = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : !m
  %ones = tensor.splat %one : tensor<2x!m>
  tile.atomic_add %ones, %total[%c0] : tensor<2x!m>, memref<?x!m>
  tile.return
})";

static void addSums(Table &table) {
  auto add = [&](const char *name, const char *from, const char *options,
                 const char *to, Data input) {
    table.push_back(
        {concat("vectors/sum/", name),
         substitute(kVectorSum,
                    {{"from", from}, {"options", options}, {"to", to}}),
         {std::move(input)}});
  };
  add("matrices", "?xvector<2x2xf32>", "keepdims", "1xvector<2x2xf32>",
      {F32, {3, 2, 2}, countFrom(0)});
  table.back().stated = {{F32, {1, 2, 2}, repeat({12, 15, 18, 21})}};
  add("no-matrices", "?xvector<2x2xf32>", "keepdims", "1xvector<2x2xf32>",
      {F32, {0, 2, 2}, countFrom(0)});
  table.back().stated = {{F32, {1, 2, 2}, repeat({0})}};
  add("last-axis", "5x70xvector<3xi8>", "axis [-1]", "5xvector<3xi32>",
      {I8, {5, 70, 3}, randomBits()});
  add("rank-0", "vector<4xf16>", "", "vector<4xf32>",
      {F16, {4}, countFrom(-1)});
}

void conformance::addVectorCases(Table &table) {
  addSums(table);
  Fill inertia = [](ElementType type, int64_t lane) {
    return Number(8 * lane + 252).encode(type);
  };
  table.push_back(
      {"vectors/total-inertia/stated",
       kInertia,
       {{F32, {8, 3, 3}, countFrom(0)}, {F32, {1, 3, 3}, repeat({-77})}},
       {{F32, {1, 3, 3}, inertia}}});
  table.push_back(
      {"vectors/total-inertia/transposed",
       kInertia,
       {{F32, {5, 3, 3}, randomIntegers(-99, 99), {.transposed = true}},
        {F32, {2, 3, 3}, repeat({-77})}}});
  table.push_back(
      {"vectors/padding",
       kPadding,
       {{I16, {2, 5, 3}, randomBits()}, {I16, {4, 6, 3}, repeat({-77})}}});
  table.push_back({"vectors/shape-ops",
                   kShapeOps,
                   {{I32, {2, 5, 2, 3}, randomBits()},
                    {I32, {4, 3, 2, 3}, repeat({-77})},
                    {I32, {3, 2, 3}, countFrom(0)}}});
}
