//===- WidenIndices.cpp - A function's `index` values as i64 --------------===//

#include "Conversion/Schedule/WidenIndices.h"

#include "Conversion/Support/Emitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/TileOps.h"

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

void tile::widenIndices(func::FuncOp function) {
  function.walk([](Block *block) { widen(block->getArguments()); });
  function.setFunctionType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      function.getResultTypes()));

  // Each op is visited after those that define its operands.
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    Emitter e(op->getLoc(), OpBuilder(op));
    // Extents and axes stay `index`.
    if (isa<tensor::DimOp, tensor::ExtractSliceOp, tensor::SplatOp, BroadcastOp,
            IotaOp>(op))
      for (OpOperand &size : op->getOpOperands().drop_front(!isa<IotaOp>(op)))
        size.set(e(size.get()).sext(e.getIndexType()));
    if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      e.setInsertionPointAfter(op);
      auto wide = arith::IndexCastOp::create(e, e.getI64Type(), dim);
      dim.getResult().replaceAllUsesExcept(wide, wide);
      continue;
    }
    bool isIndex = op->getNumResults() == 1 &&
                   getElementTypeOrSelf(op->getResult(0)).isIndex();
    widen(op->getResults());
    if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
      Val value = e(op->getOperand(0));
      Type type = getElementTypeOrSelf(op->getResult(0));
      IRRewriter(op).replaceOp(op, Value(isa<arith::IndexCastOp>(op)
                                             ? value.sext(type)
                                             : value.zext(type)));
    } else if (auto constant = dyn_cast<arith::ConstantOp>(op);
               constant && isIndex) {
      auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
      auto value = splat ? splat.getSplatValue<IntegerAttr>()
                         : cast<IntegerAttr>(constant.getValue());
      IRRewriter(op).replaceOp(
          op, Value(e.integer(constant.getType(), value.getInt())));
    }
  }
}
