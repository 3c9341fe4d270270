//===- Evaluator.h - Runs ops, one at a time --------------------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_EVALUATOR_H
#define TILE_LIB_REFERENCE_EVALUATOR_H

#include "Tensor.h"
#include "tile/Dialect/TileOps.h"

#include <array>
#include <functional>

namespace tile::reference {

/// Maps the encodings of one element of each operand to that of the result.
/// It reports undefined behaviour, such as a division by zero. Where upstream
/// only promises poison it gives some value, since a select may discard it.
using ScalarFunction =
    std::function<mlir::FailureOr<llvm::APInt>(llvm::ArrayRef<llvm::APInt>)>;

/// The function that `op` applies to each element; null if it isn't known.
ScalarFunction getScalarFunction(mlir::OpResult result);

/// Holds the latest datum of each SSA value, so a `Datum` must be able to hold
/// every type in the IR. Every failure has been reported.
class Evaluator {
public:
  /// Runs a region's block, and gives the operands of its terminator.
  mlir::FailureOr<Data> run(mlir::Region &region,
                            llvm::ArrayRef<Datum> arguments);

  const Datum &get(mlir::Value value) const { return values.at(value); }
  Data get(mlir::ValueRange range) const;
  const llvm::APInt &getScalar(mlir::Value value) const {
    return std::get<llvm::APInt>(get(value));
  }
  int64_t getIndex(mlir::Value value) const {
    return getScalar(value).getSExtValue();
  }
  Tensor &getTensor(mlir::Value value) const {
    return *std::get<TensorRef>(get(value));
  }
  /// A scalar stands for every element of a splat.
  llvm::APInt getElement(mlir::Value value, int64_t position) const;

  mlir::LogicalResult define(mlir::Value value, Datum datum);
  mlir::LogicalResult define(mlir::ValueRange range,
                             llvm::ArrayRef<Datum> data);
  mlir::LogicalResult defineIndex(mlir::Value value, int64_t index);
  /// Defines `result` as zeros for the caller to overwrite. Null on failure.
  Tensor *allocate(mlir::Value result, Shape shape);
  /// Defines `result` by asking for each element, in row-major order.
  mlir::LogicalResult
  generate(mlir::Value result, Shape shape,
           llvm::function_ref<llvm::APInt(int64_t position)> element);
  /// The shape of the operands that have one, if they agree.
  mlir::FailureOr<Shape> getCommonShape(mlir::Operation *op) const {
    return getCommonShape(op, op->getOperands());
  }
  mlir::FailureOr<Shape> getCommonShape(mlir::Operation *op,
                                        mlir::ValueRange operands) const;

  // What a kernel's ops know of the launch.
  std::array<int64_t, 3> blockId = {}, gridSize = {};
  std::function<void(PrintOp, const Datum &)> print;

private:
  mlir::LogicalResult dispatch(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, Datum> values;
  /// Saves looking a result up each time that a region runs.
  llvm::DenseMap<mlir::Value, ScalarFunction> functions;
};

/// How an op went, or none if it isn't of the family that was asked.
using Outcome = std::optional<mlir::LogicalResult>;

// One for each file of ops.
Outcome evaluateMemoryOp(Evaluator &e, mlir::Operation *op);
Outcome evaluateReduction(Evaluator &e, mlir::Operation *op);
Outcome evaluateSegmentOp(Evaluator &e, mlir::Operation *op);
Outcome evaluateShapeOp(Evaluator &e, mlir::Operation *op);

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_EVALUATOR_H
