//===- Source.h - A parsed module, and what tools do with it ----*- C++ -*-===//

#ifndef TILE_TOOLS_COMMON_SOURCE_H
#define TILE_TOOLS_COMMON_SOURCE_H

#include "tile/Compiler/Compiler.h"
#include "tile/Frontend/NumPy.h"
#include "tile/Runtime/LaunchPlan.h"
#include "tile/Runtime/Printout.h"
#include "llvm/Support/SourceMgr.h"

namespace tile::tools {

/// What a caller must know of an entry to read its arguments.
struct Signature {
  std::string name;
  bool takesGrid = false;
  std::vector<std::optional<runtime::ElementType>> types;
};

/// The entry called `name`, or the only one if `name` is empty.
runtime::Result<Signature> chooseEntry(llvm::ArrayRef<Signature> entries,
                                       llvm::StringRef name);

/// An attribute's text is left to the compiler.
runtime::Status checkSchedule(llvm::StringRef name);
runtime::Status checkPrintBytes(int64_t bytes);

class Source {
public:
  /// The user's text or bytecode. Diagnostics are printed with its lines, and
  /// the failures that they cause have no message.
  static runtime::Result<std::unique_ptr<Source>>
  parseFile(std::unique_ptr<llvm::MemoryBuffer> file);
  /// The user has never seen this IR, so a diagnostic becomes the message of
  /// its failure.
  static runtime::Result<std::unique_ptr<Source>>
  build(const NumPyReduction &reduction);

  Source();

  mlir::MLIRContext *getContext() { return &context; }
  /// The public functions and kernels that have a body.
  std::vector<Signature> getEntries();

  /// `text` is the parameters of a `#tile.tuning`. Null if it is empty.
  runtime::Result<TuningAttr> parseTuning(llvm::StringRef text);

  runtime::Result<runtime::Program> compile(const CompileOptions &options);
  /// The device and the text replace the options' targets and tuning.
  runtime::Result<runtime::Program>
  compileFor(const runtime::DeviceInfo &device, CompileOptions options,
             llvm::StringRef tuning);
  /// `entry` is one of `getEntries`.
  runtime::Result<std::vector<runtime::HostTensor>>
  interpret(llvm::StringRef entry, llvm::ArrayRef<runtime::HostTensor> inputs,
            runtime::Grid grid, runtime::Printout *printout = nullptr);

private:
  tl::unexpected<runtime::Error> takeError();

  llvm::SourceMgr sources;
  mlir::MLIRContext context;
  std::optional<mlir::SourceMgrDiagnosticHandler> printer;
  std::string firstError;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace tile::tools

#endif // TILE_TOOLS_COMMON_SOURCE_H
