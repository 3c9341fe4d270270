//===- Workbench.h - Passes and the interpreter, on text --------*- C++ -*-===//
//
// For a program over the shared library, which has none of MLIR's symbols.
// `CachingCompiler` is how that compiles.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TOOLS_COMMON_WORKBENCH_H
#define TILE_TOOLS_COMMON_WORKBENCH_H

#include "tile/Compiler/CachingCompiler.h"
#include "tile/Runtime/LaunchPlan.h"
#include "tile/Runtime/Printout.h"

#include <memory>

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace tile::tools {

/// An error's message is all of its diagnostics. It starts no threads.
class Workbench {
public:
  Workbench();
  ~Workbench();

  runtime::Status verify(std::string_view text);
  /// The text with the adjoint of `entry` added, as `--tile-differentiate`.
  runtime::Result<std::string> differentiate(std::string_view text,
                                             const std::string &entry);
  /// The text after `--tile-select`, for the best description of `backend`.
  runtime::Result<std::string> select(std::string_view text,
                                      const std::string &backend,
                                      const CompileRequest &request);
  runtime::Result<std::vector<runtime::HostTensor>>
  interpret(std::string_view text, const std::string &entry,
            const std::vector<runtime::HostTensor> &inputs, runtime::Grid grid,
            runtime::Printout *printout);

private:
  std::unique_ptr<mlir::MLIRContext> context;
};

} // namespace tile::tools

#endif // TILE_TOOLS_COMMON_WORKBENCH_H
