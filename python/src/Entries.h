//===- Entries.h - A compiled function or kernel on a device ----*- C++ -*-===//
//
// A thread that holds the GIL never waits for a device's lock.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_ENTRIES_H
#define TILE_PYTHON_ENTRIES_H

#include "Arrays.h"
#include "tile/Compiler/CachingCompiler.h"

namespace tile::python {

/// It also keeps programs in the folder that TILEREDUCE_CACHE names.
CachingCompiler &getCompiler();

/// Its calls need no GIL, but for `call`.
class LoadedEntry {
public:
  /// `name` may be empty, if the source has one entry. The source may also be a
  /// compiled program. With `waits`, a launch is complete when it returns.
  LoadedEntry(runtime::Device device, std::string_view source,
              const std::string &name, bool waits);

  /// Gives the results, and the lines that were printed.
  nb::tuple call(const nb::list &arguments, runtime::Grid grid,
                 bool asNumPy) const;
  /// Adds new results to the arguments, and runs it.
  runtime::Printout run(std::vector<runtime::Argument> &arguments,
                        runtime::Grid grid = {1, 1, 1}) const;

private:
  runtime::Device device;
  runtime::Executable executable;
  const runtime::Entry *entry;
  bool waits;
};

} // namespace tile::python

#endif // TILE_PYTHON_ENTRIES_H
