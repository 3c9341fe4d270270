//===- Scan.cpp - The meaning of tile.scan --------------------------------===//

#include "Scan.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::reference;

namespace {

/// The elements so far, as balanced trees of falling size. So a float sum's
/// longest path grows with the logarithm of their number.
template <typename T>
class Forest {
public:
  explicit Forest(std::function<T(const T &, const T &)> merge)
      : merge(std::move(merge)) {}

  void add(T tree) {
    for (int64_t full = count++; full % 2 == 1; full /= 2) {
      tree = merge(trees.back(), tree);
      trees.pop_back();
      totals.pop_back();
    }
    totals.push_back(totals.empty() ? tree : merge(totals.back(), tree));
    trees.push_back(std::move(tree));
  }
  /// Null if there are none.
  const T *getTotal() const {
    return totals.empty() ? nullptr : &totals.back();
  }

private:
  std::function<T(const T &, const T &)> merge;
  /// Each total is of a tree and of those before it.
  std::vector<T> trees, totals;
  int64_t count = 0;
};

/// Takes a line's elements, and stores the result of those so far.
struct Running {
  function_ref<void(int64_t position)> add, store;
};

} // namespace

static void walk(const Reducer &reducer, Odometer &line, bool isExclusive,
                 Running running) {
  for (int64_t i = 0; i < line.size(); ++i) {
    int64_t position = line.next();
    if (isExclusive)
      running.store(position);
    if (reducer.keeps(position))
      running.add(position);
    if (!isExclusive)
      running.store(position);
  }
}

using Walk = function_ref<void(Running)>;

static void scanIntegers(const Reducer &reducer, Walk walk) {
  const Reduction &r = reducer.r;
  unsigned width = getBitWidth(r.resultType);
  APInt total = getEmptyInteger(r.kind, width, !r.isUnsigned);
  walk({[&](int64_t position) {
          APInt x = reducer.inputs[0]->get(position);
          total = combineIntegers(r.kind, total,
                                  r.isUnsigned ? x.zext(width) : x.sext(width),
                                  !r.isUnsigned);
        },
        [&](int64_t position) { reducer.results[0]->set(position, total); }});
}

/// In a type with more bits than any result's.
static long double addLogarithms(long double a, long double b) {
  if (std::isnan(a) || std::isnan(b))
    return NAN;
  long double high = std::max(a, b);
  return std::isinf(high) ? high
                          : high + std::log1p(std::exp(std::min(a, b) - high));
}

static void scanFloats(const Reducer &reducer, Walk walk) {
  const Reduction &r = reducer.r;
  const llvm::fltSemantics &from = getSemantics(r.elementType),
                           &to = getSemantics(r.resultType);
  const llvm::fltSemantics &accumulator =
      APFloat::getSizeInBits(to) < 32 && !r.ranks() ? APFloat::IEEEsingle()
                                                    : to;
  FloatMode mode(r.rounding, r.flushToZero);
  auto read = [&](int64_t position) {
    return mode.flush(APFloat(from, reducer.inputs[0]->get(position)));
  };
  auto run = [&](function_ref<void(const APFloat &)> add,
                 function_ref<APFloat()> getResult) {
    bool isEmpty = true;
    APFloat empty =
        getEmptyFloat(r.kind == Kind::LogSumExp ? Kind::Max : r.kind, to);
    walk({[&](int64_t position) {
            isEmpty = false;
            add(read(position));
          },
          [&](int64_t position) {
            reducer.results[0]->set(
                position, (isEmpty ? empty : getResult()).bitcastToAPInt());
          }});
  };
  if (r.exactness != Exactness::None) {
    ExactSum sum(from);
    return run([&](const APFloat &x) { sum.add(x); },
               [&] { return sum.round(to, mode); });
  }
  if (r.kind == Kind::LogSumExp) {
    Forest<long double> all(addLogarithms);
    return run([&](const APFloat &x) { all.add(x.convertToDouble()); },
               [&] {
                 return mode.convert(
                     APFloat(static_cast<double>(*all.getTotal())), to);
               });
  }
  Forest<APFloat> all(std::bind_front(combineFloats, r));
  run(
      [&](const APFloat &x) {
        all.add(&from == &accumulator ? x : mode.convert(x, accumulator));
      },
      [&] {
        return r.ranks() ? *all.getTotal() : mode.convert(*all.getTotal(), to);
      });
}

static LogicalResult scanCustom(Reducer &reducer, Walk walk) {
  // After a failure the region no longer runs, so that it is reported once.
  bool hasFailed = false;
  Forest<Data> all([&](const Data &left, const Data &right) {
    Data both = left;
    llvm::append_range(both, right);
    if (hasFailed)
      return left;
    FailureOr<Data> merged = reducer.e.run(*reducer.r.body, both);
    hasFailed = failed(merged);
    return merged.value_or(left);
  });
  walk({[&](int64_t position) {
          Data elements;
          for (const Tensor *input : reducer.inputs)
            elements.push_back(input->get(position));
          all.add(elements);
        },
        [&](int64_t position) {
          const Data *total = all.getTotal();
          for (auto [i, result] : llvm::enumerate(reducer.results))
            result->set(position, total ? std::get<APInt>((*total)[i])
                                        : getEncoding(reducer.r.identities[i]));
        }});
  return failure(hasFailed);
}

LogicalResult reference::scanLine(Reducer &reducer, Odometer line,
                                  bool isExclusive) {
  auto walkLine = [&](Running running) {
    walk(reducer, line, isExclusive, running);
  };
  if (reducer.r.kind == Kind::Custom)
    return scanCustom(reducer, walkLine);
  (reducer.r.resultType.isFloat() ? scanFloats : scanIntegers)(reducer,
                                                               walkLine);
  return success();
}
