//===- Views.cpp - A kernel's buffers as WGSL variables -------------------===//

#include "Target/WGSL/Modules.h"

#include "Emulate/Words.h"
#include "tile/Dialect/TileOps.h"

#include <map>

using namespace mlir;
using namespace tile;
using namespace tile::wgsl;

/// WebGPU's default for `maxStorageBuffersPerShaderStage`.
constexpr size_t kMaxViews = 8;

static auto getBuffers(gpu::GPUFuncOp kernel) {
  return llvm::make_filter_range(
      kernel.getArguments().take_front(kernel.getNumArguments()),
      [](Value argument) { return isa<MemRefType>(argument.getType()); });
}

/// The widest first.
static SmallVector<View> getViewsOf(BlockArgument buffer) {
  std::map<int64_t, Type, std::greater<>> types;
  for (Operation *access : buffer.getUsers())
    types[getStorageBytes(getAccessType(access))] = getAccessType(access);
  bool isWritable = !llvm::all_of(buffer.getUsers(), llvm::IsaPred<ReadOp>);
  bool isAtomic = llvm::any_of(buffer.getUsers(), isAtomicAccess);
  return llvm::map_to_vector(llvm::make_second_range(types), [&](Type type) {
    return View{buffer, type, isWritable, isAtomic};
  });
}

SmallVector<View> wgsl::getViews(gpu::GPUFuncOp kernel) {
  SmallVector<View> views;
  for (BlockArgument buffer : getBuffers(kernel))
    views.append(getViewsOf(buffer));
  return views;
}

static void splitAllBut(Value buffer, Type kept) {
  for (Operation *access : llvm::to_vector(buffer.getUsers()))
    if (getAccessType(access) != kept)
      splitIntoWords(access);
}

void wgsl::limitViews(gpu::GPUFuncOp kernel) {
  for (BlockArgument buffer : getBuffers(kernel))
    if (SmallVector<View> views = getViewsOf(buffer); views.size() > 1)
      splitAllBut(buffer, views[0].isWritable ? Type() : views[0].element);
  for (BlockArgument buffer : getBuffers(kernel))
    if (getViews(kernel).size() > kMaxViews && getViewsOf(buffer).size() > 1)
      splitAllBut(buffer, Type());
}
