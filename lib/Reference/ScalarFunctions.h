//===- ScalarFunctions.h - What element-wise ops compute --------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_SCALARFUNCTIONS_H
#define TILE_LIB_REFERENCE_SCALARFUNCTIONS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/APInt.h"

#include <functional>

namespace tile::reference {

/// Maps the encodings of one element of each operand to that of the result.
/// It reports undefined behaviour, such as a division by zero. Where upstream
/// only promises poison it gives some value, since a select may discard it.
using ScalarFunction =
    std::function<mlir::FailureOr<llvm::APInt>(llvm::ArrayRef<llvm::APInt>)>;

/// The function that `op` applies to each element; null if it isn't known.
ScalarFunction getScalarFunction(mlir::OpResult result);

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_SCALARFUNCTIONS_H
