//===- WidenIndices.cpp - An entry's `index` values as i64 ----------------===//

#include "Emit/WidenIndices.h"

#include "Plan/PlanBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

static void widen(ValueRange values) {
  for (Value value : values) {
    if (!getElementTypeOrSelf(value).isIndex())
      continue;
    Type wide = IntegerType::get(value.getContext(), 64);
    auto shaped = dyn_cast<ShapedType>(value.getType());
    value.setType(shaped ? shaped.clone(wide) : wide);
  }
}

/// Leaves the value an `index`, but has its users take an `i64`.
static void extend(Value value) {
  Emitter e(value.getLoc(), OpBuilder(value.getContext()));
  e.setInsertionPointAfterValue(value);
  auto wide = arith::IndexCastOp::create(e, e.getI64Type(), value);
  value.replaceAllUsesExcept(wide, wide);
}

/// Those that stay `index`: extents, axes and addresses.
static SmallVector<OpOperand *> getIndexOperands(Operation *op) {
  SmallVector<OpOperand *> operands;
  if (!isa<TileDialect, tensor::TensorDialect, memref::MemRefDialect>(
          op->getDialect()) ||
      isa<ReduceOp, ScanOp, PrefixOp, MapOp, YieldOp, PrintOp>(op))
    return operands;
  // The first is data, or the buffer.
  for (OpOperand &operand : op->getOpOperands())
    if (getElementTypeOrSelf(operand.get()).isIndex() &&
        (operand.getOperandNumber() > 0 || isa<IotaOp>(op)))
      operands.push_back(&operand);
  return operands;
}

/// `limit` is the largest magnitude of an operand that stays `index`, or 0.
static void widenBody(Region &body, int64_t limit) {
  SmallVector<Operation *> ops;
  SmallVector<OpOperand *> kept;
  body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    llvm::append_range(kept, getIndexOperands(op));
  });
  if (!isa<KernelOp>(body.getParentOp()))
    widen(body.getArguments());
  for (Value argument : body.getArguments())
    if (argument.getType().isIndex())
      extend(argument);
  // Each op is visited after those that define its operands.
  for (Operation *op : ops) {
    Emitter e(op->getLoc(), OpBuilder(op));
    if (isa<tensor::DimOp, memref::DimOp, BlockIdOp, GridSizeOp>(op)) {
      extend(op->getResult(0));
      continue;
    }
    bool isIndex = op->getNumResults() == 1 &&
                   getElementTypeOrSelf(op->getResult(0)).isIndex();
    widen(op->getResults());
    for (Region &region : op->getRegions())
      widen(region.getArguments());
    if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
      Val value = e(op->getOperand(0));
      Type type = getElementTypeOrSelf(op->getResult(0));
      IRRewriter(op).replaceOp(op, Value(isa<arith::IndexCastOp>(op)
                                             ? value.sext(type)
                                             : value.zext(type)));
    } else if (auto constant = dyn_cast<arith::ConstantOp>(op);
               constant && isIndex) {
      TypedAttr value = constant.getValue();
      if (auto elements = dyn_cast<DenseIntElementsAttr>(value))
        value = elements.mapValues(e.getI64Type(),
                                   [](const APInt &bits) { return bits; });
      else
        value = e.getI64IntegerAttr(cast<IntegerAttr>(value).getInt());
      constant.setValueAttr(value);
    }
  }
  // Ops that had one operand still have.
  DenseMap<Value, Value> narrowed;
  for (OpOperand *operand : kept) {
    Value &index = narrowed[operand->get()];
    if (!index) {
      Emitter e(operand->getOwner()->getLoc(), OpBuilder(body.getContext()));
      e.setInsertionPointAfterValue(operand->get());
      Val value = e(operand->get());
      if (limit != 0)
        value = min(max(value, -limit), limit);
      index = value.sext(e.getIndexType());
    }
    operand->set(index);
  }
}

void tile::widenIndices(func::FuncOp function) {
  widenBody(function.getBody(), /*limit=*/0);
  function.setFunctionType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      function.getResultTypes()));
}

void tile::widenIndices(KernelOp kernel) {
  widenBody(kernel.getRegion(), kMaxCount32);
}
