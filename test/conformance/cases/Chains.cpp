//===- Chains.cpp - What a chain keeps between its stages -----------------===//

#include "Reduction.h"

using namespace tile;

using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kSoftmax = R"(
func.func @main(%x: tensor<?x?x$t>) -> tensor<?x?x$t> {
  %y = tile.softmax %x axis [$axis] $log : tensor<?x?x$t>
  return %y : tensor<?x?x$t>
})";

/// Every step has one result, so it has the interpreter's bits.
static const char *const kExactNorm = R"(
!all = tensor<?x?x$t>
!line = tensor<$linex$t>
func.func @main(%x: !all) -> (!all, !line) {
  %c = arith.constant $axis : index
  %n = tensor.dim %x, %c : !all
  %sum = tile.reduce sum %x axis [$axis] keepdims exact : !all -> !line
  %less = arith.negf %sum : !line
  %shifts = tile.broadcast %less sizes [%n] : !line -> !all
  %centred = tile.addf %x, %shifts : !all
  %rest = tile.reduce sum %centred axis [$axis] keepdims exact : !all -> !line
  %scales = tile.broadcast %rest sizes [%n] : !line -> !all
  %y = tile.mulf %centred, %scales : !all
  return %y, %sum : !all, !line
})";

static const char *const kPicked = R"(
!all = tensor<?x?xi32>
func.func @main(%x: !all, %labels: tensor<?x1xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !all
  %n = tensor.dim %x, %c1 : !all
  %places = tile.iota axis 1 sizes [%m, %n] : !all
  %wanted = tile.broadcast %labels sizes [%n] : tensor<?x1xi32> -> !all
  %is = arith.cmpi eq, %places, %wanted : !all
  %terms = arith.select %is, %x, %places : tensor<?x?xi1>, !all
  %sum = tile.reduce sum %terms axis [1] : !all -> tensor<?xi32>
  return %sum : tensor<?xi32>
})";

static Case makeSoftmax(const std::string &name, ElementType type,
                        const Shape &shape, int axis, const char *log) {
  Reduction lines = Reduction{Kind::Sum, type}.along(Shape{axis});
  bool isSpecial = shape[1 - axis] == kSpecialLines;
  return {.name = concat("chains/", name, '/', toString(type), *log ? "-" : "",
                         log, '/', formatShape(shape)),
          .program = substitute(kSoftmax, {{"t", concat(toString(type))},
                                           {"axis", concat(axis)},
                                           {"log", log}}),
          .inputs = {{type, shape,
                      isSpecial ? lines.spread(shape, getSpecialPattern())
                                : randomReals(-9, 9)}},
          .tolerance = {{getCloseness(type), type == F16 ? 0x1p-24 : 0}}};
}

static void addSettings(Table &table) {
  struct Setting {
    const char *name, *onlyOn, *attribute;
    int64_t length;
    int axis = 1;
  };
  const char *const gpus = "cuda vulkan webgpu";
  const Setting settings[] = {
      {"stash", "cuda",
       "mapping = subgroup, reader = rows, threads = 64, lanes = 16, vector = "
       "4, "
       "peels = true, stash = 1024",
       203},
      {"stash-work", "cuda",
       "mapping = block, reader = rows, threads = 64, lanes = 64, vector = 4, "
       "peels = true, stash = 1024, stash_work = 12",
       701},
      {"cluster", "cuda",
       "mapping = block, reader = rows, threads = 64, lanes = 64, vector = 2, "
       "peels = true, stash = 512, stash_work = 12, cluster = 3",
       901},
      {"cluster-online", "cuda",
       "mapping = block, reader = rows, threads = 64, lanes = 64, online = "
       "true, "
       "cluster = 8",
       333},
      {"online-rows", gpus,
       "mapping = split, reader = rows, threads = 64, lanes = 64, online = "
       "true, "
       "parts = \"2\"",
       333},
      {"online-columns", gpus,
       "mapping = block, reader = columns, threads = 64, lanes = 4, unroll = "
       "2, "
       "online = true",
       37, 0},
      {"held-columns", gpus,
       "mapping = block, reader = columns, threads = 64, lanes = 2, unroll = "
       "4, "
       "max_length = 8",
       5, 0},
      {"online-strips", "cpu",
       "mapping = split, reader = strip_long_rows, vector = 4, capacity = 64, "
       "online = true, parts = \"2\"",
       4203}};
  for (const Setting &setting : settings)
    for (const char *log : {"", "log"}) {
      Shape shape(2, kSpecialLines);
      shape[setting.axis] = setting.length;
      for (int64_t lines : {int64_t{kSpecialLines}, int64_t{5}}) {
        shape[1 - setting.axis] = lines;
        Case &test = table.emplace_back(
            makeSoftmax(setting.name, F32, shape, setting.axis, log));
        test.attribute = setting.attribute;
        test.onlyOn = setting.onlyOn;
      }
    }
}

/// Each length is in another tier of some device, and the last fits on no chip.
static void addLengths(Table &table) {
  for (int64_t length : {2, 7, 16, 100, 300, 16390, 70001, 200000, 470001})
    table.push_back(
        makeSoftmax("rows", F32, {length > 300 ? 2 : 75, length}, 1, ""));
  for (int64_t length : {1, 19, 33, 200, 9000})
    table.push_back(
        makeSoftmax("columns", F32, {length, length > 300 ? 40 : 300}, 0, ""));
  table.push_back(makeSoftmax("rows", BF16, {2, 50257}, 1, "log"));
  table.push_back(makeSoftmax("sm75", F16, {2, 20001}, 1, ""));
  table.back().description = Description::Sm75;
  table.back().onlyOn = "cuda";
  table.push_back(makeSoftmax("pieces", F32, {2, 9001}, 1, ""));
  table.back().tuning = "piece_bytes = 16384";
  table.back().onlyOn = "cuda vulkan webgpu";
}

/// By the line: terms that an estimate decides, a sum halfway between two
/// floats and one just past that, terms that cancel, zeros and a NaN.
static uint64_t getHardTerm(ElementType type, Place at) {
  double half = type == F64 ? 0x1p-53 : 0x1p-24;
  double noise = static_cast<double>(getRandom(at.line, at.position) % 999) / 7;
  bool isFirst = at.position == 0, isLast = at.position == at.length - 1;
  const double terms[] = {noise,
                          isFirst  ? 1
                          : isLast ? half
                                   : 0,
                          isFirst  ? 1
                          : isLast ? half
                                   : 0x1p-120,
                          isFirst  ? 0x1p90
                          : isLast ? -0x1p90
                                   : noise,
                          -0.0,
                          isLast ? kNaN : noise};
  return Number(terms[at.line % std::size(terms)]).encode(type);
}

static void addExact(Table &table) {
  auto add = [&](ElementType type, const Shape &shape, int axis) -> Case & {
    Reduction lines = Reduction{Kind::Sum, type}.along(Shape{axis});
    return table.emplace_back(Case{
        .name = concat("chains/exact/", toString(type), "-axis", axis, '/',
                       formatShape(shape)),
        .program = substitute(kExactNorm, {{"t", concat(toString(type))},
                                           {"axis", concat(axis)},
                                           {"line", axis ? "?x1" : "1x?"}}),
        .inputs = {{type, shape, lines.spread(shape, getHardTerm)}},
        .maySpill = true});
  };
  // With few lines, an estimate alone decides them all.
  for (const Shape &shape :
       {Shape{40, 3}, {2, 300}, {3, 300}, {13, 300}, {6, 5001}})
    add(F32, shape, 1);
  add(F32, {70, 12}, 0);
  add(F64, {7, 33}, 1);
  add(F32, {6, 9001}, 1).schedule = Schedule::Split;
}

void conformance::addChainCases(Table &table) {
  for (auto add : {addSettings, addLengths, addExact})
    add(table);
  for (int64_t length : {7, 301, 5003})
    table.push_back(
        {.name = concat("chains/picked/", length),
         .program = kPicked,
         .inputs = {
             {I32, {9, length}, randomIntegers(-9999, 9999), {.offset = 1}},
             {I32, {9, 1}, randomIntegers(0, length - 1)}}});
}
