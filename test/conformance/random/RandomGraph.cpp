//===- RandomGraph.cpp - Functions that are made from seeds ---------------===//
//
// Every value is an `i32`. A reduction of another type converts a few bits of
// one, so that its sums are exact, and converts its result back. An exact
// statistic gives its bits.
//
//===----------------------------------------------------------------------===//

#include "random/RandomGraph.h"

#include "Dice.h"

#include <numeric>

using namespace tile;
using namespace tile::conformance;
using runtime::join;

namespace {

constexpr int64_t kMaxGraphElements = 12000;

struct Extent {
  int64_t size;
  /// The value that holds it, if it is dynamic.
  std::string name = {};
  bool operator==(const Extent &) const = default;
};
using Extents = std::vector<Extent>;

struct Node {
  std::string name;
  Extents shape;
  std::string element = "i32";

  std::string getType() const {
    std::string type = "tensor<";
    for (const Extent &extent : shape)
      type += extent.name.empty() ? concat(extent.size, 'x') : "?x";
    return concat(type, element, '>');
  }
};

std::string listDynamic(const Extents &shape) {
  std::vector<std::string> names;
  for (const Extent &extent : shape)
    if (!extent.name.empty())
      names.push_back(extent.name);
  return names.empty() ? "" : concat(" sizes [", join(names, ", "), ']');
}

class Graph {
public:
  Graph(uint64_t seed, bool usesLinalg)
      : seed(seed), dice(seed), usesLinalg(usesLinalg) {}
  Case make();

private:
  template <typename... Parts>
  std::string define(const Parts &...parts) {
    body += concat("  %", numNames, " = ", parts..., '\n');
    return concat('%', numNames++);
  }
  /// An op from one type to another.
  Node change(const std::string &start, const Node &from, Node to,
              const char *arrow = " -> ") {
    to.name = define(start, " : ", from.getType(), arrow, to.getType());
    return to;
  }
  Node convert(const char *op, const Node &x, std::string element) {
    return change(concat("arith.", op, ' ', x.name), x,
                  {"", x.shape, std::move(element)}, " to ");
  }
  Node apply(const char *op, const Node &a, const Node &b) {
    return {define("arith.", op, ' ', a.name, ", ", b.name, " : ", a.getType()),
            a.shape};
  }
  /// An operand, and the loop that each of its axes follows. -1 stays at 0.
  using Access = std::pair<Node, std::vector<int>>;
  Node makeEmpty(Node like);
  Node loop(const std::vector<Access> &accesses, size_t rank,
            const std::string &work);
  Node splat(int64_t value, const Extents &shape);
  Extent measure(const Node &x, size_t axis, int64_t size);
  Node pick();
  Node pickLike(const Node &x);

  void addInputs(Case &test);
  Node combine(const Node &a, const Node &b);
  Node mask(const Node &x);
  Node reduceOnce(Node x, const std::vector<size_t> &axes, bool keepdims);
  Node broadcast(Node line, const Extents &shape);
  Node reduce(const Node &x);
  Node accumulate(const std::string &kind, const Node &x,
                  const std::vector<size_t> &axes, const std::string &clauses,
                  const Node &result);
  Node summarize(const Node &x, const std::string &clauses, Node result);
  Node scan(const Node &x);
  Node group(const Node &x);
  Node transpose(const Node &x);
  Node mergeAxes(const Node &x);
  Node slice(const Node &x);

  uint64_t seed;
  Dice dice;
  bool usesLinalg;
  std::string body;
  int numNames = 0;
  std::vector<std::string> parameters;
  std::vector<Node> nodes;
  std::set<std::string> used;
};

} // namespace

static std::vector<int> followLoops(size_t rank) {
  std::vector<int> loops(rank);
  std::iota(loops.begin(), loops.end(), 0);
  return loops;
}

Node Graph::makeEmpty(Node like) {
  std::vector<std::string> sizes;
  for (const Extent &extent : like.shape)
    if (!extent.name.empty())
      sizes.push_back(extent.name);
  like.name =
      define("tensor.empty(", join(sizes, ", "), ") : ", like.getType());
  return like;
}

/// The last access is the output. `work` gives `%r` from `%a0`, `%a1` and so
/// on.
Node Graph::loop(const std::vector<Access> &accesses, size_t rank,
                 const std::string &work) {
  auto spell = [](const std::vector<int> &loops) {
    llvm::SmallVector<std::string> names;
    for (int loop : loops)
      names.push_back(loop < 0 ? "0" : concat('d', loop));
    return concat('(', join(names, ", "), ')');
  };
  std::vector<std::string> maps, iterators, names, types, arguments;
  for (const auto &[node, loops] : accesses) {
    maps.push_back(concat("affine_map<", spell(followLoops(rank)), " -> ",
                          spell(loops), '>'));
    arguments.push_back(concat("%a", names.size(), ": ", node.element));
    names.push_back(node.name);
    types.push_back(node.getType());
  }
  auto [result, kept] = accesses.back();
  for (int loop : followLoops(rank))
    iterators.emplace_back(llvm::is_contained(kept, loop) ? "\"parallel\""
                                                          : "\"reduction\"");
  names.pop_back();
  types.pop_back();
  result.name = define(
      "linalg.generic {indexing_maps = [", join(maps, ", "),
      "], iterator_types = [", join(iterators, ", "), "]} ins(",
      join(names, ", "), " : ", join(types, ", "), ") outs(", result.name,
      " : ", result.getType(), ") { ^bb0(", join(arguments, ", "), "): ", work,
      " linalg.yield %r : ", result.element, " } -> ", result.getType());
  return result;
}

Node Graph::splat(int64_t value, const Extents &shape) {
  Node all{"", shape};
  std::string sizes = listDynamic(shape);
  all.name = define("tensor.splat ", define("arith.constant ", value, " : i32"),
                    sizes.empty() ? "" : sizes.substr(sizes.find('[')), " : ",
                    all.getType());
  return all;
}

Extent Graph::measure(const Node &x, size_t axis, int64_t size) {
  return {size, define("tensor.dim ", x.name, ", ",
                       define("arith.constant ", axis, " : index"), " : ",
                       x.getType())};
}

Node Graph::pick() {
  Node node =
      dice.oneIn(2) ? nodes.back() : nodes[dice.below(std::ssize(nodes))];
  used.insert(node.name);
  return node;
}

Node Graph::pickLike(const Node &x) {
  for (int tries = 0; tries < 6; ++tries)
    if (const Node &node = nodes[dice.below(std::ssize(nodes))];
        node.shape == x.shape) {
      used.insert(node.name);
      return node;
    }
  return splat(dice.below(9) - 4, x.shape);
}

/// One or two of the whole shape, and perhaps one that is broadcast to it.
void Graph::addInputs(Case &test) {
  Extents shape(1 + dice.below(3));
  int64_t room = kMaxGraphElements;
  for (Extent &extent : llvm::reverse(shape)) {
    do
      extent.size = dice.among(
          {1, 2, 3, 4, 5, 8, 17, 32, 33, 64, 100, 257, 600, 1024, 3001, 9000});
    while (extent.size > room);
    room /= extent.size;
    extent.name = dice.oneIn(3) ? "?" : "";
  }
  for (int64_t i = 0, count = 1 + dice.below(3); i < count; ++i) {
    auto type = dice.among<ElementType>({ElementType::I32, ElementType::I32,
                                         ElementType::I16, ElementType::I8});
    Node x{concat("%x", i), shape, std::string(toString(type))};
    Shape sizes;
    for (Extent &extent : x.shape) {
      if (i > 0 && dice.oneIn(3))
        extent = {1};
      sizes.push_back(extent.size);
    }
    View view{.offset = dice.oneIn(5),
              .step = 1 + dice.oneIn(6),
              .padding = dice.oneIn(6),
              .transposed = dice.oneIn(8)};
    test.inputs.push_back(
        {type, sizes, randomIntegers(-99, 99, seed + i), view});
    parameters.push_back(concat(x.name, ": ", x.getType()));
    for (size_t axis = 0; i == 0 && axis < shape.size(); ++axis)
      if (!shape[axis].name.empty())
        x.shape[axis] = shape[axis] = measure(x, axis, shape[axis].size);
    nodes.push_back(broadcast(
        type == ElementType::I32 ? x : convert("extsi", x, "i32"), shape));
  }
}

Node Graph::combine(const Node &a, const Node &b) {
  const char *op =
      dice.among<const char *>({"addi", "subi", "muli", "xori", "maxsi"});
  if (!usesLinalg)
    return apply(op, a, b);
  std::vector<int> all = followLoops(a.shape.size());
  return loop({{a, all}, {b, all}, {makeEmpty(a), all}}, all.size(),
              concat("%r = arith.", op, " %a0, %a1 : i32"));
}

Node Graph::mask(const Node &x) {
  std::string axis = x.shape.empty() || dice.oneIn(4)
                         ? ""
                         : concat(" axis ", dice.below(std::ssize(x.shape)));
  Node positions{
      define("tile.iota", axis, listDynamic(x.shape), " : ", x.getType()),
      x.shape};
  if (dice.oneIn(2))
    return combine(x, positions);
  Node bound = splat(dice.among({1, 3, 20, 300}), x.shape);
  Node isKept = apply("cmpi slt,", positions, bound), other = pickLike(x);
  isKept.element = "i1";
  return {define("arith.select ", isKept.name, ", ", x.name, ", ", other.name,
                 " : ", isKept.getType(), ", ", x.getType()),
          x.shape};
}

Node Graph::reduceOnce(Node x, const std::vector<size_t> &axes, bool keepdims) {
  Node result;
  for (size_t axis = 0; axis < x.shape.size(); ++axis)
    if (bool goes = llvm::is_contained(axes, axis); !goes || keepdims)
      result.shape.push_back(goes ? Extent{1} : x.shape[axis]);
  std::string kind = dice.among<const char *>(
      {"sum", "sum", "min", "max", "xor", "argmin", "argmax", "custom"});
  if (kind.starts_with("arg") && axes.size() != 1)
    kind = "sum";
  std::string clauses =
      concat(" axis [", join(axes, ", "), ']', keepdims ? " keepdims" : "");
  if (dice.oneIn(40))
    return summarize(x, clauses, result);
  if (kind == "custom") {
    result = change(
        concat("tile.reduce custom ", x.name, clauses, " identity [0 : i32]"),
        x, result);
    body += "  { ^bb0(%a: i32, %b: i32): %s = arith.addi %a, %b : i32\n"
            "    tile.yield %s : i32 }\n";
    return result;
  }
  bool isFloat = kind != "xor" && dice.oneIn(2);
  // A float's maximum of nothing is no integer.
  if (!kind.starts_with("arg") && (!isFloat || kind == "sum") && dice.oneIn(4))
    clauses =
        concat(" where ", apply("cmpi slt,", x, pickLike(x)).name, clauses);
  else if (!isFloat && !kind.starts_with("arg") && dice.oneIn(2) &&
           !axes.empty())
    return accumulate(kind, x, axes, clauses, result);
  if (isFloat)
    x = convert("sitofp", apply("andi", x, splat(63, x.shape)),
                dice.among<const char *>({"f32", "f32", "f16", "bf16"}));
  else if (dice.oneIn(4))
    x = convert("trunci", x, "i8");
  if (!kind.starts_with("arg"))
    result.element = isFloat && kind == "sum" ? "f32" : x.element;
  if (isFloat && kind == "sum" && dice.oneIn(3))
    clauses += dice.among<const char *>(
        {" rounding upward", " rounding downward", " flush_to_zero", " exact"});
  result =
      change(concat("tile.reduce ", kind, ' ', x.name, clauses), x, result);
  if (result.element == "i32")
    return result;
  return convert(isFloat ? "fptosi" : "extsi", result, "i32");
}

/// A reduction that starts from a value of its own.
Node Graph::accumulate(const std::string &kind, const Node &x,
                       const std::vector<size_t> &axes,
                       const std::string &clauses, const Node &result) {
  std::string op = kind == "sum"   ? "addi"
                   : kind == "xor" ? "xori"
                                   : kind + "si";
  Node start = pickLike(result);
  if (!usesLinalg)
    return apply(
        op.c_str(), start,
        change(concat("tile.reduce ", kind, ' ', x.name, clauses), x, result));
  std::vector<int> all = followLoops(x.shape.size()), kept;
  for (int axis : all)
    if (bool goes = llvm::is_contained(axes, axis);
        !goes || result.shape.size() == all.size())
      kept.push_back(goes ? -1 : axis);
  return loop({{x, all}, {start, kept}}, all.size(),
              concat("%r = arith.", op, " %a1, %a0 : i32"));
}

Node Graph::summarize(const Node &x, const std::string &clauses, Node result) {
  const char *kind =
      dice.among<const char *>({"mean", "var", "norm", "logsumexp"});
  Node reals = convert("sitofp", apply("andi", x, splat(63, x.shape)), "f32");
  result.element = "f32";
  return convert(
      "bitcast",
      change(concat("tile.reduce ", kind, ' ', reals.name, clauses, " exact"),
             reals, result),
      "i32");
}

Node Graph::scan(const Node &x) {
  const char *kind = dice.among<const char *>({"sum", "max", "xor"});
  int64_t axis = dice.below(std::ssize(x.shape));
  const char *form = dice.among<const char *>(
      {"", " exclusive", " reverse", " exclusive reverse"});
  return change(concat("tile.scan ", kind, ' ', x.name, " axis ", axis, form),
                x, x);
}

/// Some ids are out of range. Half the time, each row gets its segment's
/// result.
Node Graph::group(const Node &x) {
  int64_t count = 1 + dice.below(x.shape[0].size + 1);
  Node ids{"", {x.shape[0]}}, result = x;
  ids.name = define("tile.iota", listDynamic(ids.shape), " : ", ids.getType());
  ids = apply("muli", ids, splat(dice.among({1, 7, 1001}), ids.shape));
  ids = apply("remui", ids, splat(count + 1, ids.shape));
  result.shape[0] = {count, define("arith.constant ", count, " : index")};
  result.name =
      define("tile.segment_reduce ", dice.among<const char *>({"sum", "min"}),
             ' ', x.name, " ids ", ids.name, " segments ", result.shape[0].name,
             " : ", x.getType(), ", ", ids.getType(), " -> ", result.getType());
  if (dice.oneIn(2))
    return result;
  return {define("tile.segment_spread ", result.name, " ids ", ids.name, " : ",
                 result.getType(), ", ", ids.getType(), " -> ", x.getType()),
          x.shape};
}

Node Graph::broadcast(Node line, const Extents &shape) {
  if (line.shape == shape)
    return line;
  Extents stretched;
  std::vector<int> all = followLoops(shape.size()), loops = all;
  for (auto [from, to, own] : llvm::zip_equal(line.shape, shape, loops))
    if (from != to) {
      stretched.push_back(to);
      own = -1;
    }
  if (usesLinalg)
    return loop({{line, loops}, {makeEmpty({"", shape}), all}}, all.size(),
                "%r = arith.ori %a0, %a0 : i32");
  return change(concat("tile.broadcast ", line.name, listDynamic(stretched)),
                line, {"", shape});
}

/// Several over the same axes, which may each feed the next.
Node Graph::reduce(const Node &x) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < x.shape.size(); ++axis)
    if (axis + 1 == x.shape.size() ? !dice.oneIn(3) : dice.oneIn(3))
      axes.push_back(axis);
  Node operand = x;
  while (dice.oneIn(2))
    operand =
        combine(operand, broadcast(reduceOnce(operand, axes, true), x.shape));
  if (operand.name != x.name && dice.oneIn(2))
    return operand;
  bool keepdims = dice.oneIn(2);
  Node result = reduceOnce(operand, axes, keepdims);
  if (dice.oneIn(2))
    return result;
  Node sibling = reduceOnce(pickLike(x), axes, keepdims);
  if (dice.oneIn(2))
    return combine(result, sibling);
  nodes.push_back(sibling);
  return result;
}

Node Graph::transpose(const Node &x) {
  std::vector<size_t> order(x.shape.size());
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 1; i < order.size(); ++i)
    std::swap(order[i], order[dice.below(static_cast<int64_t>(i) + 1)]);
  Node result;
  for (size_t axis : order)
    result.shape.push_back(x.shape[axis]);
  if (usesLinalg)
    return loop({{x, followLoops(order.size())},
                 {makeEmpty(result), {order.begin(), order.end()}}},
                order.size(), "%r = arith.ori %a0, %a0 : i32");
  return change(concat("tile.transpose ", x.name, " [", join(order, ", "), ']'),
                x, result);
}

/// The first two, or all if that would leave two dynamic extents.
Node Graph::mergeAxes(const Node &x) {
  size_t count = std::min<size_t>(2, x.shape.size());
  if (!listDynamic({x.shape.begin() + count, x.shape.end()}).empty())
    count = x.shape.size();
  Extent merged{1};
  for (const Extent &extent : llvm::ArrayRef(x.shape).take_front(count))
    merged = {merged.size * extent.size, merged.name + extent.name};
  Node result{"", {merged}};
  result.shape.insert(result.shape.end(), x.shape.begin() + count,
                      x.shape.end());
  result = change(concat("tile.reshape ", x.name), x, result);
  if (!merged.name.empty())
    result.shape[0] = measure(result, 0, merged.size);
  return result;
}

Node Graph::slice(const Node &x) {
  std::vector<std::string> firsts, sizes, steps;
  Node result{"", x.shape};
  for (Extent &extent : result.shape) {
    int64_t first = extent.size > 1 && dice.oneIn(2), step = 1;
    if (extent.name.empty() && dice.oneIn(3))
      step = 2;
    extent.size = (extent.size - first + step - 1) / step;
    if (!extent.name.empty() && first != 0)
      extent.name = define("arith.subi ", extent.name, ", ",
                           define("arith.constant 1 : index"), " : index");
    firsts.push_back(concat(first));
    sizes.push_back(extent.name.empty() ? concat(extent.size) : extent.name);
    steps.push_back(concat(step));
  }
  return change(concat("tensor.extract_slice ", x.name, '[', join(firsts, ", "),
                       "] [", join(sizes, ", "), "] [", join(steps, ", "), ']'),
                x, result, " to ");
}

Case Graph::make() {
  Case test{.name = concat("graphs/", seed)};
  addInputs(test);
  for (int64_t step = 0, count = 2 + dice.below(6); step < count; ++step) {
    Node x = pick();
    int64_t choice = dice.below(x.shape.empty() ? 3 : 12);
    nodes.push_back(choice < 2    ? combine(x, pickLike(x))
                    : choice == 2 ? mask(x)
                    : choice == 3 ? transpose(x)
                    : choice == 4 ? mergeAxes(x)
                    : choice == 5 ? slice(x)
                    : choice == 6 ? scan(x)
                    : choice == 7 ? group(x)
                                  : reduce(x));
  }
  std::vector<std::string> names, types;
  for (const Node &node : nodes)
    if (!used.contains(node.name) || dice.oneIn(8)) {
      names.push_back(node.name);
      types.push_back(node.getType());
    }
  test.program = concat("func.func @main(", join(parameters, ", "), ") -> (",
                        join(types, ", "), ") {\n", body, "  return ",
                        join(names, ", "), " : ", join(types, ", "), "\n}\n");
  if (dice.oneIn(4))
    test.schedule = kForcedSchedules[dice.below(4)];
  test.probesLoopLimit = test.schedule != Schedule::Auto;
  test.maySpill = true;
  return test;
}

Case conformance::makeRandomGraph(uint64_t seed) {
  return Graph(seed, false).make();
}

Case conformance::makeRandomImport(uint64_t seed) {
  Case test = Graph(~seed, true).make();
  test.name = concat("imports/", seed);
  test.equivalent = makeRandomGraph(~seed).program;
  return test;
}
