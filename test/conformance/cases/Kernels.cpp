//===- Kernels.cpp - Hand-written kernels ---------------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static const char *const kLine = R"(
tile.kernel @main(%x: memref<?x$from>, %out: memref<$to>)
    attributes {workgroup_size = $threads : i32} {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0] : memref<?x$from> -> tensor<$lengthx$from>
  %r = tile.reduce $kind %t : tensor<$lengthx$from> -> tensor<$to>
  tile.store %r, %out[] : tensor<$to>, memref<$to>
  tile.return
})";

static const char *const kRowsAndColumns = R"(
tile.kernel @main(%x: memref<?x?xf32>, %rows: memref<?xf32>, %columns: memref<?xf32>)
    attributes {workgroup_size = $threads : i32} {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?xf32> -> tensor<$heightx$widthxf32>
  %r = tile.reduce $kind %t axis [1] : tensor<$heightx$widthxf32> -> tensor<$heightxf32>
  tile.store %r, %rows[%c0] : tensor<$heightxf32>, memref<?xf32>
  %c = tile.reduce $kind %t axis [0] : tensor<$heightx$widthxf32> -> tensor<$widthxf32>
  tile.store %c, %columns[%c0] : tensor<$widthxf32>, memref<?xf32>
  tile.return
})";

static const char *const kTwoSteps = R"(
tile.kernel @main(%x: memref<?x?xf32>, %out: memref<f32>)
    attributes {workgroup_size = $threads : i32} {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?xf32> -> tensor<$sidex$sidexf32>
  %rows = tile.reduce $kind %t axis [1] : tensor<$sidex$sidexf32> -> tensor<$sidexf32>
  %all = tile.reduce $kind %rows axis [0] : tensor<$sidexf32> -> tensor<f32>
  tile.store %all, %out[] : tensor<f32>, memref<f32>
  tile.return
})";

static const char *const kTwoSums = R"(
tile.kernel @main(%x: memref<?xf32>, %y: memref<?xf32>, %a: memref<f32>, %b: memref<f32>)
    attributes {workgroup_size = 128 : i32} {
  %c0 = arith.constant 0 : index
  %s = tile.load %x[%c0] : memref<?xf32> -> tensor<1024xf32>
  %t = tile.load %y[%c0] : memref<?xf32> -> tensor<1024xf32>
  %first = tile.reduce sum %s : tensor<1024xf32> -> tensor<f32>
  %second = tile.reduce sum %t : tensor<1024xf32> -> tensor<f32>
  tile.store %first, %a[] : tensor<f32>, memref<f32>
  tile.store %second, %b[] : tensor<f32>, memref<f32>
  tile.return
})";

static const char *const kInPlace = R"(
tile.kernel @main(%x: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?xf32> -> tensor<1x32xf32>
  %s = tile.reduce sum %t axis [1] keepdims : tensor<1x32xf32> -> tensor<1x1xf32>
  tile.store %s, %x[%c0, %c0] : tensor<1x1xf32>, memref<?x?xf32>
  tile.return
})";

/// The second take finds its source staged, and the third doesn't.
static const char *const kTake = R"(
tile.kernel @main(%x: memref<?x$type>, %at: memref<?xi32>, %out: memref<3x45x$type>)
    attributes {workgroup_size = 32 : i32} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %runs = tile.iota : tensor<50xindex>
  %t = tile.gather %x[%runs] : memref<?x$type>, tensor<50xindex> -> tensor<50x$runx$type>
  %words = tile.load %at[%c0] : memref<?xi32> -> tensor<45xi32>
  %loaded = arith.index_cast %words : tensor<45xi32> to tensor<45xindex>
  %i = tile.reshape %loaded : tensor<45xindex> -> tensor<1x45xindex>
  %j = tile.iota : tensor<1x45xindex>
  %a = tile.take %t[%i] : tensor<50x$runx$type>, tensor<1x45xindex> -> tensor<1x45x$type>
  %b = tile.take %t[%j] : tensor<50x$runx$type>, tensor<1x45xindex> -> tensor<1x45x$type>
  %c = tile.take %a[%j] : tensor<1x45x$type>, tensor<1x45xindex> -> tensor<1x45x$type>
  tile.store %a, %out[%c0, %c0] : tensor<1x45x$type>, memref<3x45x$type>
  tile.store %b, %out[%c1, %c0] : tensor<1x45x$type>, memref<3x45x$type>
  tile.store %c, %out[%c2, %c0] : tensor<1x45x$type>, memref<3x45x$type>
  tile.return
})";

/// Four rows to a workgroup, for any length.
static const char *const kRowMax = R"(
tile.kernel @main(%x: memref<?x?xf32>, %out: memref<?xf32>) $attributes {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c256 = arith.constant 256 : index
  %lowest = arith.constant 0xFF800000 : f32
  %start = arith.constant dense<0xFF800000> : tensor<4x256xf32>
  %block = tile.block_id x
  %row = arith.muli %block, %c4 : index
  %length = memref.dim %x, %c1 : memref<?x?xf32>
  %lanes = scf.for %column = %c0 to %length step %c256
      iter_args(%seen = %start) -> tensor<4x256xf32> {
    %t = tile.load %x[%row, %column] padding %lowest
        : memref<?x?xf32> -> tensor<4x256xf32>
    %next = arith.maximumf %seen, %t : tensor<4x256xf32>
    scf.yield %next : tensor<4x256xf32>
  }
  %m = tile.reduce max %lanes axis [1] : tensor<4x256xf32> -> tensor<4xf32>
  tile.store %m, %out[%row] : tensor<4xf32>, memref<?xf32>
  tile.return
})";

/// Each workgroup of a grid sums a row, times a scalar.
static const char *const kGrid = R"(
tile.kernel @main(%x: memref<?x?x?x?xi32>, %scale: i32, %out: memref<?x?x?x?xi32>)
    attributes {workgroup_size = 4 : i32} {
  %c0 = arith.constant 0 : index
  %i = tile.block_id z
  %j = tile.block_id y
  %k = tile.block_id x
  %t = tile.load %x[%i, %j, %k, %c0] : memref<?x?x?x?xi32> -> tensor<1x1x1x4xi32>
  %scales = tensor.splat %scale : tensor<1x1x1x4xi32>
  %scaled = arith.muli %t, %scales : tensor<1x1x1x4xi32>
  %s = tile.reduce sum %scaled axis [3] keepdims
      : tensor<1x1x1x4xi32> -> tensor<1x1x1x1xi32>
  tile.store %s, %out[%i, %j, %k, %c0] : tensor<1x1x1x1xi32>, memref<?x?x?x?xi32>
  tile.return
})";

/// A load sees what other threads stored, and pads before the start too.
static const char *const kReload = R"(
tile.kernel @main(%staging: memref<?xi32>, %out: memref<i32>)
    attributes {workgroup_size = 50 : i32} {
  %c0 = arith.constant 0 : index
  %before = arith.constant -3 : index
  %thousand = arith.constant 1000 : i32
  %line = tile.iota : tensor<100xi32>
  tile.store %line, %staging[%c0] : tensor<100xi32>, memref<?xi32>
  %t = tile.load %staging[%before] padding %thousand : memref<?xi32> -> tensor<100xi32>
  %s = tile.reduce sum %t : tensor<100xi32> -> tensor<i32>
  tile.store %s, %out[] : tensor<i32>, memref<i32>
  tile.return
})";

/// A reduction's result goes back to every element of its row.
static const char *const kCentre = R"(
tile.kernel @main(%x: memref<?x?xi32>, %out: memref<?x?xi32>)
    attributes {workgroup_size = 48 : i32} {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?xi32> -> tensor<5x37xi32>
  %min = tile.reduce min %t axis [1] keepdims : tensor<5x37xi32> -> tensor<5x1xi32>
  %mins = tile.broadcast %min : tensor<5x1xi32> -> tensor<5x37xi32>
  %above = arith.subi %t, %mins : tensor<5x37xi32>
  tile.store %above, %out[%c0, %c0] : tensor<5x37xi32>, memref<?x?xi32>
  tile.return
})";

/// Its loads and stores go in runs if the memrefs and `%shift` are aligned.
static const char *const kWindow = R"(
tile.kernel @main(%x: memref<?x?x$type>, %weights: memref<?xi32>, %shift: index,
                  %out: memref<?x?xi32>, %sums: memref<?xi32>) $attributes {
  %height = arith.constant $height : index
  %width = arith.constant $width : index
  %seven = arith.constant 7 : $type
  %i = tile.block_id y
  %j = tile.block_id x
  %row = arith.muli %i, %height : index
  %first = arith.muli %j, %width : index
  %column = arith.addi %first, %shift : index
  %t = tile.load %x[%row, %column] padding %seven
      : memref<?x?x$type> -> tensor<$heightx$widthx$type>
  %wide = arith.extsi %t : tensor<$heightx$widthx$type> to tensor<$heightx$widthxi32>
  %w = tile.load %weights[%first] : memref<?xi32> -> tensor<$widthxi32>
  %line = tile.reshape %w : tensor<$widthxi32> -> tensor<1x$widthxi32>
  %ws = tile.broadcast %line : tensor<1x$widthxi32> -> tensor<$heightx$widthxi32>
  %places = tile.iota : tensor<$heightx$widthxi32>
  %scaled = arith.muli %wide, %ws : tensor<$heightx$widthxi32>
  %y = arith.addi %scaled, %places : tensor<$heightx$widthxi32>
  tile.store %y, %out[%row, %first] : tensor<$heightx$widthxi32>, memref<?x?xi32>
  %s = tile.reduce sum %y axis [1] : tensor<$heightx$widthxi32> -> tensor<$heightxi32>
  tile.atomic_add %s, %sums[%row] : tensor<$heightxi32>, memref<?xi32>
  tile.return
})";

/// Tiles that no vector holds, through each kind of control flow. The loop's
/// values change places, and one is read across its rows.
static const char *const kControlFlow = R"(
tile.kernel @main(%x: memref<?x?xi32>, %n: i32, %out: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %t = tile.load %x[%c0, %c0] padding %one : memref<?x?xi32> -> tensor<19x35xi32>
  %flat = tile.iota : tensor<19x35xi32>
  %r:2 = scf.for %i = %zero to %n step %one iter_args(%a = %t, %b = %flat)
      -> (tensor<19x35xi32>, tensor<19x35xi32>) : i32 {
    %top = tile.reduce max %a axis [0] keepdims : tensor<19x35xi32> -> tensor<1x35xi32>
    %tops = tile.broadcast %top : tensor<1x35xi32> -> tensor<19x35xi32>
    %next = arith.xori %b, %tops : tensor<19x35xi32>
    scf.yield %next, %a : tensor<19x35xi32>, tensor<19x35xi32>
  }
  %w:2 = scf.while (%a = %r#0, %i = %zero) : (tensor<19x35xi32>, i32) -> (i32, tensor<35x19xi32>) {
    %more = arith.cmpi slt, %i, %n : i32
    %turned = tile.reshape %a : tensor<19x35xi32> -> tensor<35x19xi32>
    scf.condition(%more) %i, %turned : i32, tensor<35x19xi32>
  } do {
  ^bb0(%i: i32, %a: tensor<35x19xi32>):
    %columns = tile.iota axis 1 : tensor<35x19xi32>
    %odd = arith.trunci %i : i32 to i1
    %b = scf.if %odd -> tensor<35x19xi32> {
      %sum = arith.addi %a, %columns : tensor<35x19xi32>
      scf.yield %sum : tensor<35x19xi32>
    } else {
      %square = arith.muli %a, %a : tensor<35x19xi32>
      scf.yield %square : tensor<35x19xi32>
    }
    %back = tile.reshape %b : tensor<35x19xi32> -> tensor<19x35xi32>
    %next = arith.addi %i, %one : i32
    scf.yield %back, %next : tensor<19x35xi32>, i32
  }
  %last = tile.reshape %w#1 : tensor<35x19xi32> -> tensor<19x35xi32>
  %both = arith.subi %last, %r#1 : tensor<19x35xi32>
  tile.store %both, %out[%c0, %c0] : tensor<19x35xi32>, memref<?x?xi32>
  tile.return
})";

/// Each loop is the first control flow in another's condition.
static const char *const kLoopsInConditions = R"(
tile.kernel @main(%n: i32, %out: memref<i32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %limit = arith.constant 100 : i32
  %total = scf.while (%a = %one) : (i32) -> i32 {
    %grown:2 = scf.while (%b = %a, %i = %zero) : (i32, i32) -> (i32, i32) {
      %c = scf.for %j = %zero to %n step %one iter_args(%d = %b) -> i32 : i32 {
        %e = arith.addi %d, %j : i32
        scf.yield %e : i32
      }
      %again = arith.cmpi slt, %i, %n : i32
      scf.condition(%again) %c, %i : i32, i32
    } do {
    ^bb0(%b: i32, %i: i32):
      %next = arith.addi %i, %one : i32
      scf.yield %b, %next : i32, i32
    }
    %more = arith.cmpi slt, %grown#0, %limit : i32
    scf.condition(%more) %grown#0 : i32
  } do {
  ^bb0(%a: i32):
    %twice = arith.addi %a, %a : i32
    scf.yield %twice : i32
  }
  %t = tensor.splat %total : tensor<i32>
  tile.store %t, %out[] : tensor<i32>, memref<i32>
  tile.return
})";

static Data getDirty(Shape shape, ElementType type = F32) {
  return {type, std::move(shape), repeat({-77})};
}

static Case makeLine(const std::string &group, const Reduction &op,
                     int64_t length, int64_t threads) {
  Case test = op.on(concat(group, '/', threads, "-threads"), {length});
  test.program =
      substitute(kLine, {{"kind", stringifyKind(op.kind).str()},
                         {"from", concat(toString(op.type))},
                         {"to", concat(toString(op.getResultType()))},
                         {"length", concat(length)},
                         {"threads", concat(threads)}});
  test.inputs.push_back(getDirty({}, op.getResultType()));
  return test;
}

static Case makeRowsAndColumns(const std::string &group, const char *kind,
                               const Shape &shape, int64_t threads, Fill fill) {
  return {concat(group, '/', threads, "-threads/", formatShape(shape)),
          substitute(kRowsAndColumns, {{"kind", kind},
                                       {"height", concat(shape[0])},
                                       {"width", concat(shape[1])},
                                       {"threads", concat(threads)}}),
          {{F32, shape, std::move(fill)},
           getDirty({shape[0]}),
           getDirty({shape[1]})}};
}

/// The known faults that depend on the workgroup.
static void addFaults(Table &table) {
  Fill ones = repeat({1});
  auto addSum = [&](const char *fault, int64_t length, int64_t threads,
                    Fill fill, int total) {
    table.push_back(makeLine(concat("faults/kernel-", fault), {Kind::Sum, F32},
                             length, threads));
    table.back().inputs[0].fill = std::move(fill);
    table.back().stated = {{F32, {}, repeat({total})}};
  };
  addSum("partial-subgroup", 2880, 180, ones, 2880);
  addSum("butterfly", 48, 48, countFrom(1), 1176);
  addSum("many-subgroups", 1024, 256, ones, 1024);

  Fill falling = repeat({-1, -2, -3, -4, -5, -6, -7, -8, -9, -10, -11});
  table.push_back(makeRowsAndColumns("faults/kernel-idle-lanes", "max",
                                     {1024, 11}, 128, falling));
  table.back().stated = {{F32, {1024}, repeat({-1})}, {F32, {11}, falling}};
  table.back().maySpill = true;

  auto addTwoSteps = [&](const char *fault, const char *kind, int64_t side,
                         double element, int result) {
    table.push_back({concat("faults/kernel-", fault),
                     substitute(kTwoSteps, {{"kind", kind},
                                            {"side", concat(side)},
                                            {"threads", "256"}}),
                     {{F32, {side, side}, repeat({element})}, getDirty({})},
                     {{F32, {}, repeat({result})}}});
  };
  addTwoSteps("small-tile", "min", 3, 1, 1);
  addTwoSteps("replicas", "sum", 128, 1.0 / 128, 128);

  table.push_back({"faults/kernel-scratch-race",
                   kTwoSums,
                   {{F32, {1024}, ones},
                    {F32, {1024}, repeat({2})},
                    getDirty({}),
                    getDirty({})},
                   {{F32, {}, repeat({1024})}, {F32, {}, repeat({2048})}}});
  Fill totalFirst = [](ElementType type, int64_t index) {
    return Number(index == 0 ? 32 : 1).encode(type);
  };
  table.push_back({"faults/kernel-aliasing",
                   kInPlace,
                   {{F32, {1, 32}, ones}},
                   {{F32, {1, 32}, totalFirst}}});
}

static void addWorkgroupSizes(Table &table) {
  for (int64_t threads : {1, 4, 48, 50, 180}) {
    table.push_back(makeLine("kernels", {Kind::Sum, I16, I32}, 203, threads));
    table.back().maySpill = threads == 1;
    table.push_back(makeLine("kernels", {Kind::ArgMax, F32}, 101, threads));
    table.push_back(makeRowsAndColumns("kernels/rows-and-columns", "sum",
                                       {7, 19}, threads,
                                       randomIntegers(1, 99)));
  }
  table.push_back(makeLine("kernels", {Kind::Min, F16}, 77, 64));
  table.push_back(makeLine("kernels", {Kind::Prod, I64}, 77, 64));
  table.push_back(makeRowsAndColumns("kernels/rows-and-columns", "sum", {2, 3},
                                     4, repeat({1, 2, 3, 10, 20, 30})));
  table.back().stated = {{F32, {2}, repeat({6, 60})},
                         {F32, {3}, repeat({11, 22, 33})}};
}

static void addMemoryAccess(Table &table) {
  Reduction rowMax = {Kind::Max, F32, {}, Shape{1}};
  for (auto [name, attributes] :
       {std::pair("row-max", ""),
        // Each thread masks 64 elements a trip, which must not be 64 branches.
        {"row-max-16-threads", "attributes {workgroup_size = 16 : i32}"},
        {"row-max-32-bit", "attributes {index_bits = 32 : i32}"}})
    for (const Shape &shape :
         std::vector<Shape>{{3, 0}, {1, 1}, {10, 256}, {7, 1027}}) {
      Case test = rowMax.on("kernels", shape);
      test.name = concat("kernels/", name, '/', formatShape(shape));
      test.program = substitute(kRowMax, {{"attributes", attributes}});
      test.inputs.push_back(getDirty({shape[0]}));
      test.grid[0] = llvm::divideCeil(shape[0], 4);
      test.maySpill = llvm::StringRef(attributes).contains("workgroup_size");
      table.push_back(std::move(test));
    }

  Fill rowTotals = [](ElementType type, int64_t row) {
    return Number(-2 * (16 * row + 6)).encode(type);
  };
  table.push_back({.name = "kernels/grid",
                   .program = kGrid,
                   .inputs = {{I32, {2, 3, 5, 4}, countFrom(0)},
                              {I32, {}, repeat({-2})},
                              getDirty({2, 3, 5, 1}, I32)},
                   .stated = {{I32, {2, 3, 5, 1}, rowTotals}},
                   .grid = {5, 3, 2}});
  // Ten of the stores are dropped, and the load pads three and then seven.
  table.push_back(
      {"kernels/reload",
       kReload,
       {getDirty({90}, I32), getDirty({}, I32)},
       {{I32, {90}, countFrom(0)}, {I32, {}, repeat({10000 + 89 * 45})}}});
  table.push_back({"kernels/centre",
                   kCentre,
                   {{I32, {5, 37}, randomBits()}, getDirty({5, 37}, I32)}});
}

/// Runs that make whole words, and runs that don't.
static void addTakes(Table &table) {
  for (auto [type, run] :
       {std::pair(I1, 4), {I8, 3}, {I8, 16}, {F16, 6}, {I32, 3}, {I64, 2}})
    table.push_back(
        {concat("kernels/take/", toString(type), 'x', run),
         substitute(kTake,
                    {{"type", concat(toString(type))}, {"run", concat(run)}}),
         {{type, {int64_t{50} * run}, randomIntegers(0, type == I1 ? 1 : 99)},
          {I32, {45}, randomIntegers(0, 50 * run - 1)},
          getDirty({3, 45}, type)}});
}

/// Whole tiles and ragged ones, in each layout that is or isn't aligned.
static void addWindows(Table &table) {
  const std::tuple<ElementType, int64_t, int64_t, const char *> forms[] = {
      {I8, 4, 64, ""},
      {I16, 3, 40, "attributes {workgroup_size = 6 : i32}"},
      {I16, 8, 256, ""}};
  const std::tuple<int64_t, int64_t, View> layouts[] = {
      {0, 0, {}},          {16, 0, {.padding = 16}},
      {-16, 0, {}},        {3, 0, {}},
      {0, 1, {}},          {0, 0, {.offset = 1}},
      {0, 0, {.step = 2}}, {0, 0, {.reversed = 0}}};
  for (auto [type, height, width, attributes] : forms)
    for (auto [number, layout] : llvm::enumerate(layouts)) {
      auto [shift, excess, view] = layout;
      Shape shape = {2 * height + 1, 2 * width + 16 + excess};
      table.push_back(
          {.name = concat("kernels/windows/", height, 'x', width, '/', number),
           .program = substitute(kWindow, {{"type", concat(toString(type))},
                                           {"height", concat(height)},
                                           {"width", concat(width)},
                                           {"attributes", attributes}}),
           .inputs = {{type, shape, randomBits(), view},
                      {I32, {shape[1]}, randomIntegers(-9, 9)},
                      {I64, {}, repeat({shift})},
                      getDirty(shape, I32),
                      getDirty({shape[0]}, I32)},
           .grid = {3, 3, 1},
           .maySpill = true});
    }
}

void conformance::addKernelCases(Table &table) {
  addWindows(table);
  addTakes(table);
  addFaults(table);
  addWorkgroupSizes(table);
  addMemoryAccess(table);
  for (int trips : {0, 3})
    table.push_back({concat("kernels/control-flow/", trips, "-trips"),
                     kControlFlow,
                     {{I32, {18, 40}, randomBits()},
                      {I32, {}, repeat({trips})},
                      getDirty({20, 33}, I32)}});
  // With 3, each round adds 12 and then doubles: 13, 38, 88, 188.
  for (auto [trips, total] : {std::pair(0, 128), std::pair(3, 188)})
    table.push_back(
        {.name = concat("kernels/loops-in-conditions/", trips, "-trips"),
         .program = kLoopsInConditions,
         .inputs = {{I32, {}, repeat({trips})}, getDirty({}, I32)},
         .stated = {{I32, {}, repeat({total})}}});
}
