//===- Reducer.h - A device, and its reductions of any shape ----*- C++ -*-===//

#ifndef TILE_PYTHON_REDUCER_H
#define TILE_PYTHON_REDUCER_H

#include "Entries.h"
#include "tile/Frontend/NumPy.h"
#include "tile/Runtime/Fork.h"

#include <map>

namespace tile::python {

class Reducer {
public:
  Reducer(const std::string &id, std::optional<int64_t> threads);

  const runtime::Device &getDevice() const { return device; }

  /// `source` is MLIR or a compiled program, whose own schedule and tuning are
  /// fixed.
  LoadedEntry load(const nb::bytes &source, const std::string &entry,
                   const std::string &schedule, const std::string &tuning,
                   bool isLazy) const;

  /// As the caller gave them. The flags may be any objects, and `rounding` is
  /// None or is taken as a string. `library` and `asNumPy` are as for `Call`.
  /// `more` is None, or the mask, the result's type by name, the correction, a
  /// scan's two flags, the offsets or ids, and the number of segments for ids.
  /// Each of those may be None.
  struct Arguments {
    nb::handle kind, array, axis, keepdims, rounding, flushToZero, exact,
        skipNaN, library, asNumPy, more;
  };
  nb::object reduce(const Arguments &given);

private:
  struct Request;
  struct Recipe;

  /// `arrays` are the data, any mask, and any offsets or ids.
  nb::object reduce(const Arguments &given, std::span<Borrowed> arrays);
  const LoadedEntry &find(const NumPyReduction &reduction, unsigned axes);
  std::shared_ptr<const Recipe> prepare(const Request &request,
                                        std::span<const Borrowed> arrays);

  runtime::Device device;
  runtime::ForkSafeMutex mutex;
  std::map<std::string, LoadedEntry> entries;
  /// By their requests' hashes. A new one replaces what is in its place. The
  /// GIL guards them.
  std::array<std::shared_ptr<const Recipe>, 256> recipes;
};

} // namespace tile::python

#endif // TILE_PYTHON_REDUCER_H
