//===- Activity.cpp - Which values carry a gradient -----------------------===//

#include "Frontend/Differentiate/Sweep.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SetOperations.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

bool gradients::holdsFloats(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(getElementTypeOrSelf(type)));
}

bool gradients::isFloatMemRef(Value value) {
  return isa<BaseMemRefType>(value.getType()) && holdsFloats(value.getType());
}

bool gradients::mayWrite(OpOperand &use) {
  return isa<BaseMemRefType>(use.get().getType()) &&
         !isa<LoadOp, GatherOp, memref::LoadOp, memref::DimOp>(use.getOwner());
}

/// Whether the derivative of `op` is zero wherever there is one. A bitcast is
/// no such op, as the bits may become the float again.
static bool isPiecewiseConstant(Operation *op) {
  auto reduce = asReduction(op);
  return (reduce && reduce.getReduction().isArgKind()) ||
         isa<arith::CmpFOp, arith::CmpIOp, arith::FPToSIOp, arith::FPToUIOp,
             arith::SIToFPOp, arith::UIToFPOp, math::CeilOp, math::FloorOp,
             math::RoundOp, math::RoundEvenOp, math::TruncOp, math::IsNaNOp,
             math::IsInfOp, math::IsFiniteOp, math::IsNormalOp, memref::DimOp,
             tensor::DimOp>(op);
}

namespace {
/// Which values vary with which. A memref stands for its contents.
struct Dependences {
  using Edges = DenseMap<Value, SmallVector<Value, 2>>;

  void connect(Value from, ValueRange to) {
    for (Value value : to) {
      forward[from].push_back(value);
      backward[value].push_back(from);
    }
  }
  void connectEach(ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip_equal(from, to))
      connect(source, target);
  }
  void addOpaque(Operation *op);
  void add(Block &block);

  Edges forward, backward;
};
} // namespace

void Dependences::addOpaque(Operation *op) {
  SetVector<Value> read;
  SmallVector<Value> written(op->getResults());
  op->walk([&](Operation *inner) {
    for (OpOperand &use : inner->getOpOperands()) {
      read.insert(use.get());
      if (mayWrite(use))
        written.push_back(use.get());
    }
  });
  for (Value value : read)
    connect(value, written);
}

void Dependences::add(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      add(*loop.getBody());
      for (ValueRange from :
           {ValueRange(loop.getInitArgs()), loop.getYieldedValues()}) {
        connectEach(from, loop.getRegionIterArgs());
        connectEach(from, loop.getResults());
      }
    } else if (isa<scf::IfOp>(op)) {
      for (Region &region : op.getRegions())
        for (Block &side : region) {
          add(side);
          connectEach(side.getTerminator()->getOperands(), op.getResults());
        }
    } else if (auto sign = dyn_cast<math::CopySignOp>(op)) {
      connect(sign.getLhs(), op.getResults());
    } else if (!isPiecewiseConstant(&op)) {
      addOpaque(&op);
    }
  }
}

static DenseSet<Value> reach(ValueRange roots,
                             const Dependences::Edges &edges) {
  DenseSet<Value> reached;
  SmallVector<Value> pending(roots);
  while (!pending.empty())
    if (Value value = pending.pop_back_val(); reached.insert(value).second)
      llvm::append_range(pending, edges.lookup(value));
  return reached;
}

Activity gradients::findActive(Block &body, ValueRange inputs,
                               ValueRange outputs) {
  Dependences dependences;
  dependences.add(body);
  return llvm::set_intersection(reach(inputs, dependences.forward),
                                reach(outputs, dependences.backward));
}
