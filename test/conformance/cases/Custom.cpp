//===- Custom.cpp - Reductions with a region ------------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

// Each program reduces `$axis` of a matrix of shape `$in`, which leaves `$out`.

/// The largest key and its payload. The smaller payload wins a tie.
static const char *const kTop = R"(
func.func @main(%keys: tensor<$inxf32>, %payloads: tensor<$inxi32>)
    -> (tensor<$outxf32>, tensor<$outxi32>) {
  %key, %payload = tile.reduce custom %keys, %payloads axis [$axis]
      identity [0xFF800000 : f32, 2147483647 : i32]
      : tensor<$inxf32>, tensor<$inxi32> -> tensor<$outxf32>, tensor<$outxi32> {
  ^bb0(%ak: f32, %ap: i32, %bk: f32, %bp: i32):
    %above = arith.cmpf ogt, %ak, %bk : f32
    %tied = arith.cmpf oeq, %ak, %bk : f32
    %earlier = arith.cmpi slt, %ap, %bp : i32
    %wins_tie = arith.andi %tied, %earlier : i1
    %wins = arith.ori %above, %wins_tie : i1
    %k = arith.select %wins, %ak, %bk : f32
    %p = arith.select %wins, %ap, %bp : i32
    tile.yield %k, %p : f32, i32
  }
  return %key, %payload : tensor<$outxf32>, tensor<$outxi32>
})";

/// A sum modulo one captured argument, and a sum that saturates at another.
static const char *const kCaptures = R"(
func.func @main(%x: tensor<$inxi32>, %y: tensor<$inxf32>, %modulus: i32, %cap: f32)
    -> (tensor<$outxi32>, tensor<$outxf32>) {
  %r:2 = tile.reduce custom %x, %y axis [$axis] identity [0 : i32, 0.0 : f32]
      : tensor<$inxi32>, tensor<$inxf32> -> tensor<$outxi32>, tensor<$outxf32> {
  ^bb0(%a: i32, %p: f32, %b: i32, %q: f32):
    %sum = arith.addi %a, %b : i32
    %residue = arith.remui %sum, %modulus : i32
    %total = arith.addf %p, %q : f32
    %capped = arith.minimumf %total, %cap : f32
    tile.yield %residue, %capped : i32, f32
  }
  return %r#0, %r#1 : tensor<$outxi32>, tensor<$outxf32>
})";

/// The smallest value, and the total weight of the elements that have it.
static const char *const kBranches = R"(
func.func @main(%x: tensor<$inxi16>, %weights: tensor<$inxi64>)
    -> (tensor<$outxi16>, tensor<$outxi64>) {
  %r:2 = tile.reduce custom %x, %weights axis [$axis] identity [32767 : i16, 0 : i64]
      : tensor<$inxi16>, tensor<$inxi64> -> tensor<$outxi16>, tensor<$outxi64> {
  ^bb0(%a: i16, %v: i64, %b: i16, %w: i64):
    %same = arith.cmpi eq, %a, %b : i16
    %value, %weight = scf.if %same -> (i16, i64) {
      %both = arith.addi %v, %w : i64
      scf.yield %a, %both : i16, i64
    } else {
      %less = arith.cmpi slt, %a, %b : i16
      %chosen:2 = scf.if %less -> (i16, i64) {
        scf.yield %a, %v : i16, i64
      } else {
        scf.yield %b, %w : i16, i64
      }
      scf.yield %chosen#0, %chosen#1 : i16, i64
    }
    tile.yield %value, %weight : i16, i64
  }
  return %r#0, %r#1 : tensor<$outxi16>, tensor<$outxi64>
})";

/// Arithmetic that must wrap and compare at its own width: a + b + ab,
/// an unsigned maximum, a parity and the largest of some positive halves.
static const char *const kNarrow = R"(
func.func @main(%x: tensor<$inxi8>, %y: tensor<$inxi16>, %z: tensor<$inxi1>, %h: tensor<$inxf16>)
    -> (tensor<$outxi8>, tensor<$outxi16>, tensor<$outxi1>, tensor<$outxf16>) {
  %r:4 = tile.reduce custom %x, %y, %z, %h axis [$axis]
      identity [0 : i8, 0 : i16, false, 0.0 : f16]
      : tensor<$inxi8>, tensor<$inxi16>, tensor<$inxi1>, tensor<$inxf16>
      -> tensor<$outxi8>, tensor<$outxi16>, tensor<$outxi1>, tensor<$outxf16> {
  ^bb0(%a: i8, %c: i16, %e: i1, %g: f16, %b: i8, %d: i16, %f: i1, %k: f16):
    %sum = arith.addi %a, %b : i8
    %product = arith.muli %a, %b : i8
    %circle = arith.addi %sum, %product : i8
    %larger = arith.maxui %c, %d : i16
    %parity = arith.xori %e, %f : i1
    %furthest = arith.maximumf %g, %k : f16
    tile.yield %circle, %larger, %parity, %furthest : i8, i16, i1, f16
  }
  return %r#0, %r#1, %r#2, %r#3
      : tensor<$outxi8>, tensor<$outxi16>, tensor<$outxi1>, tensor<$outxf16>
})";

/// A product, and addition with the carry out of bit 63 brought back in.
static const char *const kWide = R"(
func.func @main(%x: tensor<$inxi64>, %y: tensor<$inxi64>)
    -> (tensor<$outxi64>, tensor<$outxi64>) {
  %r:2 = tile.reduce custom %x, %y axis [$axis] identity [1 : i64, 0 : i64]
      : tensor<$inxi64>, tensor<$inxi64> -> tensor<$outxi64>, tensor<$outxi64> {
  ^bb0(%a: i64, %c: i64, %b: i64, %d: i64):
    %product = arith.muli %a, %b : i64
    %sum = arith.addi %c, %d : i64
    %wrapped = arith.cmpi ult, %sum, %c : i64
    %carry = arith.extui %wrapped : i1 to i64
    %checksum = arith.addi %sum, %carry : i64
    tile.yield %product, %checksum : i64, i64
  }
  return %r#0, %r#1 : tensor<$outxi64>, tensor<$outxi64>
})";

/// A loop in the region: bitwise or, one byte at a time.
static const char *const kLoop = R"(
func.func @main(%x: tensor<$inxi32>) -> tensor<$outxi32> {
  %r = tile.reduce custom %x axis [$axis] identity [0 : i32]
      : tensor<$inxi32> -> tensor<$outxi32> {
  ^bb0(%a: i32, %b: i32):
    %c0 = arith.constant 0 : i32
    %c8 = arith.constant 8 : i32
    %c32 = arith.constant 32 : i32
    %c255 = arith.constant 255 : i32
    %both = scf.for %shift = %c0 to %c32 step %c8 iter_args(%bits = %a) -> i32 : i32 {
      %mask = arith.shli %c255, %shift : i32
      %byte = arith.andi %b, %mask : i32
      %next = arith.ori %bits, %byte : i32
      scf.yield %next : i32
    }
    tile.yield %both : i32
  }
  return %r : tensor<$outxi32>
})";

namespace {
struct Geometry {
  Shape shape;
  int64_t axis;
  bool isDynamic = false;
  Schedule schedule = Schedule::Auto;

  Case make(const std::string &name, const char *program,
            std::vector<Data> inputs) const {
    return {.name = concat(
                "custom/", name, "-axis", axis, isDynamic ? "-dynamic-" : "-",
                stringifySchedule(schedule), '/', formatShape(shape)),
            .program = substitute(
                program, {{"in", isDynamic ? "?x?" : formatShape(shape)},
                          {"out", isDynamic ? "?" : concat(shape[1 - axis])},
                          {"axis", concat(axis)}}),
            .inputs = std::move(inputs),
            .schedule = schedule};
  }

  Data tell(Kind kind, ElementType type, bool isUnsigned = false) const {
    return {type, shape,
            Reduction{kind, type, {}, Shape{axis}}.spread(
                shape, getTellingPattern(kind, isUnsigned))};
  }
};
} // namespace

static Case makeTop(const Geometry &at, const std::string &name = "top") {
  return at.make(name, kTop,
                 {at.tell(Kind::Max, F32), {I32, at.shape, randomBits()}});
}

static Case makeBranches(const Geometry &at) {
  return at.make(
      "branches", kBranches,
      {{I16, at.shape, randomIntegers(-2, 1)}, {I64, at.shape, randomBits(2)}});
}

static void addEachRegion(Table &table, const Geometry &at) {
  const Shape &shape = at.shape;
  int64_t length = shape[at.axis];
  table.push_back(at.make("captures", kCaptures,
                          {{I32, shape, randomIntegers(1, 1008)},
                           {F32, shape, randomIntegers(1, 3)},
                           {I32, {}, repeat({1009})},
                           {F32, {}, repeat({2 * length})}}));
  table.push_back(makeBranches(at));
  // Even numbers are one less than the odd ones, which form a group.
  table.push_back(at.make("narrow", kNarrow,
                          {{I8, shape, repeat({2, -6, 100, 54, -128, 18, 76})},
                           at.tell(Kind::Max, I16, /*isUnsigned=*/true),
                           {I1, shape, randomBits()},
                           {F16, shape, randomReals(0, 1000)}}));
  table.push_back(at.make(
      "wide", kWide, {at.tell(Kind::Prod, I64), {I64, shape, randomBits()}}));
  table.push_back(at.make("loop", kLoop, {at.tell(Kind::Or, I32)}));
}

void conformance::addCustomCases(Table &table) {
  for (const Shape &shape : std::vector<Shape>{
           {0, 3}, {5, 1}, {67, 3}, {21, 64}, {9, 1027}, {1, 20011}})
    table.push_back(makeTop({shape, 1, /*isDynamic=*/true}));
  for (Schedule schedule : kForcedSchedules) {
    table.push_back(makeTop({{1027, 12}, 0, /*isDynamic=*/false, schedule}));
    table.push_back(
        makeBranches({{6, 1027}, 1, /*isDynamic=*/false, schedule}));
  }
  addEachRegion(table, {{21, 203}, 1});
  addEachRegion(table, {{301, 20}, 0});

  // The operands needn't lie alike.
  for (auto [name, view] : {std::pair("misaligned", View{.offset = 1}),
                            {"transposed", View{.transposed = true}}}) {
    table.push_back(
        makeTop({{21, 64}, 1, /*isDynamic=*/true}, concat("top-", name)));
    table.back().inputs[1].view = view;
  }

  auto addTop = [&](const char *name, const Shape &keys,
                    const Shape &payloads) -> Case & {
    return table.emplace_back(Geometry{keys, 1, /*isDynamic=*/true}.make(
        name, kTop,
        {{F32, keys, repeat({2, 9, 9})}, {I32, payloads, repeat({7, 5, 3})}}));
  };
  addTop("stated", {1, 3}, {1, 3}).stated = {{F32, {1}, repeat({9})},
                                             {I32, {1}, repeat({3})}};
  addTop("stated", {2, 0}, {2, 0}).stated = {{F32, {2}, repeat({-kInf})},
                                             {I32, {2}, repeat({2147483647})}};
  addTop("unequal-reduced", {2, 3}, {2, 4}).error = "3.*4|4.*3";
  addTop("unequal-kept", {5, 3}, {6, 3}).error = "5.*6|6.*5";

  table.push_back(Geometry{{1, 4}, 1}.make("captures-stated", kCaptures,
                                           {{I32, {1, 4}, countFrom(3)},
                                            {F32, {1, 4}, countFrom(1)},
                                            {I32, {}, repeat({7})},
                                            {F32, {}, repeat({8.5})}}));
  table.back().stated = {{I32, {1}, repeat({4})}, {F32, {1}, repeat({8.5})}};
  table.push_back(Geometry{{1, 4}, 1}.make(
      "branches-stated", kBranches,
      {{I16, {1, 4}, repeat({3, -2, 5, -2})}, {I64, {1, 4}, countFrom(10)}}));
  table.back().stated = {{I16, {1}, repeat({-2})}, {I64, {1}, repeat({24})}};
}
