//===- Activity.h - Which values carry a gradient ---------------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_DIFFERENTIATE_ACTIVITY_H
#define TILE_LIB_FRONTEND_DIFFERENTIATE_ACTIVITY_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace tile::gradients {

/// Whether `type` is a float, or holds floats or vectors of them.
bool holdsFloats(mlir::Type type);
bool isFloatMemRef(mlir::Value value);
/// Whether the op of `use` may change a memref through it.
bool mayWrite(mlir::OpOperand &use);

/// A value is active if it varies with an input and an output varies with it.
/// An op that the analysis doesn't know passes everything on, so that the
/// sweep reaches it and refuses it.
class Activity {
public:
  Activity(mlir::FunctionOpInterface function, mlir::ValueRange inputs,
           mlir::ValueRange outputs);

  bool isActive(mlir::Value value) const { return active.contains(value); }

private:
  llvm::DenseSet<mlir::Value> active;
};

} // namespace tile::gradients

#endif // TILE_LIB_FRONTEND_DIFFERENTIATE_ACTIVITY_H
