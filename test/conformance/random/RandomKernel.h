//===- RandomKernel.h - A kernel and its inputs, from a seed ----*- C++ -*-===//
//
// A kernel is a chain of steps, each of which makes a tile from the last one,
// and may bring in any that is in scope. It has only one right result: floats
// are as in KernelWriter.h, and each workgroup stores to rows of its own.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_RANDOM_RANDOMKERNEL_H
#define TILE_TEST_CONFORMANCE_RANDOM_RANDOMKERNEL_H

#include "Dice.h"
#include "KernelWriter.h"

namespace tile::conformance {

class RandomKernel {
public:
  /// The case is named `random/SEED`.
  static Case make(uint64_t seed);

private:
  struct Memory {
    std::string name;
    std::string type;
    ElementType element;
    int64_t rank;
  };
  /// What a region may use, and must forget at its end.
  struct Scope {
    std::vector<Tile> tiles;
    /// Scalars of type `i32`.
    std::vector<std::string> words;
    int depth = 0;
  };
  using Tiles = std::vector<Tile>;

  explicit RandomKernel(uint64_t seed);
  template <typename T>
  T pick(const std::vector<T> &choices) {
    return choices[dice.below(std::ssize(choices))];
  }
  ElementType chooseElement();
  int64_t chooseExtent(int64_t most);
  Shape chooseShape(int64_t rank);
  Shape choosePermutation(int64_t rank);

  // RandomKernel.cpp: the arguments, the grid and memory.
  std::string addArgument(const std::string &type, Data data);
  Memory addMemory(ElementType element, const Shape &shape, Fill fill);
  void addScalars();
  Tile load(const Memory &memory, const Shape &shape,
            const std::vector<std::string> &offsets);
  Tile loadInput();
  Tile store(const Tile &tile, bool reloads);
  void addExactSum();

  // RandomSteps.cpp: ops on tiles.
  Tile addSteps(Tile tile, int64_t count);
  Tile addStep(const Tile &tile);
  /// Gives `tile` the element type and the shape of `like`.
  Tile fit(Tile tile, const Tile &like);
  Tile makeOperand(const Tile &like);
  Tile combine(const Tile &left, const Tile &right);
  Tile reshape(const Tile &tile);
  Tile broadcast(const Tile &tile);
  Tile transpose(const Tile &tile);
  /// Gives an `i32`.
  std::string extract(const Tile &tile);

  // RandomReduction.cpp.
  struct Axes {
    /// All of them if absent.
    std::optional<Shape> named;
    bool keepsDims;

    Shape getResultShape(const Shape &shape) const;
    std::string format() const;
  };
  Axes chooseAxes(int64_t rank);
  Tile reduce(const Tile &tile, const Axes &axes);
  Tile reduceBy(Kind kind, const Tile &tile, const Axes &axes,
                ElementType result, const std::string &flags);
  Tile sum(const Tile &tile, const Axes &axes);
  Tile multiply(const Tile &tile, const Axes &axes);
  Tile reduceByRegion(const Tile &tile, const Axes &axes);

  // RandomControl.cpp: scf.
  std::string makeCondition(const Tile &tile);
  /// Some steps from `from`, whose results are like `like`.
  Tiles addBody(const Tiles &from, const Tiles &like);
  Tile branch(const Tile &tile);
  Tile countedLoop(const Tile &tile);
  Tile openLoop(const Tile &tile);
  Tiles nameLike(Tiles like);

  Dice dice;
  KernelWriter out;
  Case test;
  std::vector<std::string> parameters;
  std::vector<Memory> sources;
  Scope scope;
  /// The workgroup's flat index, and an argument from 0 to 3. Both are `index`.
  std::string block, trips;
  /// The threads of a workgroup, or 0 for the default.
  int64_t threads;
  int64_t mostElements;
  /// Most kernels have none, as some devices would refuse them.
  bool hasF64;
};

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RANDOM_RANDOMKERNEL_H
