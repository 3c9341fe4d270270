//===- Programs.cpp - Functions of several ops, and launch errors ---------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kAnyAndAll = R"(
func.func @main(%x: tensor<?x?xf32>) -> (tensor<?xi1>, tensor<?xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%rows, %columns] : tensor<?x?xf32>
  %set = arith.cmpf une, %x, %zeros : tensor<?x?xf32>
  %any = tile.reduce or %set axis [1] : tensor<?x?xi1> -> tensor<?xi1>
  %all = tile.reduce and %set axis [1] : tensor<?x?xi1> -> tensor<?xi1>
  return %any, %all : tensor<?xi1>, tensor<?xi1>
})";

static const char *const kCount = R"(
func.func @main(%x: tensor<301x20xi8>) -> tensor<20xi32> {
  %limit = arith.constant dense<-3> : tensor<301x20xi8>
  %above = arith.cmpi sgt, %x, %limit : tensor<301x20xi8>
  %count = tile.reduce sum %above axis [0] : tensor<301x20xi1> -> tensor<20xi32>
  return %count : tensor<20xi32>
})";

static const char *const kDot = R"(
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<f32> {
  %products = arith.mulf %x, %y : tensor<?xf32>
  %dot = tile.reduce sum %products : tensor<?xf32> -> tensor<f32>
  return %dot : tensor<f32>
})";

/// The producer maps zero to one, so padding must come after it.
static const char *const kShifted = R"(
func.func @main(%x: tensor<7x203xi16>) -> tensor<7xi32> {
  %one = arith.constant dense<1> : tensor<7x203xi32>
  %wide = arith.extsi %x : tensor<7x203xi16> to tensor<7x203xi32>
  %next = arith.addi %wide, %one : tensor<7x203xi32>
  %sum = tile.reduce sum %next axis [1] : tensor<7x203xi32> -> tensor<7xi32>
  return %sum : tensor<7xi32>
})";

static const char *const kNarrowed = R"(
func.func @main(%x: tensor<?xf64>) -> (tensor<?xf32>, tensor<?xf16>, tensor<?xbf16>) {
  %a = arith.truncf %x : tensor<?xf64> to tensor<?xf32>
  %b = arith.truncf %x : tensor<?xf64> to tensor<?xf16>
  %c = arith.truncf %x : tensor<?xf64> to tensor<?xbf16>
  return %a, %b, %c : tensor<?xf32>, tensor<?xf16>, tensor<?xbf16>
})";

/// An intermediate result that is also returned.
static const char *const kSumOfSums = R"(
func.func @main(%x: tensor<?x?xi32>) -> (tensor<?xi32>, tensor<i64>, tensor<i32>) {
  %rows = tile.reduce sum %x axis [1] : tensor<?x?xi32> -> tensor<?xi32>
  %where = tile.reduce argmax %rows : tensor<?xi32> -> tensor<i64>
  %most = tile.reduce max %rows : tensor<?xi32> -> tensor<i32>
  return %rows, %where, %most : tensor<?xi32>, tensor<i64>, tensor<i32>
})";

/// Intermediates that only live in scratch memory.
static const char *const kMinimax = R"(
func.func @main(%x: tensor<9x33x70xf16>) -> tensor<1xf32> {
  %max = tile.reduce max %x axis [1] : tensor<9x33x70xf16> -> tensor<9x70xf16>
  %min = tile.reduce min %max axis [1] : tensor<9x70xf16> -> tensor<9xf16>
  %sum = tile.reduce sum %min keepdims : tensor<9xf16> -> tensor<1xf32>
  return %sum : tensor<1xf32>
})";

static const char *const kTwice = R"(
func.func @main(%x: tensor<5x40xi32>) -> (tensor<5xi32>, tensor<5xi32>) {
  %sum = tile.reduce sum %x axis [1] : tensor<5x40xi32> -> tensor<5xi32>
  return %sum, %sum : tensor<5xi32>, tensor<5xi32>
})";

/// Two splits in one launch, each with partial results and tickets.
static const char *const kRange = R"(
func.func @main(%x: tensor<30011xf32>) -> (tensor<f32>, tensor<f32>) {
  %min = tile.reduce min %x : tensor<30011xf32> -> tensor<f32>
  %max = tile.reduce max %x : tensor<30011xf32> -> tensor<f32>
  return %min, %max : tensor<f32>, tensor<f32>
})";

static void addProducers(Table &table) {
  table.push_back(
      {"programs/any-and-all/stated",
       kAnyAndAll,
       {{F32, {4, 2}, repeat({0.0, -0.0, 0.0, kNaN, 1, -2, 0x1p-20, 0.0})}},
       {{I1, {4}, repeat({0, 1, 1, 1})}, {I1, {4}, repeat({0, 0, 1, 0})}}});
  Reduction rows = {Kind::Or, F32, {}, Shape{1}};
  for (const Shape &shape :
       std::vector<Shape>{{3, 0}, {48, 5}, {48, 203}, {24, 4100}})
    table.push_back({"programs/any-and-all/" + formatShape(shape),
                     kAnyAndAll,
                     {{F32, shape, rows.spread(shape, getSpecialPattern())}}});
  table.push_back({"programs/count", kCount, {{I8, {301, 20}, randomBits()}}});
  table.push_back(
      {"programs/shifted", kShifted, {{I16, {7, 203}, randomBits()}}});

  table.push_back({"programs/dot/stated",
                   kDot,
                   {{F32, {3}, countFrom(1)}, {F32, {3}, countFrom(4)}},
                   {{F32, {}, repeat({32})}}});
  for (int64_t length : {0, 1, 203, 30011})
    for (int64_t offset : {0, 1})
      table.push_back(
          {concat("programs/dot/offset-", offset, '/', length),
           kDot,
           {{F32, {length}, randomIntegers(1, 4)},
            {F32, {length}, randomIntegers(1, 4, 2), {.offset = offset}}}});
}

static void addSequences(Table &table) {
  table.push_back({"programs/chain/stated",
                   kSumOfSums,
                   {{I32, {3, 2}, repeat({1, 2, 9, -1, 4, 4})}},
                   {{I32, {3}, repeat({3, 8, 8})},
                    {I64, {}, repeat({1})},
                    {I32, {}, repeat({8})}}});
  for (const Shape &shape : std::vector<Shape>{{4, 0}, {301, 70}, {20011, 2}})
    table.push_back({"programs/chain/" + formatShape(shape),
                     kSumOfSums,
                     {{I32, shape, randomBits()}}});
  table.push_back({"programs/minimax",
                   kMinimax,
                   {{F16, {9, 33, 70}, randomIntegers(-1000, 1000)}}});
  table.push_back(
      {"programs/returned-twice", kTwice, {{I32, {5, 40}, randomBits()}}});
  table.push_back({.name = "programs/two-splits",
                   .program = kRange,
                   .inputs = {{F32, {30011}, randomReals(1, 2)}},
                   .schedule = Schedule::Split,
                   .launches = 3});
}

/// Each value is on or just beside a point where some narrower type has a tie,
/// so rounding twice would show. They span the subnormals and the overflows.
static void addNarrowing(Table &table) {
  auto nearTies = [](ElementType, int64_t index) {
    uint64_t random = getRandom(1, index);
    uint64_t exponent = 1023 - 155 + index % 290;
    uint64_t tie = (random >> 12 | 1ULL << (index / 290 % 25 + 27)) &
                   ~0ULL << (index / 290 % 25 + 27);
    return (random << 63 | exponent << 52 | tie) + (random >> 1) % 3 - 1;
  };
  table.push_back({"programs/narrowed/near-ties",
                   kNarrowed,
                   {{F64, {290 * 25 * 4}, nearTies}}});
  double infinity = std::numeric_limits<double>::infinity();
  table.push_back(
      {"programs/narrowed/extremes",
       kNarrowed,
       {{F64,
         {12},
         repeat({0.0, -0.0, infinity, -infinity,
                 std::numeric_limits<double>::quiet_NaN(), 0x1p-1074, -0x1p1023,
                 0x1.fffffefp127, 0x1.ffffffp127, 0x1.fffffffp-127,
                 65519.999999, 65520.0})}}});
}

static void addErrors(Table &table) {
  table.push_back(
      {.name = "errors/unequal-extents",
       .program = kDot,
       .inputs = {{F32, {3}, countFrom(0)}, {F32, {4}, countFrom(0)}},
       .error = "3.*4|4.*3"});
  table.push_back({.name = "errors/empty-intermediate",
                   .program = kSumOfSums,
                   .inputs = {{I32, {0, 3}, countFrom(0)}},
                   .error = "empty|at least one"});
  Reduction argmax = Reduction{Kind::ArgMax, F32}.dynamic();
  for (const Reduction &op :
       {argmax, argmax.along(Shape{0}), argmax.along(Shape{1})})
    for (int64_t kept : {0, 3}) {
      Shape shape = op.axes == Shape{0} ? Shape{0, kept} : Shape{kept, 0};
      table.push_back(op.on("errors/empty-axis", shape));
      table.back().error = "empty|at least one";
    }
  // With no rows, an extent beyond the index type takes no memory.
  table.push_back(argmax.along(Shape{1}).on("errors/index-type",
                                            {0, (int64_t{1} << 31) + 1}));
  table.back().error = "i32";
}

static const char *const kRoundedTwice = R"(
func.func @main(%x: tensor<2xi32>) -> tensor<2xbf16> {
  %single = arith.$cast %x : tensor<2xi32> to tensor<2xf32>
  %half = arith.truncf %single : tensor<2xf32> to tensor<2xbf16>
  return %half : tensor<2xbf16>
})";

void conformance::addProgramCases(Table &table) {
  // The first rounding makes a tie, which the second takes down.
  for (const char *cast : {"sitofp", "uitofp"})
    table.push_back({.name = concat("programs/rounded-twice/", cast),
                     .program = substitute(kRoundedTwice, {{"cast", cast}}),
                     .inputs = {{I32, {2}, repeat({0x1010001, 3})}},
                     .stated = {{BF16, {2}, repeat({0x1p24, 3})}}});
  addProducers(table);
  addSequences(table);
  addNarrowing(table);
  addErrors(table);
}
