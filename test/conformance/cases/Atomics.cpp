//===- Atomics.cpp - Kernels that add to memory ---------------------------===//
//
// Additions arrive in any order, so an element either gets only one, or gets
// floats whose partial sums are all exact.
//
//===----------------------------------------------------------------------===//

#include "Pairs.h"
#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

/// Adds each row of `x` to the one row of `out`, `shift` columns along.
static const char *const kAddedRows = R"(
tile.kernel @main(%x: memref<?x?x$type>, %shift: i32, %out: memref<?x?x$type>)
    attributes {workgroup_size = 16 : i32} {
  %c0 = arith.constant 0 : index
  %width = arith.constant 30 : index
  %row = tile.block_id x
  %part = tile.block_id y
  %column = arith.muli %part, %width : index
  %by = arith.index_cast %shift : i32 to index
  %to = arith.addi %column, %by : index
  %t = tile.load %x[%row, %column] : memref<?x?x$type> -> tensor<1x30x$type>
  tile.atomic_add %t, %out[%c0, %to] : tensor<1x30x$type>, memref<?x?x$type>
  tile.return
})";

/// A negative bin is masked out.
static const char *const kHistogram = R"(
tile.kernel @main(%x: memref<?x$type>, %bins: memref<?xi32>, %out: memref<?x$type>)
    attributes {workgroup_size = 32 : i32} {
  %width = arith.constant 50 : index
  %none = arith.constant -1 : i32
  %zeros = arith.constant dense<0> : tensor<50xi32>
  %block = tile.block_id x
  %first = arith.muli %block, %width : index
  %t = tile.load %x[%first] : memref<?x$type> -> tensor<50x$type>
  %bin = tile.load %bins[%first] padding %none : memref<?xi32> -> tensor<50xi32>
  %counts = arith.cmpi sge, %bin, %zeros : tensor<50xi32>
  %at = arith.index_cast %bin : tensor<50xi32> to tensor<50xindex>
  tile.scatter adds %t, %out[%at] mask %counts
      : tensor<50x$type>, memref<?x$type>, tensor<50xindex>
  tile.return
})";

/// Every workgroup adds to column 0. Beside it each has an element of its own,
/// which it stores, adds to and loads.
static const char *const kMixed = R"(
tile.kernel @main(%x: memref<?x?x$type>, %out: memref<?x?x$type>, %seen: memref<?x?x$type>)
    attributes {workgroup_size = 64 : i32} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %own = tile.block_id x
  %t = tile.load %x[%c0, %own] : memref<?x?x$type> -> tensor<40x1x$type>
  tile.atomic_add %t, %out[%c0, %c0] : tensor<40x1x$type>, memref<?x?x$type>
  %first = tile.load %x[%own, %c0] : memref<?x?x$type> -> tensor<1x1x$type>
  tile.store %first, %out[%own, %c1] : tensor<1x1x$type>, memref<?x?x$type>
  %sum = tile.reduce sum %t axis [0] keepdims : tensor<40x1x$type> -> tensor<1x1x$type>
  tile.atomic_add %sum, %out[%own, %c1] : tensor<1x1x$type>, memref<?x?x$type>
  %both = tile.load %out[%own, %c1] : memref<?x?x$type> -> tensor<1x1x$type>
  tile.store %both, %seen[%own, %c0] : tensor<1x1x$type>, memref<?x?x$type>
  tile.return
})";

static Case makeCase(const char *name, const char *program,
                     std::vector<Data> inputs, runtime::Grid grid) {
  std::string type = concat(toString(inputs[0].type));
  return {.name = concat("atomics/", name, '/', type),
          .program = substitute(program, {{"type", type}}),
          .inputs = std::move(inputs),
          .grid = grid};
}

static Case addRows(const char *name, const Data &x, Data out, int shift = 0) {
  int64_t parts = (x.shape[1] + 29) / 30;
  return makeCase(name, kAddedRows,
                  {x, {I32, {}, repeat({shift})}, std::move(out)},
                  {x.shape[0], parts, 1});
}

/// Integers wrap and carry. Up to 256 of the floats sum exactly in any type.
static Data makeTerms(ElementType type, Shape shape, uint64_t seed = 1) {
  return {type, std::move(shape),
          isFloat(type) ? randomIntegers(-1, 1, seed) : randomBits(seed)};
}

static Case addNeighbours(const char *name, ElementType type) {
  Data out = makeTerms(type, {1, 59}, 2);
  out.view.offset = 1;
  return addRows(name, makeTerms(type, {40, 59}), out);
}

static void addEveryType(Table &table, ElementType type) {
  table.push_back(addRows("one-element", {type, {250, 1}, repeat({1})},
                          {type, {1, 1}, repeat({-3})}));
  table.back().stated = {{type, {1, 1}, repeat({247})}};
  table.push_back(addNeighbours("neighbours", type));

  // The tiles reach past both ends of a view that has gaps and runs backward.
  Data strided = makeTerms(type, {1, 35}, 2);
  strided.view = {.offset = 3, .step = 2, .reversed = 1};
  table.push_back(addRows("bounds", makeTerms(type, {7, 60}), strided, -9));
  table.push_back(
      addRows("all-outside", makeTerms(type, {2, 30}), strided, 35));
  if (!isFloat(type))
    return;

  auto pick = [pairs = makePairs(type)](int64_t side) -> Fill {
    return [=](ElementType element, int64_t i) {
      return pairs(element, 2 * i + side);
    };
  };
  table.push_back(
      addRows("pairs", {type, {1, 1500}, pick(0)}, {type, {1, 1500}, pick(1)}));
  auto encoded = [](uint64_t bits) -> Fill {
    return [=](ElementType, int64_t) { return bits; };
  };
  table.push_back(addRows("subnormals", {type, {50, 3}, encoded(3)},
                          {type, {1, 3}, encoded(1)}));
  table.back().stated = {{type, {1, 3}, encoded(151)}};
}

void conformance::addAtomicCases(Table &table) {
  for (ElementType type : {I8, I16, I32, I64, F16, BF16, F32, F64})
    addEveryType(table, type);

  // Either side of the values that an addition may flush its way through.
  table.push_back(addRows(
      "almost-subnormal",
      {F32,
       {1, 4},
       repeat({0x1p-102, 0x1p-101, 0x1.000002p-104, 0x1.000002p-103})},
      {F32, {1, 4}, repeat({-0x1.8p-127, -0x1.8p-127, -0x1p-104, -0x1p-103})}));
  table.back().stated = {
      {F32, {1, 4}, repeat({0x1.fffffep-103, 0x1p-101, 0x1p-127, 0x1p-126})}};

  for (ElementType type : {I16, I64, BF16, F32})
    table.push_back(makeCase("histogram", kHistogram,
                             {makeTerms(type, {777}),
                              {I32, {777}, randomIntegers(-2, 6)},
                              makeTerms(type, {7}, 2)},
                             {16, 1, 1}));
  for (ElementType type : {I8, I64, F16})
    table.push_back(
        makeCase("mixed", kMixed,
                 {makeTerms(type, {40, 40}), makeTerms(type, {40, 2}, 2),
                  makeTerms(type, {40, 1}, 3)},
                 {40, 1, 1}));

  auto describe = [&](const char *name, ElementType type,
                      Description description, const char *onlyOn) {
    table.push_back(addNeighbours(name, type));
    table.back().description = description;
    table.back().onlyOn = onlyOn;
  };
  describe("only-words", I64, Description::OnlyWords, "vulkan");
  describe("portable", F64, Description::Portable, "vulkan");
  describe("sm_75", BF16, Description::Sm75, "cuda");
}
