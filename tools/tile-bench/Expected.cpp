//===- Expected.cpp - A case's result, by a loop on the host --------------===//
//
// An element's offset is that of its output plus that of its position among the
// reduced axes. So any reduction is a matrix of outputs by positions, which is
// walked here in square blocks.
//
//===----------------------------------------------------------------------===//

#include "Expected.h"
#include "Elements.h"
#include "ExactTotal.h"
#include "Parallel.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <mutex>

using namespace tile::runtime;

namespace tile::bench {
namespace {

constexpr int64_t kBlock = 1024;
/// Enough pieces of work to keep any host's threads busy.
constexpr int64_t kPieces = 64;

/// The kept axes, or the reduced ones, innermost first.
struct Axes {
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  int64_t count = 1;

  /// The offsets of the indices from `begin` to `end`, in row-major order.
  void getOffsets(int64_t begin, int64_t end,
                  std::vector<int64_t> &offsets) const {
    offsets.assign(end - begin, 0);
    for (int64_t at = begin; at < end && !sizes.empty();) {
      int64_t offset = 0;
      int64_t rest = at;
      for (size_t d = 0; d < sizes.size(); rest /= sizes[d++])
        offset += rest % sizes[d] * strides[d];
      int64_t stop = std::min(end, at - at % sizes[0] + sizes[0]);
      for (int64_t stride = strides[0]; at < stop; ++at, offset += stride)
        offsets[at - begin] = offset;
    }
  }
};

struct Sum {
  double value = 0;

  void add(double element, int64_t) { value += element; }
  void merge(const Sum &other) { value += other.value; }
  double get() const { return value; }
};

template <bool givesPosition>
struct Maximum {
  double value = -HUGE_VAL;
  int64_t position = 0;

  /// Positions come in ascending order.
  void add(double element, int64_t at) {
    if (element > value)
      *this = {element, at};
  }
  void merge(const Maximum &other) {
    if (other.value > value ||
        (other.value == value && other.position < position))
      *this = other;
  }
  double get() const {
    return givesPosition ? static_cast<double>(position) : value;
  }
};

/// All that the fused cases are made of. Their data is too small to overflow,
/// or to lose its variance.
template <bool sumsPowers>
struct Statistics {
  double least = HUGE_VAL, most = -HUGE_VAL, sum = 0, squares = 0, powers = 0;

  void add(double x, int64_t) {
    merge({x, x, x, x * x, sumsPowers ? std::exp(x) : 0});
  }
  void merge(const Statistics &other) {
    *this = {std::min(least, other.least), std::max(most, other.most),
             sum + other.sum, squares + other.squares, powers + other.powers};
  }
};

template <typename Word>
class Reader {
public:
  explicit Reader(const HostTensor &tensor)
      : type(tensor.layout.type),
        first(&tensor.bytes[tensor.layout.offset * sizeof(Word)]) {
    if constexpr (sizeof(Word) <= 2)
      for (uint64_t bits = 0; bits < 1 << 8 * sizeof(Word); ++bits)
        table.push_back(static_cast<float>(decodeElement(type, bits)));
  }

  double operator[](int64_t offset) const {
    Word bits = 0;
    std::memcpy(&bits, first + offset * sizeof(Word), sizeof(Word));
    if constexpr (sizeof(Word) <= 2)
      return table[bits];
    if (type == ElementType::F32)
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return decodeElement(type, bits);
  }

private:
  ElementType type;
  const std::byte *first;
  /// The value of each encoding, for the types that have few.
  std::vector<float> table;
};

template <typename State, typename Word>
struct Reducer {
  Reader<Word> input;
  const Axes &kept;
  const Axes &reduced;

  /// Adds the positions from `begin` to `end` to the outputs at `bases`.
  std::vector<State> reduce(std::span<const int64_t> bases, int64_t begin,
                            int64_t end) const {
    std::vector<State> states(bases.size());
    std::vector<int64_t> steps;
    // The inner loop follows the input's last axis.
    bool isByRow = !reduced.strides.empty() && reduced.strides[0] == 1;
    for (int64_t at = begin; at < end; at += kBlock) {
      reduced.getOffsets(at, std::min(at + kBlock, end), steps);
      if (isByRow) {
        for (size_t o = 0; o < bases.size(); ++o) {
          State state = states[o];
          for (int64_t p = 0; p < std::ssize(steps); ++p)
            state.add(input[bases[o] + steps[p]], at + p);
          states[o] = state;
        }
      } else {
        for (int64_t p = 0; p < std::ssize(steps); ++p)
          for (size_t o = 0; o < bases.size(); ++o)
            states[o].add(input[bases[o] + steps[p]], at + p);
      }
    }
    return states;
  }

  /// Threads share out the outputs if there are many, or else the positions.
  /// `finish` gets each output's number and state.
  template <typename Finish>
  void run(const Finish &finish) const {
    bool hasManyOutputs = kept.count >= kPieces * kBlock;
    int64_t outputGrain = hasManyOutputs ? kBlock : kept.count;
    int64_t positionGrain =
        hasManyOutputs ? reduced.count : reduced.count / kPieces + 1;
    forEachPiece(kept.count, outputGrain, [&](int64_t first, int64_t last) {
      std::vector<int64_t> bases;
      kept.getOffsets(first, last, bases);
      std::vector<State> totals(bases.size());
      std::mutex mutex;
      forEachPiece(reduced.count, positionGrain,
                   [&](int64_t begin, int64_t end) {
                     std::vector<State> states = reduce(bases, begin, end);
                     std::scoped_lock lock(mutex);
                     for (size_t o = 0; o < totals.size(); ++o)
                       totals[o].merge(states[o]);
                   });
      forEachPiece(last - first, 64, [&](int64_t begin, int64_t end) {
        for (int64_t o = begin; o < end; ++o)
          finish(first + o, totals[o]);
      });
    });
  }
};

void store(HostTensor &result, int64_t index, double value) {
  uint64_t bits = encodeElement(result.layout.type, value);
  int64_t width = getByteWidth(result.layout.type);
  std::memcpy(&result.bytes[index * width], &bits, width);
}

/// The cases with a result for each element reduce rows.
template <bool sumsPowers, typename Word>
void computeFused(std::string_view kind, const Reader<Word> &input,
                  const Axes &kept, const Axes &reduced, HostTensor &result) {
  using State = Statistics<sumsPowers>;
  auto count = static_cast<double>(reduced.count);
  auto finish = [&](int64_t line, const State &state) {
    double mean = state.sum / count;
    double variance = state.squares / count - mean * mean;
    std::vector<double> values;
    if (kind == "min_max_squares")
      values = {state.least, state.most, state.squares};
    else if (kind == "mean_var")
      values = {mean, variance};
    else if (kind == "logsumexp")
      values = {std::log(state.powers)};
    for (int64_t i = 0; i < std::ssize(values); ++i)
      store(result, i * kept.count + line, values[i]);
    double deviation = std::sqrt(variance + kNormEpsilon);
    for (int64_t i = line * reduced.count;
         values.empty() && i < (line + 1) * reduced.count; ++i)
      store(result, i,
            sumsPowers ? std::exp(input[i]) / state.powers
                       : (input[i] - mean) / deviation);
  };
  Reducer<State, Word>{input, kept, reduced}.run(finish);
}

Result<HostTensor> sumExactly(const Case &benchmark, const HostTensor &input) {
  TILE_ASSIGN(HostTensor result, HostTensor::allocate(benchmark.getResult()));
  ExactTotal total(input);
  std::vector<int64_t> words = total.getState();
  if (!benchmark.isUnrounded)
    words[0] =
        static_cast<int64_t>(encodeFloat(result.layout.type, total.round()));
  std::memcpy(result.bytes.data(), words.data(), result.bytes.size());
  return result;
}

} // namespace

Result<HostTensor> computeExpected(const Case &benchmark,
                                   const HostTensor &input) {
  const tools::Reduction &reduction = benchmark.reduction;
  if (reduction.exact)
    return sumExactly(benchmark, input);
  Axes kept;
  Axes reduced;
  for (size_t d = reduction.shape.size(); d-- > 0;) {
    Axes &axes = reduction.isReduced(d) ? reduced : kept;
    axes.sizes.push_back(input.layout.sizes[d]);
    axes.strides.push_back(input.layout.strides[d]);
    axes.count *= input.layout.sizes[d];
  }

  Layout layout = benchmark.getResult();
  TILE_ASSIGN(HostTensor result, HostTensor::allocate(Layout::dense(
                                     layout.type, {benchmark.getNumResults(),
                                                   layout.getNumElements()})));
  auto reduceTo = [&]<typename State>(State) {
    withWord(input.layout.type, [&]<typename Word>(Word) {
      Reducer<State, Word>{Reader<Word>(input), kept, reduced}.run(
          [&](int64_t line, const State &state) {
            store(result, line, state.get());
          });
    });
  };
  if (reduction.isComposed())
    withWord(input.layout.type, [&]<typename Word>(Word) {
      bool sumsPowers =
          reduction.kind == "softmax" || reduction.kind == "logsumexp";
      (sumsPowers ? computeFused<true, Word>
                  : computeFused<false, Word>)(reduction.kind,
                                               Reader<Word>(input), kept,
                                               reduced, result);
    });
  else if (reduction.kind == "sum")
    reduceTo(Sum());
  else if (reduction.kind == "max")
    reduceTo(Maximum<false>());
  else if (reduction.kind == "argmax")
    reduceTo(Maximum<true>());
  else
    return invalid("there is no check for ", reduction.kind);
  return result;
}

} // namespace tile::bench
