//===- Threads.h - How a workgroup's threads cooperate ----------*- C++ -*-===//
//
// All the traffic between threads is written here, once for every target.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_LOWER_THREADS_THREADS_H
#define TILE_LIB_LOWER_THREADS_THREADS_H

#include "Kinds/Combiner.h"
#include "Lower/Threads/Access.h"
#include "Lower/Threads/Layout.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace tile {

class Threads {
public:
  /// `e` must be at the start of `function`.
  Threads(Emitter &e, mlir::gpu::GPUFuncOp function, TargetAttr target,
          int64_t workgroupSize);

  /// Where in the tile this thread's register `reg` is, as `i32`.
  Val getCoordinate(const Layout &layout, int64_t reg, size_t axis);
  Val getFlatIndex(const Layout &layout, int64_t reg);
  /// Whether the register holds an element, as far as `axes` tell; all of them
  /// if it is empty.
  Val isInside(const Layout &layout, int64_t reg,
               llvm::ArrayRef<bool> axes = {});
  /// Whether this thread is the lowest of those that hold the same elements.
  Val isOwner(const Layout &layout);

  /// Merges each of `states` with its counterparts in the threads along the
  /// reduced axes. They all get the same bits.
  void reduce(llvm::MutableArrayRef<State> states, const Layout &layout,
              llvm::ArrayRef<bool> isReduced, Merge merge);
  /// Makes each of `states` the total of its counterparts along `axis`, in the
  /// order of the threads. Gives the total of those before this thread's.
  SmallVector<State> scan(llvm::MutableArrayRef<State> states,
                          const Layout &layout, size_t axis, bool isReversed,
                          const State &identity, Merge merge);
  /// The registers of a tile with the same elements, in row-major order.
  Vals relayout(llvm::ArrayRef<Val> registers, const Layout &from,
                const Layout &to);
  /// The registers of a tile that holds the elements at row-major `indices`.
  Vals take(llvm::ArrayRef<Val> registers, const Layout &from,
            llvm::ArrayRef<Val> indices, const Layout &to);
  /// Stages a tile for takes anywhere in what `build` builds, which must use
  /// workgroup memory for nothing else.
  void keepStaged(llvm::ArrayRef<Val> registers, const Layout &layout,
                  llvm::function_ref<void()> build);
  /// The element at a row-major index, in every thread. If `steers`, it may
  /// decide whether a barrier is reached.
  Val extract(llvm::ArrayRef<Val> registers, const Layout &layout, Val index,
              bool steers);
  /// As `tile.ticket` and `tile.claim`.
  Val takeTicket(mlir::Value counters, Val index, Val count);
  Val claimFrom(mlir::Value counters, Val index, Val count);
  /// As `tile.barrier`.
  void orderBuffers();

  int64_t getMemoryBytes() const { return memoryWords * 4; }

private:
  Val getPosition(int64_t stride, int64_t count);
  Val getOwner(const Layout &layout);
  State shuffle(const State &state, int64_t laneMask);
  /// The `count` threads that are `stride` apart meet, by a shuffle or through
  /// memory. `slot` is the lowest thread that has the same states as this one.
  struct Meeting {
    bool shuffles;
    int64_t stride, count;
    Val slot, firstSlot;
  };
  SmallVector<Meeting> planMeetings(const Layout &layout,
                                    llvm::ArrayRef<bool> isReduced);
  size_t countPerExchange(const State &state) const;
  /// Gives a way to read the states of the meeting's `k`th thread.
  std::function<SmallVector<State>(Val k)> post(llvm::ArrayRef<State> states,
                                                const Meeting &meeting);
  void exchange(llvm::MutableArrayRef<State> states, const Meeting &meeting,
                Merge merge);
  bool isInLoop();
  void reserve(int64_t words);
  void claim(int64_t words, int64_t alignment = 2);
  Access getStagedAccess(mlir::Type element, int64_t runLength, Vals indices,
                         Vals masks);
  void write(Val value, Val index, int64_t pitch);
  Val read(mlir::Type type, Val index, int64_t pitch, bool isUniform = false);
  /// Gives every thread what `produce` gives in the one for which `isSource`.
  Val share(Val isSource, mlir::Type type, llvm::function_ref<Val()> produce);
  void addStaged(llvm::ArrayRef<Val> registers, const Layout &layout);

  Emitter &e;
  mlir::gpu::GPUFuncOp function;
  int64_t workgroupSize;
  /// The threads that can shuffle together.
  int64_t subgroupSize;
  Val id;
  /// One array of words, and where in it the latest exchange starts.
  mlir::Value memory;
  int64_t memoryWords = 0, base = 0;
  /// The tile that the memory holds, for code in `block`.
  struct Staged {
    llvm::SmallVector<mlir::Value> registers;
    Layout layout;
    mlir::Block *block = nullptr;
    bool operator==(const Staged &) const = default;
  } staged;
  bool isKept = false;
  int64_t loopTrips = 0;
};

} // namespace tile

#endif // TILE_LIB_LOWER_THREADS_THREADS_H
