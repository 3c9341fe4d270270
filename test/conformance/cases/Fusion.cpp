//===- Fusion.cpp - Functions of several ops ------------------------------===//

#include "Case.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

/// A softmax's graph, on integers, so that every order gives the same bits.
static const char *const kChain = R"(
!all = tensor<$shapexi32>
!line = tensor<$linexi32>
func.func @main(%x: tensor<$shapex$type>) -> (!all, !line) {
  %c = arith.constant $axis : index
  %n = tensor.dim %x, %c : tensor<$shapex$type>
  %wide = arith.fptosi %x : tensor<$shapex$type> to !all
  %max = tile.reduce max %wide axis [$axis] keepdims : !all -> !line
  %maxes = tile.broadcast %max $sizes : !line -> !all
  %less = arith.subi %wide, %maxes : !all
  %squares = arith.muli %less, %less : !all
  %sum = tile.reduce sum %squares axis [$axis] keepdims : !all -> !line
  %both = arith.addi %sum, %max : !line
  %sums = tile.broadcast %both $sizes : !line -> !all
  %y = arith.xori %squares, %sums : !all
  return %y, %both : !all, !line
})";

/// Like a norm's weights, the second operand has an element for each column.
static const char *const kWeighted = R"(
!all = tensor<?x?xf32>
func.func @main(%x: !all, %w: tensor<1x?xf16>) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !all
  %n = tensor.dim %x, %c1 : !all
  %sum = tile.reduce sum %x axis [1] keepdims : !all -> tensor<?x1xf32>
  %sums = tile.broadcast %sum sizes [%n] : tensor<?x1xf32> -> !all
  %wide = arith.extf %w : tensor<1x?xf16> to tensor<1x?xf32>
  %weights = tile.broadcast %wide sizes [%m] : tensor<1x?xf32> -> !all
  %less = arith.subf %x, %sums : !all
  %y = arith.addf %less, %weights : !all
  return %y : !all
})";

/// Each has its own type and mode. Upward and downward, 2^24 + 1 differs.
static const char *const kSiblings = R"(
!all = tensor<?x?xf32>
!line = tensor<?xf32>
func.func @main(%x: !all) -> (!line, !line, !line, tensor<?xi32>) {
  %up = tile.reduce sum %x axis [$axis] rounding upward : !all -> !line
  %down = tile.reduce sum %x axis [$axis] rounding downward : !all -> !line
  %exact = tile.reduce sum %x axis [$axis] rounding upward exact : !all -> !line
  %zero = arith.subf %x, %x : !all
  %set = arith.cmpf ogt, %x, %zero : !all
  %bytes = arith.extui %set : tensor<?x?xi1> to tensor<?x?xi8>
  %first = tile.reduce argmax %bytes axis [$axis] : tensor<?x?xi8> -> tensor<?xi32>
  return %up, %down, %exact, %first : !line, !line, !line, tensor<?xi32>
})";

/// More tensors than WebGPU binds to a kernel.
static Case addManyInputs() {
  constexpr int count = 11;
  Case test{.name = "fusion/many-inputs"};
  std::string parameters = "%s0: !all", body;
  for (int i = 0; i < count; ++i) {
    test.inputs.push_back({I32, {9, 40}, randomIntegers(-99, 99, i)});
    if (i == 0)
      continue;
    parameters += concat(", %x", i, ": !all");
    body +=
        concat("  %s", i, " = arith.subi %x", i, ", %s", i - 1, " : !all\n");
  }
  test.program = concat("!all = tensor<9x40xi32>\nfunc.func @main(", parameters,
                        ") -> tensor<9xi32> {\n", body,
                        "  %r = tile.reduce sum %s", count - 1,
                        " axis [1] : !all -> tensor<9xi32>\n"
                        "  return %r : tensor<9xi32>\n}");
  return test;
}

static void addChains(Table &table) {
  Fill small = randomIntegers(-40, 40);
  auto add = [&](ElementType type, const Shape &shape, int axis, bool isDynamic,
                 View view = {}) -> Case & {
    std::string first = isDynamic ? "?" : concat(shape[0]);
    std::string second = isDynamic ? "?" : concat(shape[1]);
    return table.emplace_back(
        Case{.name = concat("fusion/chain/", toString(type), "-axis", axis,
                            isDynamic ? "-dynamic/" : "/", shape[0], 'x',
                            shape[1], view.offset ? "-offset" : "",
                            view.step > 1 ? "-strided" : ""),
             .program = substitute(
                 kChain, {{"shape", concat(first, 'x', second)},
                          {"line", axis == 1 ? first + "x1" : "1x" + second},
                          {"type", std::string(toString(type))},
                          {"axis", concat(axis)},
                          {"sizes", isDynamic ? "sizes [%n]" : ""}}),
             .inputs = {{type, shape, small, view}}});
  };
  for (int64_t length : {0, 1, 3, 16, 64, 65, 255, 1000, 4097, 16384, 16385})
    add(F32, {length > 1000 ? 3 : 37, length}, 1, true);
  add(F32, {0, 8}, 1, true);
  add(F32, {2, 270001}, 1, true);
  add(F32, {5, 333}, 1, true, {.offset = 1});
  add(F32, {5, 333}, 1, true, {.step = 2});
  for (const Shape &shape : {Shape{50, 3}, {33, 64}, {300, 101}, {20001, 4}})
    add(F32, shape, 0, true);
  for (const Shape &shape : {Shape{70, 768}, {700, 3}, {9, 1001}})
    add(BF16, shape, 1, false);
  for (Schedule schedule : kForcedSchedules) {
    Case &test = add(F16, {7, 2056}, 1, false);
    test.schedule = schedule;
    test.name += concat('-', stringifySchedule(schedule));
  }
  for (int64_t length : {3, 64, 101, 5000})
    table.push_back(
        {.name = concat("fusion/weighted/", length),
         .program = kWeighted,
         .inputs = {{F32, {21, length}, small}, {F16, {1, length}, small}}});
}

void conformance::addFusionCases(Table &table) {
  addChains(table);
  table.push_back(addManyInputs());
  // Each line is zeros but for its last two elements.
  for (auto [axis, schedule] : {std::pair(1, Schedule::Auto),
                                {0, Schedule::Auto},
                                {1, Schedule::Split}}) {
    constexpr int64_t length = 3001, lines = 4;
    Fill fill = [axis = axis](ElementType type, int64_t index) {
      int64_t position = axis == 1 ? index % length : index / lines;
      return Number(position == length - 1   ? 1
                    : position == length - 2 ? 1 << 24
                                             : 0)
          .encode(type);
    };
    Data above{F32, {lines}, repeat({(1 << 24) + 2})};
    table.push_back(
        {.name = concat("fusion/siblings/axis", axis, '-',
                        stringifySchedule(schedule)),
         .program = substitute(kSiblings, {{"axis", concat(axis)}}),
         .inputs = {{F32,
                     axis == 1 ? Shape{lines, length} : Shape{length, lines},
                     fill}},
         .stated = {above,
                    {F32, {lines}, repeat({1 << 24})},
                    above,
                    {I32, {lines}, repeat({length - 2})}},
         .schedule = schedule});
  }
}
