//===- CachingCompiler.h - From text to a program, in one call --*- C++ -*-===//
//
// This header needs none of MLIR's.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_COMPILER_CACHINGCOMPILER_H
#define TILE_COMPILER_CACHINGCOMPILER_H

#include "tile/Runtime/DeviceInfo.h"

#include <functional>
#include <memory>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace tile {

/// Three numbers, as in "1.2.3".
const char *getVersion();

/// The strings are as `tile-compile` takes them.
struct CompileRequest {
  /// Either a back end, for a program that runs on all its devices,
  std::string target = {}, arch = {};
  /// or one device.
  std::optional<runtime::DeviceInfo> device = {};
  /// Every public one if empty.
  std::string entry = {};
  std::string schedule = "auto", tuning = {};
  bool deviceSubnormals = false, fuses = true;
  int64_t printBytes = runtime::kDefaultPrintBytes;
  /// Unless it is empty, only one variant of each step gets kernels, and a
  /// launch that takes another is refused. `{-1}` gives a *sketch*, which has
  /// none. `runtime::findMissingVariants` gives the list for a launch.
  std::vector<int64_t> only = {};
};

struct CompileDiagnostic {
  enum class Severity { Error, Warning, Note };
  Severity severity;
  /// From 1, or 0 if it is about no place in the source.
  unsigned line, column;
  std::string message;
};
using DiagnosticCallback = std::function<void(const CompileDiagnostic &)>;

struct CacheOptions {
  /// The programs that stay in memory. The one used longest ago goes first.
  size_t capacity = 256;
  /// Where they are also kept as files, unless it is empty. They are code, so
  /// only the user should be able to write there. Failing to is no error.
  std::string directory = {};
  /// What those files may take. The ones used longest ago are removed.
  uint64_t directoryBytes = 128 << 20;
};

/// The folder `name` in the user's cache, which it creates. It is empty if that
/// fails, or if anyone else could write there.
std::string getUserCacheDirectory(const std::string &name);

struct CacheStatistics {
  int64_t compilations = 0, memoryHits = 0, diskHits = 0;
};

/// Any thread may use it. Programs are cached by source, request and the
/// compiler's build.
class CachingCompiler {
public:
  explicit CachingCompiler(CacheOptions options = {});
  ~CachingCompiler();

  /// `source` is MLIR text or bytecode. An error's message is the first
  /// diagnostic, with its line and column. A cached program gives none.
  runtime::Result<runtime::Program>
  compile(std::string_view source, const CompileRequest &request,
          const DiagnosticCallback &onDiagnostic = {});
  /// The module is left as it is, and its context gets no diagnostics.
  runtime::Result<runtime::Program>
  compile(mlir::ModuleOp module, const CompileRequest &request,
          const DiagnosticCallback &onDiagnostic = {});

  CacheStatistics getStatistics() const;

private:
  class Cache;
  std::unique_ptr<Cache> cache;
};

} // namespace tile

#endif // TILE_COMPILER_CACHINGCOMPILER_H
