//===- RandomChain.cpp - Random differentiable programs -------------------===//

#include "random/RandomChain.h"

using namespace tile;
using namespace tile::conformance;
using runtime::join;

namespace {

struct Axis {
  int64_t extent;
  bool isDynamic = false;
  bool operator==(const Axis &) const = default;
};
using Axes = std::vector<Axis>;

struct Named {
  std::string name;
  Axes axes;
};

std::string formatType(const Axes &axes, const char *container = "tensor") {
  std::string text = concat(container, '<');
  for (Axis axis : axes)
    text += axis.isDynamic ? "?x" : concat(axis.extent, 'x');
  return text + "$t>";
}

Shape getShape(const Axes &axes) {
  Shape shape;
  for (Axis axis : axes)
    shape.push_back(axis.extent);
  return shape;
}

class Chain {
public:
  Chain(uint64_t seed, bool isKernel) : seed(seed), isKernel(isKernel) {}
  Differentiable build();

private:
  int64_t below(size_t limit) { return getRandom(seed, draws++) % limit; }
  const char *choose(std::initializer_list<const char *> words) {
    return words.begin()[below(words.size())];
  }
  Axis makeAxis() { return {2 + below(2), !isKernel && below(2) == 0}; }
  std::string makeName() { return concat("%v", names++); }
  Named define(const Axes &axes, const std::string &op);
  Named convert(const Named &x, const Axes &axes, const std::string &op);
  /// Any value in scope that has the shape of `x`.
  Named getPartner(const Named &x);

  Named addElementwise(const Named &x);
  Named addReduction(const Named &x);
  Named addAxis(const Named &x);
  Named addRearrangement(const Named &x);
  Named addControlFlow(const Named &x, int depth);
  Named addSameShape(const Named &x, int depth);

  uint64_t seed, draws = 0, names = 0;
  bool isKernel;
  std::string body;
  std::vector<Named> scope;
};

} // namespace

Named Chain::define(const Axes &axes, const std::string &op) {
  scope.push_back({makeName(), axes});
  body += concat(scope.back().name, " = ", op, formatType(axes), '\n');
  return scope.back();
}

Named Chain::convert(const Named &x, const Axes &axes, const std::string &op) {
  return define(axes, concat(op, " : ", formatType(x.axes), " -> "));
}

Named Chain::getPartner(const Named &x) {
  auto alike = llvm::filter_to_vector<8>(
      scope, [&](const Named &other) { return other.axes == x.axes; });
  return alike[below(alike.size())];
}

Named Chain::addElementwise(const Named &x) {
  std::string other = getPartner(x).name;
  const char *op = choose({"arith.addf", "arith.subf", "arith.mulf",
                           "arith.maximumf", "arith.minnumf"});
  Named both = define(x.axes, concat(op, ' ', x.name, ", ", other, " : "));
  // These keep the values small, and so the differences accurate.
  op = choose({"math.sin", "math.cos", "math.tanh", "math.atan"});
  return define(x.axes, concat(op, ' ', both.name, " : "));
}

Named Chain::addReduction(const Named &x) {
  bool keepdims = below(2) == 0;
  Axes kept;
  Shape reduced;
  for (auto [position, axis] : llvm::enumerate(x.axes)) {
    bool isReduced = below(2) == 0;
    if (isReduced)
      reduced.push_back(position);
    if (!isReduced || keepdims)
      kept.push_back(isReduced ? Axis{1} : axis);
  }
  return convert(x, kept,
                 concat("tile.reduce ", choose({"sum", "prod", "min", "max"}),
                        ' ', x.name, " axis [", join(reduced, ", "), ']',
                        keepdims ? " keepdims" : ""));
}

Named Chain::addAxis(const Named &x) {
  Axes axes = x.axes;
  auto added = axes.insert(axes.begin() + below(axes.size() + 1), {1});
  Named thin = convert(x, axes, "tile.reshape " + x.name);
  *added = makeAxis();
  std::string sizes =
      added->isDynamic ? concat(" sizes [%c", added->extent, ']') : "";
  return convert(thin, axes, concat("tile.broadcast ", thin.name, sizes));
}

Named Chain::addRearrangement(const Named &x) {
  auto dynamic = llvm::count_if(x.axes, [](Axis a) { return a.isDynamic; });
  if (dynamic <= 1 && below(3) == 0)
    return convert(x, {{countElements(getShape(x.axes)), dynamic == 1}},
                   "tile.reshape " + x.name);
  Shape order;
  for (size_t axis = 0; axis < x.axes.size(); ++axis)
    order.insert(order.begin() + below(axis + 1), axis);
  Axes axes;
  for (int64_t axis : order)
    axes.push_back(x.axes[axis]);
  return convert(
      x, axes, concat("tile.transpose ", x.name, " [", join(order, ", "), ']'));
}

Named Chain::addControlFlow(const Named &x, int depth) {
  Named result = {makeName(), x.axes};
  std::string type = formatType(x.axes);
  size_t outside = scope.size();
  auto yield = [&](const Named &value) {
    body += concat("scf.yield ", value.name, " : ", type, "\n}");
    scope.resize(outside);
  };
  if (below(3) == 0) {
    body += concat(result.name, " = scf.if ", choose({"%true", "%false"}),
                   " -> ", type, " {\n");
    yield(addSameShape(x, depth + 1));
    body += " else {\n";
    yield(addSameShape(getPartner(x), depth + 1));
  } else {
    Named carried = {makeName(), x.axes};
    std::string counter = makeName();
    const char *end = choose({"%c0", "%c2", "%c3"});
    body += concat(result.name, " = scf.for ", counter, " = %c0 to ", end,
                   " step ", choose({"%c1", "%c2"}), " iter_args(",
                   carried.name, " = ", x.name, ") -> ", type, " {\n");
    // With the carried value in scope, it may be more than an accumulation.
    if (below(3) == 0)
      scope.push_back(carried);
    Named term = addSameShape(getPartner(x), depth + 1);
    const char *op = choose({"arith.addf", "arith.mulf", "arith.minimumf"});
    yield(
        define(x.axes, concat(op, ' ', carried.name, ", ", term.name, " : ")));
  }
  body += '\n';
  scope.push_back(result);
  return result;
}

Named Chain::addSameShape(const Named &x, int depth) {
  return depth < 2 && below(3) == 0 ? addControlFlow(x, depth)
                                    : addElementwise(x);
}

Differentiable Chain::build() {
  body = "%true = arith.constant true\n%false = arith.constant false\n";
  for (int i = 0; i < 4; ++i)
    body += concat("%c", i, " = arith.constant ", i, " : index\n");
  Axes axes = {makeAxis(), makeAxis()};
  Shape shape = getShape(axes);
  std::string input = formatType(axes, isKernel ? "memref" : "tensor");
  for (const char *name : {"%a", "%b"}) {
    if (isKernel)
      define(axes, concat("tile.load ", name, "[%c0, ", choose({"%c0", "%c1"}),
                          "] : ", input, " -> "));
    else
      scope.push_back({name, axes});
  }

  Named x = scope.back();
  for (int step = 0; step < 8; ++step) {
    int64_t choice = below(5);
    if (choice == 0)
      x = addRearrangement(x);
    else if (choice <= 2)
      x = addSameShape(x, 0);
    else
      x = std::ssize(x.axes) > below(4) ? addReduction(x) : addAxis(x);
  }

  std::string name = concat(isKernel ? "kernel " : "function ", seed);
  std::string type = formatType(x.axes), out = formatType(x.axes, "memref");
  std::string head = concat("@primal(%a: ", input, ", %b: ", input);
  if (!isKernel)
    return {name,
            concat("func.func ", head, ") -> ", type, " {\n", body, "return ",
                   x.name, " : ", type, "\n}"),
            {shape, shape},
            {getShape(x.axes)}};
  std::vector<std::string> offsets(x.axes.size(), "%c0");
  return {name,
          concat("tile.kernel ", head, ", %out: ", out, ") {\n", body,
                 "tile.store ", x.name, ", %out[", join(offsets, ", "),
                 "] : ", type, ", ", out, "\ntile.return\n}"),
          {shape, shape, getShape(x.axes)}};
}

Differentiable conformance::makeRandomChain(uint64_t seed, bool isKernel) {
  return Chain(seed, isKernel).build();
}
