//===- Reducer.h - A device, and its reductions of any shape ----*- C++ -*-===//

#ifndef TILE_PYTHON_REDUCER_H
#define TILE_PYTHON_REDUCER_H

#include "Entries.h"
#include "Reduction.h"

#include <map>
#include <mutex>

namespace tile::python {

class Reducer {
public:
  /// On a caller's CUDA stream, results may still be pending when they are
  /// given.
  Reducer(const std::string &id, std::optional<uintptr_t> stream);

  LoadedEntry load(const nb::bytes &source, const std::string &entry) const;
  nb::object reduce(std::string_view kind, nb::handle source, nb::handle axis,
                    bool keepdims, std::optional<std::string_view> rounding,
                    bool flushToZero, bool exact, bool skipNaN, bool asNumPy);

private:
  const LoadedEntry &find(const tools::Reduction &reduction, unsigned axes);

  runtime::Device device;
  bool waits;
  std::mutex mutex;
  std::map<std::string, LoadedEntry> entries;
};

} // namespace tile::python

#endif // TILE_PYTHON_REDUCER_H
