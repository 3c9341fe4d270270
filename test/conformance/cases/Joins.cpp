//===- Joins.cpp - Concatenations, and constants in memory ----------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

/// The parts are an argument, some work, and the same argument again. The whole
/// is both returned and read.
static const char *const kJoined = R"(
func.func @main(%x: tensor<?x?x$t>, %y: tensor<?x?x$t>) -> (tensor<?x?x$t>, tensor<?x$t>) {
  %z = $op %y, %y : tensor<?x?x$t>
  %all = tensor.concat dim($axis) %x, %z, %x : (tensor<?x?x$t>, tensor<?x?x$t>, tensor<?x?x$t>) -> tensor<?x?x$t>
  %r = tile.reduce max %all axis [1] : tensor<?x?x$t> -> tensor<?x$t>
  return %all, %r : tensor<?x?x$t>, tensor<?x$t>
})";

/// One pass gives two parts, and a join is a part of another.
static const char *const kStacked = R"(
func.func @main(%x: tensor<37x50xf32>) -> (tensor<37x3xf32>, tensor<f32>) {
  %min = tile.reduce min %x axis [1] keepdims : tensor<37x50xf32> -> tensor<37x1xf32>
  %max = tile.reduce max %x axis [1] keepdims : tensor<37x50xf32> -> tensor<37x1xf32>
  %sum = tile.reduce sum %x axis [1] keepdims exact : tensor<37x50xf32> -> tensor<37x1xf32>
  %two = tensor.concat dim(1) %min, %max : (tensor<37x1xf32>, tensor<37x1xf32>) -> tensor<37x2xf32>
  %all = tensor.concat dim(1) %two, %sum : (tensor<37x2xf32>, tensor<37x1xf32>) -> tensor<37x3xf32>
  %more = tensor.concat dim(1) %max, %x : (tensor<37x1xf32>, tensor<37x50xf32>) -> tensor<37x51xf32>
  %total = tile.reduce sum %more exact : tensor<37x51xf32> -> tensor<f32>
  return %all, %total : tensor<37x3xf32>, tensor<f32>
})";

static const char *const kWeightedJoin = R"(
func.func @main(%x: tensor<?x$nx$t>) -> (tensor<?x$t>, tensor<1x$nx$t>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x$nx$t>
  %w = arith.constant dense<[[$values]]> : tensor<1x$nx$t>
  %all = tile.broadcast %w sizes [%rows] : tensor<1x$nx$t> -> tensor<?x$nx$t>
  %y = $op %x, %all : tensor<?x$nx$t>
  %r = tile.reduce max %y axis [1] : tensor<?x$nx$t> -> tensor<?x$t>
  return %r, %w : tensor<?x$t>, tensor<1x$nx$t>
})";

static const char *getOp(ElementType type) {
  return isFloat(type) ? "arith.addf" : "arith.addi";
}

static void addConcatenations(Table &table, ElementType type) {
  for (size_t axis : {0, 1}) {
    std::string program = substitute(kJoined, {{"t", concat(toString(type))},
                                               {"op", getOp(type)},
                                               {"axis", concat(axis)}});
    auto add = [&](const std::string &label, int64_t a, int64_t b,
                   int64_t across) -> Case & {
      Shape x(2, across), y(2, across);
      x[axis] = a;
      y[axis] = b;
      return table.emplace_back(Case{concat("joins/", toString(type), "-axis",
                                            axis, '/', label, a, '+', b),
                                     program,
                                     {{type, x, randomIntegers(-50, 50, 1)},
                                      {type, y, randomIntegers(-50, 50, 2)}}});
    };
    for (auto [a, b] : {std::pair(1, 1), {0, 5}, {3, 0}, {16, 32}, {67, 3}})
      add("", a, b, 33);
    add("reversed-", 5, 7, 16).resultView = {.offset = 1, .reversed = 0};
    if (type != F32)
      continue;
    add("pieces-", 301, 70, 90).tuning = "piece_bytes = 16384";
    add("unfused-", 5, 7, 16).fuses = false;
    Case &wrong = add("mismatch-", 2, 2, 3);
    ++wrong.inputs[1].shape[1 - axis];
    wrong.error = "one shape|differ only";
  }
}

static Case makeWeighted(ElementType type, int64_t length) {
  std::vector<std::string> values;
  values.reserve(length);
  for (int64_t i = 0; i < length; ++i)
    values.push_back(concat(getRandom(3, i) % (type == I1 ? 2 : 100),
                            isFloat(type) ? ".0" : ""));
  return {concat("joins/constant/", toString(type), 'x', length),
          substitute(kWeightedJoin, {{"t", concat(toString(type))},
                                     {"n", concat(length)},
                                     {"op", getOp(type)},
                                     {"values", runtime::join(values, ", ")}}),
          {{type, {9, length}, randomIntegers(-20, 20)}}};
}

void conformance::addJoinCases(Table &table) {
  for (ElementType type : {I8, F16, F32})
    addConcatenations(table, type);
  table.push_back(
      {"joins/stacked", kStacked, {{F32, {37, 50}, randomReals(-1, 1)}}});
  for (ElementType type : {I1, I8, BF16, I64})
    table.push_back(makeWeighted(type, 7));
  table.push_back(makeWeighted(F32, 768));
  table.emplace_back(makeWeighted(F32, 5003)).tuning = "piece_bytes = 16384";
  table.emplace_back(makeWeighted(F32, 5)).description = Description::Portable;
}
