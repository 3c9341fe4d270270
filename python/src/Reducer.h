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
  /// `library` and `asNumPy` are as for `Call`.
  nb::object reduce(std::string_view kind, nb::handle source, nb::handle axis,
                    bool keepdims, std::optional<std::string_view> rounding,
                    bool flushToZero, bool exact, bool skipNaN,
                    nb::handle library, bool asNumPy);

private:
  const LoadedEntry &find(const NumPyReduction &reduction, unsigned axes);

  runtime::Device device;
  runtime::ForkSafeMutex mutex;
  std::map<std::string, LoadedEntry> entries;
};

} // namespace tile::python

#endif // TILE_PYTHON_REDUCER_H
