//===- StateMemory.h - States in scratch memory -----------------*- C++ -*-===//

#ifndef TILE_LIB_EMIT_STATEMEMORY_H
#define TILE_LIB_EMIT_STATEMEMORY_H

#include "Kinds/Combiner.h"
#include "Plan/PlanBuilder.h"

namespace tile {

class StateMemory;

/// An array of states, with a plane for each component. It is addressed in
/// *slots* of a few states.
class Planes {
public:
  Planes() = default;

  State load(Val slots, Val mask = {}) const;
  void save(Val slots, Val mask, const State &state) const;
  /// A component's buffer, and the index of `slots` there.
  std::pair<Value, Val> locate(size_t component, Val slots) const;
  /// The same memory, in slots of one state.
  Planes byElement() const;

private:
  friend StateMemory;
  const StateMemory *memory = nullptr;
  SmallVector<std::pair<Type, Val>> starts;
  int64_t width = 1;
};

/// Planes of one type share a buffer, as a device binds only a few.
class StateMemory {
public:
  explicit StateMemory(PlanBuilder &plan) : plan(plan) {}
  StateMemory(const StateMemory &) = delete;

  Planes reserve(ArrayRef<Type> types, Val slots, int64_t width = 1);
  /// Once all is reserved, and before a kernel uses any.
  void allocate(unsigned indexBits);

private:
  friend Planes;
  PlanBuilder &plan;
  llvm::MapVector<Type, Val> sizes;
  DenseMap<Type, Value> buffers;
};

} // namespace tile

#endif // TILE_LIB_EMIT_STATEMEMORY_H
