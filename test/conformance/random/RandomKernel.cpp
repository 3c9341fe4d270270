//===- RandomKernel.cpp - A random kernel's arguments, loads and stores ---===//

#include "RandomKernel.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;
using runtime::join;

/// With the three outputs, they stay within WebGPU's eight bindings.
static constexpr size_t kMostSources = 2;

RandomKernel::RandomKernel(uint64_t seed) : dice(seed) {
  int64_t any = 2 + dice.below(255);
  threads = dice.among({0, 0, 0, 1, 4, 32, 50, 64, 180, 256, any, any});
  if (dice.oneIn(16)) {
    threads = dice.among({257, 500, 1024});
    test.onlyOn = "cpu cuda";
  }
  // A driver's compile time grows with the elements that a thread has.
  mostElements = std::min<int64_t>(threads == 0 ? 512 : 24 + 4 * threads, 1024);
  hasF64 = dice.oneIn(6);
  test.name = concat("random/", seed);
  test.maySpill = true;
  for (int64_t &extent : test.grid)
    extent = dice.among({1, 1, 1, 2, 3});
}

ElementType RandomKernel::chooseElement() {
  if (hasF64 && dice.oneIn(3))
    return F64;
  return dice.among<ElementType>(
      {I1, I8, I16, I32, I32, I64, F16, BF16, F32, F32});
}

int64_t RandomKernel::chooseExtent(int64_t most) {
  int64_t any = 1 + dice.below(most);
  int64_t extent =
      dice.among({1, 2, 3, 4, 5, 7, 8, 16, 17, 32, 33, 64, any, any, any});
  return extent <= most ? extent : any;
}

Shape RandomKernel::choosePermutation(int64_t rank) {
  Shape order;
  for (int64_t axis = 0; axis < rank; ++axis)
    order.insert(order.begin() + dice.below(axis + 1), axis);
  return order;
}

Shape RandomKernel::chooseShape(int64_t rank) {
  Shape shape(rank, 1);
  for (int64_t axis : choosePermutation(rank))
    shape[axis] = chooseExtent(mostElements / countElements(shape));
  return shape;
}

std::string RandomKernel::addArgument(const std::string &type, Data data) {
  std::string name = concat("%arg", parameters.size());
  parameters.push_back(concat(name, ": ", type));
  test.inputs.push_back(std::move(data));
  return name;
}

RandomKernel::Memory RandomKernel::addMemory(ElementType element,
                                             const Shape &shape, Fill fill) {
  Shape declared = shape;
  for (int64_t &extent : declared)
    if (!dice.oneIn(3))
      extent = -1;
  std::string type = formatType("memref", declared, element);
  return {addArgument(type, {element, shape, std::move(fill)}), type, element,
          std::ssize(shape)};
}

void RandomKernel::addScalars() {
  block = out.makeIndex(0);
  std::string blocks = out.makeIndex(1);
  for (char dimension : {'z', 'y', 'x'}) {
    std::string size = out.define("tile.grid_size ", dimension);
    std::string id = out.define("tile.block_id ", dimension);
    std::string start =
        out.define("arith.muli ", block, ", ", size, " : index");
    block = out.define("arith.addi ", start, ", ", id, " : index");
    blocks = out.define("arith.muli ", blocks, ", ", size, " : index");
  }
  for (const std::string &index : {block, blocks})
    scope.words.push_back(
        out.define("arith.index_cast ", index, " : index to i32"));
  trips =
      addArgument("index", {I64, {}, repeat({dice.among({0, 1, 2, 3, 3})})});

  Tile scalar = {"", chooseElement(), {}};
  std::string argument = addArgument(
      concat(toString(scalar.element)),
      {scalar.element, {}, randomIntegers(-kSmall, kSmall, dice.getBits())});
  scope.tiles.push_back(
      out.defineTile(scalar, "tensor.splat ", argument, " : "));
  scope.words.push_back(extract(scope.tiles.back()));
}

Tile RandomKernel::load(const Memory &memory, const Shape &shape,
                        const std::vector<std::string> &offsets) {
  std::string padding;
  if (!dice.oneIn(3))
    padding = " padding " +
              out.define("arith.constant ",
                         formatLiteral(memory.element, dice.below(41) - 20),
                         " : ", toString(memory.element));
  return out.defineTile({"", memory.element, shape}, "tile.load ", memory.name,
                        '[', join(offsets, ", "), ']', padding, " : ",
                        memory.type, " -> ");
}

Tile RandomKernel::loadInput() {
  Memory source;
  Shape shape;
  if (sources.size() < kMostSources) {
    ElementType element = chooseElement();
    shape = chooseShape(1 + dice.below(4));
    Shape whole = shape;
    for (int64_t &extent : whole)
      extent += dice.among({extent > 2 ? -1 : 1, 0, 2, 3});
    uint64_t seed = dice.getBits();
    source = sources.emplace_back(
        addMemory(element, whole,
                  isFloat(element) ? randomIntegers(-kSmall, kSmall, seed)
                                   : randomBits(seed)));
  } else {
    source = pick(sources);
    shape = chooseShape(source.rank);
  }
  std::vector<std::string> offsets;
  for (int64_t extent : shape)
    offsets.push_back(dice.oneIn(3)
                          ? out.wrapIndex(pick(scope.words), 3)
                          : out.makeIndex(dice.among({0, 0, 1, -extent / 3})));
  return load(source, shape, offsets);
}

Tile RandomKernel::store(const Tile &tile, bool reloads) {
  Tile value = tile.shape.empty() ? out.reshape(tile, {1}) : tile;
  Shape whole = value.shape;
  whole[0] *= test.grid[0] * test.grid[1] * test.grid[2];
  std::vector<std::string> offsets;
  for (int64_t &extent : whole) {
    // A short axis stays in bounds, or little of the tile would be seen.
    bool isLong = extent > 3;
    offsets.push_back(out.makeIndex(isLong ? dice.below(3) - 1 : 0));
    extent += dice.among({isLong ? -1 : 0, 0, 1});
  }
  std::string height = out.makeIndex(value.shape[0]);
  std::string row = out.define("arith.muli ", block, ", ", height, " : index");
  offsets[0] = out.define("arith.addi ", row, ", ", offsets[0], " : index");
  Memory memory = addMemory(value.element, whole, repeat({-77}));
  out.addLine(concat("tile.store ", value.name, ", ", memory.name, '[',
                     join(offsets, ", "), "] : ", value.getType(), ", ",
                     memory.type));
  if (!reloads)
    return tile;

  // Other threads stored these elements, but no other workgroup did.
  for (std::string &offset : llvm::drop_begin(offsets))
    offset = out.makeIndex(dice.below(3) - 1);
  Tile loaded = load(memory, value.shape, offsets);
  loaded.bound = std::max(kSmall, value.bound);
  return loaded;
}

/// The only floats that aren't whole numbers, which nothing else gets to use.
void RandomKernel::addExactSum() {
  ElementType element =
      hasF64 ? F64 : dice.among<ElementType>({F16, BF16, F32, F32});
  Shape shape = chooseShape(1 + dice.below(3));
  // A half's exponents reach from the subnormals to where a sum may overflow.
  int64_t reach = element == F16 ? 15 : 60;
  Fill spread = [reach, seed = dice.getBits()](ElementType type,
                                               int64_t index) {
    auto bits = static_cast<int64_t>(getRandom(seed, index));
    auto exponent = static_cast<int>((bits & 0x3ff) % (2 * reach) - reach);
    return Number(std::ldexp(static_cast<double>(bits), exponent - 63))
        .encode(type);
  };
  Memory memory = addMemory(element, shape, spread);
  Tile terms = load(memory, shape, std::vector(shape.size(), out.makeIndex(0)));
  Axes axes = chooseAxes(terms.getRank());
  auto rounding = static_cast<Rounding>(dice.below(4));
  store(reduceBy(Kind::Sum, terms, axes, element,
                 concat(" exact rounding ", stringifyRounding(rounding))),
        /*reloads=*/false);
}

Case RandomKernel::make(uint64_t seed) {
  RandomKernel kernel(seed);
  Dice &dice = kernel.dice;
  kernel.addScalars();
  Tile tile = kernel.loadInput();
  int outputs = 3;
  if (dice.oneIn(8)) {
    // Its input takes the place of the second source.
    kernel.sources.push_back(kernel.sources[0]);
    kernel.addExactSum();
    --outputs;
  }
  while (outputs-- > 0) {
    tile = kernel.addSteps(tile, 1 + dice.below(3));
    tile = kernel.store(tile, /*reloads=*/outputs > 0 && dice.oneIn(4));
  }

  std::string attributes;
  if (kernel.threads != 0)
    attributes = concat("\n    attributes {workgroup_size = ", kernel.threads,
                        " : i32}");
  kernel.test.program =
      concat("// The grid is ", join(kernel.test.grid, "x"),
             ".\ntile.kernel @main(", join(kernel.parameters, ", "), ')',
             attributes, " {\n", kernel.out.getText(), "  tile.return\n}");
  return std::move(kernel.test);
}
