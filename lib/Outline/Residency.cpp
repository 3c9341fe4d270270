//===- Residency.cpp - Tensors that stay on the device --------------------===//
//
// The block that defines a handle owns it, and releases it after its last use
// there. Control flow passes on a share of its own, so no path needs to know
// what another did.
//
//===----------------------------------------------------------------------===//

#include "Outline/Outline.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;

namespace {

/// Operands that control flow passes on, and the values that they become.
struct Edge {
  SmallVector<OpOperand *, 2> sources;
  SmallVector<Value, 2> targets;
  /// What a loop starts with. It moves once, so it doesn't decide anything.
  OpOperand *start = nullptr;
};

class Residency {
public:
  Residency(ModuleOp module, Calls &calls) : module(module), calls(calls) {}
  void run();

private:
  void findEdges(func::FuncOp function, ArrayRef<Operation *> users);
  void findEdges();
  void chooseEdges();
  void convert(Value target);
  Value findHandle(OpOperand &use);
  Value upload(OpOperand &use);
  void release(Value handle);

  ModuleOp module;
  Calls &calls;
  SmallVector<Edge> edges;
  /// For a tensor that no stand-in gives, or that one only fetches.
  DenseMap<Value, Value> handles;
};

} // namespace

void Residency::findEdges(func::FuncOp function, ArrayRef<Operation *> users) {
  if (!function.isPrivate() || function.isExternal() ||
      !llvm::all_of(users, llvm::IsaPred<func::CallOp>))
    return;
  for (BlockArgument argument : function.getArguments()) {
    Edge &edge = edges.emplace_back(Edge{.targets = {argument}});
    for (Operation *call : users)
      edge.sources.push_back(&call->getOpOperand(argument.getArgNumber()));
  }
  for (unsigned i : llvm::seq(function.getNumResults())) {
    Edge &edge = edges.emplace_back();
    for (func::ReturnOp end : function.getOps<func::ReturnOp>())
      edge.sources.push_back(&end->getOpOperand(i));
    for (Operation *call : users)
      edge.targets.push_back(call->getResult(i));
  }
}

void Residency::findEdges() {
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  module.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](func::FuncOp function) {
          findEdges(function, users.getUsers(function));
        })
        .Case([&](scf::ForOp loop) {
          for (BlockArgument carried : loop.getRegionIterArgs())
            edges.push_back({{loop.getTiedLoopYieldedValue(carried)},
                             {carried, loop.getTiedLoopResult(carried)},
                             loop.getTiedLoopInit(carried)});
        })
        .Case([&](scf::IfOp branch) {
          for (auto [i, result] : llvm::enumerate(branch.getResults()))
            edges.push_back({{&branch.thenYield()->getOpOperand(i),
                              &branch.elseYield()->getOpOperand(i)},
                             {result}});
        })
        .Case([&](scf::WhileOp loop) {
          for (auto [i, carried] : llvm::enumerate(loop.getBeforeArguments()))
            edges.push_back({{&loop.getYieldOp()->getOpOperand(i)},
                             {carried},
                             &loop->getOpOperand(i)});
          for (auto [i, passed] : llvm::enumerate(loop.getAfterArguments()))
            edges.push_back({{&loop.getConditionOp().getArgsMutable()[i]},
                             {passed, loop.getResult(i)}});
        });
  });
}

/// Adds all that can be reached from `values`.
static void spread(SetVector<Value> &values,
                   const DenseMap<Value, SmallVector<Value>> &next) {
  for (size_t i = 0; i < values.size(); ++i)
    values.insert_range(next.lookup(values[i]));
}

/// Keeps those on a way from one stand-in to another.
void Residency::chooseEdges() {
  DenseMap<Value, SmallVector<Value>> forward, backward;
  for (const Edge &edge : edges)
    for (Value target : edge.targets) {
      for (OpOperand *source : edge.sources) {
        forward[source->get()].push_back(target);
        backward[target].push_back(source->get());
      }
      if (edge.start)
        backward[target].push_back(edge.start->get());
    }
  SetVector<Value> given, wanted;
  for (Operation *op : calls.getOps()) {
    given.insert_range(op->getResults());
    wanted.insert_range(op->getOperands());
  }
  spread(given, forward);
  spread(wanted, backward);
  llvm::erase_if(edges, [&](const Edge &edge) {
    return llvm::none_of(edge.targets, [&](Value target) {
      return given.contains(target) && wanted.contains(target);
    });
  });
}

static OpBuilder after(Value value) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  return builder;
}

/// Makes it a handle, and has its users read what is fetched from that.
void Residency::convert(Value target) {
  Emitter e(target.getLoc(), after(target));
  Operation *fetch = calls.add(e, target, target.getType());
  target.replaceAllUsesExcept(fetch->getResult(0), fetch);
  target.setType(LLVM::LLVMPointerType::get(e.getContext()));
  handles[fetch->getResult(0)] = target;
}

/// Whether the use is over once the op around it in the value's block is.
static bool isNested(OpOperand &use) {
  Operation *op = use.getOwner();
  while (op->getBlock() != use.get().getParentBlock())
    if (op = op->getParentOp(); !isa<scf::SCFDialect>(op->getDialect()))
      return false;
  return true;
}

Value Residency::findHandle(OpOperand &use) {
  return isNested(use)
             ? handles.lookup_or(use.get(), calls.getHandle(use.get()))
             : Value();
}

/// All the uses of a tensor share one copy, which is made outside their loops.
Value Residency::upload(OpOperand &use) {
  if (Value known = findHandle(use))
    return known;
  Value tensor = use.get();
  bool isShared = isNested(use);
  Emitter e(use.getOwner()->getLoc(),
            isShared ? after(tensor) : OpBuilder(use.getOwner()));
  Value handle = calls.add(e, tensor, tensor.getType())->getResult(1);
  if (isShared)
    handles[tensor] = handle;
  return handle;
}

void Residency::release(Value handle) {
  Block *block = handle.getParentBlock();
  Operation *last = nullptr;
  for (Operation *user : handle.getUsers())
    if (user = block->findAncestorOpInBlock(*user);
        !last || last->isBeforeInBlock(user))
      last = user;
  Emitter e(handle.getLoc(), after(handle));
  if (last)
    e.setInsertionPointAfter(last);
  calls.release(e, handle);
}

void Residency::run() {
  findEdges();
  chooseEdges();
  SmallVector<Operation *> launches(calls.getOps());
  SmallVector<Value> owned;
  for (const Edge &edge : edges)
    for (Value target : edge.targets)
      convert(owned.emplace_back(target));

  module.walk([&](tensor::DimOp dim) {
    if (Value handle = findHandle(dim.getSourceMutable())) {
      Emitter e(dim.getLoc(), OpBuilder(dim));
      IRRewriter(dim).replaceOp(dim,
                                calls.getExtent(e, handle, dim.getIndex()));
    }
  });
  for (Edge &edge : edges) {
    if (edge.start)
      edge.sources.push_back(edge.start);
    for (OpOperand *source : edge.sources) {
      Value handle = upload(*source);
      Emitter e(source->getOwner()->getLoc(), OpBuilder(source->getOwner()));
      source->set(calls.share(e, handle));
    }
  }
  DenseMap<Value, unsigned> readers;
  for (Operation *launch : launches)
    for (Value operand : launch->getOperands())
      ++readers[operand];
  // A tensor that is read once is left to its call, which can page it.
  for (Operation *launch : launches)
    for (OpOperand &use : launch->getOpOperands())
      if (Value tensor = use.get();
          isa<TensorType>(tensor.getType()) && isNested(use) &&
          (findHandle(use) || readers[tensor] > 1 ||
           tensor.getParentBlock() != launch->getBlock()))
        use.set(upload(use));

  for (Operation *op : calls.getOps())
    for (Value handle : op->getResults().take_back(op->getNumResults() / 2))
      if (!handle.use_empty())
        owned.push_back(handle);
  for (Value handle : owned)
    release(handle);
  module.walk([](func::FuncOp function) {
    auto ends = function.getOps<func::ReturnOp>();
    if (!ends.empty())
      function.setType(FunctionType::get(function.getContext(),
                                         function.front().getArgumentTypes(),
                                         (*ends.begin()).getOperandTypes()));
  });
}

void tile::keepOnDevice(ModuleOp module, Calls &calls) {
  Residency(module, calls).run();
}
