//===- Interpreter.h - The reference interpreter ----------------*- C++ -*-===//
//
// The oracle for every device. It is deliberately plain, computes with APFloat
// and APInt, and shares no code with the lowering.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_REFERENCE_INTERPRETER_H
#define TILE_REFERENCE_INTERPRETER_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Runtime/Printout.h"

namespace tile {

/// Runs a `func.func` and returns its results, or runs a `tile.kernel` on
/// `grid` and returns the memrefs that it writes, in order. The tensors
/// returned are dense. What a kernel prints is added to `printout`, even if it
/// then fails. A failure is reported as a diagnostic.
mlir::FailureOr<std::vector<runtime::HostTensor>>
interpret(mlir::FunctionOpInterface entry,
          llvm::ArrayRef<runtime::HostTensor> arguments,
          std::array<int64_t, 3> grid = {1, 1, 1},
          runtime::Printout *printout = nullptr);

} // namespace tile

#endif // TILE_REFERENCE_INTERPRETER_H
