//===- Execute.h - Running one entry on one device --------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_EXECUTE_H
#define TILE_TOOLS_TILE_RUN_EXECUTE_H

#include "Source.h"

namespace tile::tools {

struct Job {
  /// Null for a program that is already compiled.
  std::unique_ptr<Source> source;
  runtime::Program program;
  std::string entry;
  std::vector<runtime::HostView> inputs;
  runtime::Grid grid = {1, 1, 1};
  /// Whether its outputs are shown as unsigned.
  bool isUnsigned = false;
  /// Whether its outputs' axes are in reverse, as its input's were put.
  bool isTransposed = false;
};

struct Settings {
  std::string device;
  std::optional<int64_t> threads;
  /// All but the target, the entry and the tuning.
  CompileOptions compiler = {};
  /// As `Source::parseTuning` takes it.
  std::string tuning;
  bool explain = false;
  /// How many more runs to time.
  unsigned timedRuns = 0;
};

/// Returns the outputs of the first run, and sets what that printed.
/// Explanations and times go to standard error.
runtime::Result<std::vector<runtime::HostView>>
execute(Job &job, const Settings &settings, runtime::Printout &printout);

} // namespace tile::tools

#endif // TILE_TOOLS_TILE_RUN_EXECUTE_H
