//===- Prints.cpp - What kernels print ------------------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kShow = R"(
tile.kernel @main() {
  %line = tile.iota : tensor<8xi32>
  %t = tile.reshape %line : tensor<8xi32> -> tensor<2x4xi32>
  tile.print "input:", %t : tensor<2x4xi32>
  %s = tile.reduce sum %t axis [1] keepdims : tensor<2x4xi32> -> tensor<2x1xi32>
  tile.print "reduced:", %s : tensor<2x1xi32>
  tile.return
})";

static const char *const kPrintedShapes = R"(
tile.kernel @main(%scale: f32, %at: index, %x: memref<?xvector<2xi32>>) {
  %c0 = arith.constant 0 : index
  tile.print "scalar", %scale : f32
  tile.print "", %at : index
  %line = tile.iota : tensor<3xindex>
  tile.print "indices", %line : tensor<3xindex>
  %words = arith.index_cast %line : tensor<3xindex> to tensor<3xi32>
  %total = tile.reduce sum %words : tensor<3xi32> -> tensor<i32>
  tile.print "rank 0", %total : tensor<i32>
  %none = tile.iota : tensor<0x3xi32>
  tile.print "empty", %none : tensor<0x3xi32>
  %rows = tile.iota : tensor<2x0xi32>
  tile.print "no columns", %rows : tensor<2x0xi32>
  %t = tile.load %x[%c0] : memref<?xvector<2xi32>> -> tensor<2xvector<2xi32>>
  tile.print "vectors", %t : tensor<2xvector<2xi32>>
  %s = tile.reduce sum %t keepdims : tensor<2xvector<2xi32>> -> tensor<1xvector<2xi32>>
  tile.store %s, %x[%c0] : tensor<1xvector<2xi32>>, memref<?xvector<2xi32>>
  %v = tensor.extract %s[%c0] : tensor<1xvector<2xi32>>
  tile.print "\"%s\" {} \\ \C3\A9", %v : vector<2xi32>
  tile.return
})";

static const char *const kPrintingGrid = R"(
tile.kernel @main(%x: memref<?xi32>) attributes {workgroup_size = 5 : i32} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %i = tile.block_id x
  %j = tile.block_id y
  %k = tile.block_id z
  %isFront = arith.cmpi eq, %k, %c0 : index
  scf.if %isFront {
    tile.print "row", %j : index
  }
  scf.for %trip = %c0 to %i step %c1 {
    %at = arith.addi %trip, %k : index
    %t = tile.load %x[%at] : memref<?xi32> -> tensor<2xi32>
    tile.print "pair", %t : tensor<2xi32>
  }
  tile.return
})";

/// The text of a kernel that prints each of its arguments.
static std::string printEach(const std::vector<Data> &inputs) {
  std::vector<std::string> parameters;
  std::string body;
  for (auto [i, input] : llvm::enumerate(inputs)) {
    std::string type = concat(input.shape[0], 'x', toString(input.type));
    parameters.push_back(concat("%x", i, ": memref<", type, ">"));
    body += substitute(R"(
  %t$i = tile.load %x$i[%c0] : memref<$type> -> tensor<$type>
  tile.print "$type", %t$i : tensor<$type>)",
                       {{"i", concat(i)}, {"type", type}});
  }
  return concat("tile.kernel @main(", runtime::join(parameters, ", "),
                ") {\n  %c0 = arith.constant 0 : index", body,
                "\n  tile.return\n}");
}

static Data getText(const std::string &text) {
  return {I8, {std::ssize(text)}, [text](ElementType, int64_t index) {
            return static_cast<unsigned char>(text[index]);
          }};
}

static void addTypes(Table &table) {
  auto add = [&](const char *name, const std::vector<Data> &inputs) {
    table.push_back({concat("prints/", name), printEach(inputs), inputs});
  };
  int64_t lowest = std::numeric_limits<int64_t>::min();
  add("integers", {{I1, {2}, repeat({1, 0})},
                   {I8, {2}, repeat({-128, 127})},
                   {I16, {2}, repeat({-2, 32767})},
                   {I64, {2}, repeat({lowest, int64_t{1} << 32})}});
  table.back().stated = {getText("2xi1 [1, 0]\n2xi8 [-128, 127]\n"
                                 "2xi16 [-2, 32767]\n"
                                 "2xi64 [-9223372036854775808, 4294967296]\n")};
  Fill specials = repeat({0.1, -0.0, -kInf, kNaN, 4096, 0x1p-24, 0.15625});
  add("floats",
      {{F16, {7}, specials}, {BF16, {7}, specials}, {F32, {7}, specials}});
  table.back().stated = {
      getText("7xf16 [0.1, -0, -inf, nan, 4096, 6e-08, 0.1562]\n"
              "7xbf16 [0.1, -0, -inf, nan, 4096, 5.96e-08, 0.156]\n"
              "7xf32 [0.1, -0, -inf, nan, 4096, 5.9604645e-08, 0.15625]\n")};
  add("random-floats", {{F16, {700}, randomBits()},
                        {BF16, {700}, randomBits(2)},
                        {F32, {700}, randomBits(3)}});
  add("f64", {{F64, {300}, randomBits()}});
}

void conformance::addPrintCases(Table &table) {
  table.push_back({.name = "prints/show",
                   .program = kShow,
                   .stated = {getText("input: [[0, 1, 2, 3], [4, 5, 6, 7]]\n"
                                      "reduced: [[6], [22]]\n")},
                   .launches = 3});
  table.push_back(
      {"prints/shapes",
       kPrintedShapes,
       {{F32, {}, repeat({0.5})},
        {I64, {}, repeat({-3})},
        {I32, {2, 2}, countFrom(1)}},
       {{I32, {2, 2}, repeat({4, 6, 3, 4})},
        getText("scalar 0.5\n-3\nindices [0, 1, 2]\nrank 0 3\nempty []\n"
                "no columns [[], []]\nvectors [[1, 2], [3, 4]]\n"
                "\"%s\" {} \\ \u00e9 [4, 6]\n")}});
  table.push_back({.name = "prints/grid/stated",
                   .program = kPrintingGrid,
                   .inputs = {{I32, {9}, countFrom(10)}},
                   .stated = {getText("row 0\nrow 0\npair [10, 11]\n"
                                      "row 1\nrow 1\npair [10, 11]\n"
                                      "pair [11, 12]\npair [11, 12]\n")},
                   .grid = {2, 2, 2}});
  table.push_back({.name = "prints/grid/many",
                   .program = kPrintingGrid,
                   .inputs = {{I32, {9}, randomBits()}},
                   .grid = {9, 5, 3},
                   .launches = 2});
  table.push_back({.name = "prints/grid/empty",
                   .program = kPrintingGrid,
                   .inputs = {{I32, {9}, randomBits()}},
                   .grid = {2, 0, 1}});
  addTypes(table);
}
