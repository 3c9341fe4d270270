//===- Indices.cpp - Large and stray indices in kernels -------------------===//

#include "Case.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

/// n^2, its sum over a loop that passes it, its third, and the element there.
static const char *const kSquare = R"(
tile.kernel @main(%x: memref<?xi64>, %out: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %n = $n
  %square = arith.muli %n, %n : index
  %end = arith.muli %square, %c3 : index
  %sum = scf.for %i = %c0 to %end step %square iter_args(%s = %c0) -> index {
    %next = arith.addi %s, %i : index
    scf.yield %next : index
  }
  %third = arith.divui %square, %c3 : index
  %loaded = tile.load %x[%square] : memref<?xi64> -> tensor<1xi64>
  %squares = tensor.splat %square : tensor<1xindex>
  %sums = tensor.splat %sum : tensor<1xindex>
  %thirds = tensor.splat %third : tensor<1xindex>
  %y0 = arith.index_cast %squares : tensor<1xindex> to tensor<1xi64>
  %y1 = arith.index_cast %sums : tensor<1xindex> to tensor<1xi64>
  %y2 = arith.index_cast %thirds : tensor<1xindex> to tensor<1xi64>
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  tile.store %y0, %out[%c0] : tensor<1xi64>, memref<4xi64>
  tile.store %y1, %out[%c1] : tensor<1xi64>, memref<4xi64>
  tile.store %y2, %out[%c2] : tensor<1xi64>, memref<4xi64>
  tile.store %loaded, %out[%c3] : tensor<1xi64>, memref<4xi64>
  tile.return
})";

/// With no loop or load to hide its range, only the launch can tell.
static const char *const kSquareOfExtent = R"(
tile.kernel @main(%x: memref<?xi8>, %out: memref<i64>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi8>
  %square = arith.muli %n, %n : index
  %wide = arith.index_cast %square : index to i64
  %y = tensor.splat %wide : tensor<i64>
  tile.store %y, %out[] : tensor<i64>, memref<i64>
  tile.return
})";

static const char *const kStray = R"(
tile.kernel @main(%x: memref<?xi32>, %at: memref<6xi64>, %read: memref<2x6xi32>,
                  %stored: memref<?xi32>, %added: memref<?xi32>, %scalars: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %given = tile.load %at[%c0] : memref<6xi64> -> tensor<6xi64>
  %i = arith.index_cast %given : tensor<6xi64> to tensor<6xindex>
  %rows = tile.reshape %i : tensor<6xindex> -> tensor<1x6xindex>
  %gathered = tile.gather %x[%rows] : memref<?xi32>, tensor<1x6xindex> -> tensor<1x6xi32>
  tile.store %gathered, %read[%c0, %c0] : tensor<1x6xi32>, memref<2x6xi32>
  %t = tile.load %x[%c0] : memref<?xi32> -> tensor<3xi32>
  %taken = tile.take %t[%rows] : tensor<3xi32>, tensor<1x6xindex> -> tensor<1x6xi32>
  tile.store %taken, %read[%c1, %c0] : tensor<1x6xi32>, memref<2x6xi32>
  %places = tile.iota : tensor<6xi32>
  tile.scatter %places, %stored[%i] : tensor<6xi32>, memref<?xi32>, tensor<6xindex>
  tile.scatter adds %places, %added[%i] : tensor<6xi32>, memref<?xi32>, tensor<6xindex>
  %past = tensor.extract %i[%c1] : tensor<6xindex>
  %extracted = tensor.extract %t[%past] : tensor<3xi32>
  %five = arith.constant 5 : i32
  %claimed = tile.claim %five from %added[%past] : memref<?xi32>
  %first = tensor.splat %extracted : tensor<1xi32>
  %second = tensor.splat %claimed : tensor<1xi32>
  tile.store %first, %scalars[%c0] : tensor<1xi32>, memref<2xi32>
  tile.store %second, %scalars[%c1] : tensor<1xi32>, memref<2xi32>
  tile.return
})";

void conformance::addIndexCases(Table &table) {
  const std::pair<const char *, const char *> sources[] = {
      {"constant", "arith.constant 65536 : index"},
      {"extent", "memref.dim %x, %c0 : memref<?xi64>"}};
  for (auto [name, n] : sources) {
    int64_t square = int64_t{1} << 32;
    table.push_back(
        {concat("indices/square-of-", name),
         substitute(kSquare, {{"n", n}}),
         {{I64, {65536}, repeat({7})}, {I64, {4}, repeat({-1})}},
         {{I64, {4}, repeat({square, 3 * square, square / 3, 0})}}});
  }
  for (int64_t n : {5, 46000, 46341, 100000})
    table.push_back({concat("indices/square-of-", n),
                     kSquareOfExtent,
                     {{I8, {n}, repeat({0})}, {I64, {}, repeat({0})}},
                     {{I64, {}, repeat({n * n})}}});

  // Each view has neighbours in its buffer, which a stray index would reach.
  Data three = {I32, {3}, countFrom(7), {.offset = 4}};
  table.push_back(
      {"indices/stray",
       kStray,
       {three,
        {I64,
         {6},
         repeat({2, 3, -1, (int64_t{1} << 32) + 1, 0, llvm::minIntN(64)})},
        {I32, {2, 6}, repeat({-1})},
        three,
        three,
        {I32, {2}, repeat({-1})}},
       {{I32, {2, 6}, repeat({9, 0, 0, 0, 7, 0})},
        {I32, {3}, repeat({4, 8, 0})},
        {I32, {3}, repeat({11, 8, 9})},
        {I32, {2}, repeat({0})}}});
}
