//===- Entries.h - A compiled function or kernel on a device ----*- C++ -*-===//
//
// A thread that holds the GIL never waits for a device's lock.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_ENTRIES_H
#define TILE_PYTHON_ENTRIES_H

#include "Call.h"
#include "tile/Compiler/CachingCompiler.h"

namespace tile::python {

/// It also keeps programs in the folder that TILEREDUCE_CACHE names, or else in
/// the user's cache.
CachingCompiler &getCompiler();

/// For a thread that is `WithoutGil`. With `isLazy`, each variant is compiled
/// when a launch first takes it. With `isOwn`, an error leaves out the place
/// and the op, as the caller has never seen the source.
runtime::Executable compile(const runtime::Device &device, std::string source,
                            CompileRequest request, bool isLazy, bool isOwn);

/// Only `call` and `explain` need the GIL.
class LoadedEntry {
public:
  /// `name` may be empty, if the program has one entry.
  LoadedEntry(runtime::Device device, runtime::Executable loaded,
              const std::string &name);

  /// Gives the results, and the lines that were printed. `library` and
  /// `asNumPy` are as for `Call`.
  nb::tuple call(const nb::list &arguments, runtime::Grid grid,
                 nb::handle library, bool asNumPy) const;

  /// Those of the arguments that come before the results.
  std::vector<runtime::Layout>
  inferResults(std::span<const runtime::Argument> inputs) const;
  runtime::Launch record(std::span<const runtime::Argument> arguments,
                         runtime::Grid grid = {1, 1, 1}) const;
  /// Loads the kernels for such inputs, with no memory on the device. It adds
  /// the results to `arguments`.
  runtime::PlannedLaunch
  plan(std::vector<runtime::ArgumentInfo> &arguments) const;

  /// What `tile-run --explain` says of a call. Each argument is a number, or
  /// the shape of a dense array.
  std::string explain(const nb::list &arguments) const;

  const std::vector<runtime::Parameter> &getParameters() const {
    return entry->parameters;
  }
  /// The places of the arguments that it writes.
  std::vector<size_t> getWritten() const;
  const runtime::Device &getDevice() const { return device; }

private:
  runtime::Device device;
  runtime::Executable executable;
  const runtime::Entry *entry;
  std::shared_ptr<QuickPlan> quick = std::make_shared<QuickPlan>();
};

} // namespace tile::python

#endif // TILE_PYTHON_ENTRIES_H
