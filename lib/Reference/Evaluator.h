//===- Evaluator.h - Runs ops, one at a time --------------------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_EVALUATOR_H
#define TILE_LIB_REFERENCE_EVALUATOR_H

#include "ScalarFunctions.h"
#include "Tensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/TileOps.h"

#include <array>

namespace tile::reference {

/// Holds the latest datum of each SSA value. The IR must have passed
/// `checkTypes`. Every failure has been reported.
class Evaluator {
public:
  using Data = llvm::SmallVector<Datum, 4>;
  using Printer = std::function<void(PrintOp, const Datum &)>;

  explicit Evaluator(Printer print = {}) : print(std::move(print)) {}

  /// Refuses types that a `Datum` can't hold, anywhere inside `root`.
  static mlir::LogicalResult checkTypes(mlir::Operation *root);

  /// Runs a region's block, and gives the operands of its terminator.
  mlir::FailureOr<Data> run(mlir::Region &region,
                            llvm::ArrayRef<Datum> arguments);

  void setWorkgroup(std::array<int64_t, 3> id, std::array<int64_t, 3> size) {
    blockId = id;
    gridSize = size;
  }

private:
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
  mlir::FailureOr<Shape> getCommonShape(mlir::Operation *op) const;

  // Evaluator.cpp: dispatch, element-wise ops and control flow.
  mlir::LogicalResult dispatch(mlir::Operation *op);
  mlir::LogicalResult applyToElements(mlir::Value result,
                                      const ScalarFunction &function);
  mlir::LogicalResult evaluate(mlir::arith::ConstantOp op);
  mlir::LogicalResult selectVectors(mlir::arith::SelectOp op);
  mlir::LogicalResult evaluate(MapOp op);
  mlir::LogicalResult evaluate(CheckOp op);
  mlir::LogicalResult evaluate(mlir::scf::ForOp op);
  mlir::LogicalResult evaluate(mlir::scf::IfOp op);
  mlir::LogicalResult evaluate(mlir::scf::WhileOp op);

  // Reduce.cpp
  mlir::LogicalResult evaluate(ReduceOp op);
  mlir::LogicalResult evaluate(UnroundedSumOp op);

  // Shapes.cpp
  Shape resolveShape(mlir::Type type, mlir::ValueRange sizes) const;
  mlir::LogicalResult rearrange(mlir::Value result, const Tensor &input,
                                const Shape &shape, const Shape &strides);
  mlir::LogicalResult evaluateDim(mlir::Operation *op);
  mlir::LogicalResult evaluateCast(mlir::Operation *op);
  mlir::LogicalResult evaluate(IotaOp op);
  mlir::LogicalResult evaluate(ReshapeOp op);
  mlir::LogicalResult evaluate(BroadcastOp op);
  mlir::LogicalResult evaluate(TransposeOp op);
  mlir::LogicalResult evaluate(mlir::tensor::SplatOp op);
  mlir::LogicalResult evaluate(mlir::tensor::FromElementsOp op);
  mlir::LogicalResult evaluate(mlir::tensor::ExtractOp op);
  mlir::LogicalResult evaluate(mlir::tensor::ExtractSliceOp op);

  // Memory.cpp: what only a kernel can do.
  template <typename Op>
  void forEachInBounds(Op op, const Tensor &tile,
                       llvm::function_ref<void(int64_t, int64_t)> visit) const;
  template <typename Op>
  void forEachUnmasked(Op op, const Tensor &tile,
                       llvm::function_ref<void(int64_t, int64_t)> visit) const;
  mlir::LogicalResult evaluate(BlockIdOp op);
  mlir::LogicalResult evaluate(GridSizeOp op);
  mlir::LogicalResult evaluate(LoadOp op);
  mlir::LogicalResult evaluate(StoreOp op);
  mlir::LogicalResult evaluate(AtomicAddOp op);
  mlir::LogicalResult evaluate(GatherOp op);
  mlir::LogicalResult evaluate(ScatterOp op);
  mlir::LogicalResult evaluate(TakeOp op);
  mlir::LogicalResult evaluate(TicketOp op);
  mlir::LogicalResult evaluate(ClaimOp op);
  mlir::LogicalResult evaluate(PrintOp op);
  template <typename Op>
  std::optional<llvm::APInt> getCounter(Op op) const;

  Printer print;
  llvm::DenseMap<mlir::Value, Datum> values;
  /// Saves looking a result up each time that a region runs.
  llvm::DenseMap<mlir::Value, ScalarFunction> functions;
  std::array<int64_t, 3> blockId = {}, gridSize = {};
};

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_EVALUATOR_H
