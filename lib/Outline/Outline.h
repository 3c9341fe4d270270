//===- Outline.h - Tile's part of a larger program --------------*- C++ -*-===//
//
// An *island* is a run of reductions and the work that fuses with them, whose
// results nothing else needs until the last. Each becomes one program.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_OUTLINE_OUTLINE_H
#define TILE_LIB_OUTLINE_OUTLINE_H

#include "Support/Emitter.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace tile {

/// A copy of some of a block's ops, as the one function of a module.
struct Island {
  /// The ops are in order, and nothing between them uses their results.
  explicit Island(ArrayRef<Operation *> ops);

  OwningOpRef<ModuleOp> module;
  /// What the function's arguments and results stand for.
  SmallVector<Value> inputs, outputs;
  /// The originals of the function's ops, each after those that it uses.
  SmallVector<Operation *> originals;
};

/// Whether only Tile can do `op`.
bool needsTile(Operation *op);

/// Moves the ops of each island next to one another, and calls `visit`, which
/// may replace them.
LogicalResult
forEachIsland(Block &block,
              function_ref<LogicalResult(ArrayRef<Operation *>)> visit);

/// Stand-ins for calls to libtile, while the tensors between them are placed.
/// Each operand is a scalar, a tensor or a *handle*, which is a tensor on the
/// device. Each result is there twice: first all as tensors, then as handles.
class Calls {
public:
  Calls(ModuleOp module, StringRef device) : module(module), device(device) {}

  /// With no `program` it only moves its operand, to the device or from it.
  Operation *add(Emitter &e, ValueRange operands, TypeRange results,
                 std::string program = {});
  auto getOps() const { return llvm::make_first_range(programs); }
  bool contains(Operation *op) const { return programs.contains(op); }
  /// The other form of a stand-in's tensor, or null for any other value.
  Value getHandle(Value tensor) const;

  /// These build what Outlined.h has of the same names.
  Value getExtent(Emitter &e, Value handle, Value axis);
  Value share(Emitter &e, Value handle);
  void release(Emitter &e, Value handle);

  /// Replaces each stand-in by a call to a new function, or drops it if nothing
  /// uses it.
  LogicalResult lower();

private:
  Value call(Emitter &e, StringRef name, Type result, ValueRange operands);
  Value embed(Emitter &e, StringRef bytes);
  void pass(Emitter &e, Value call, Value argument);
  Value place(Emitter &e, Value call, int64_t number, RankedTensorType type);
  void lower(Operation *op, StringRef program);

  ModuleOp module;
  StringRef device;
  SymbolTable symbols{module};
  llvm::MapVector<Operation *, std::string> programs;
  DenseMap<Attribute, StringAttr> globals;
  bool hasFailed = false;
};

/// Has the stand-ins pass handles to one another, through loops, branches and
/// calls of private functions.
void keepOnDevice(ModuleOp module, Calls &calls);

} // namespace tile

#endif // TILE_LIB_OUTLINE_OUTLINE_H
