//===- StateMemory.cpp - States in scratch memory -------------------------===//

#include "Emit/StateMemory.h"
#include "Readers/Reader.h"

using namespace mlir;
using namespace tile;

Planes StateMemory::reserve(ArrayRef<Type> types, Val slots, int64_t width) {
  Planes planes;
  planes.memory = this;
  planes.width = width;
  for (Type type : types) {
    Val &size = sizes.try_emplace(type, slots.like(0)).first->second;
    Val start = ceilDiv(size, width);
    planes.starts.emplace_back(type, start);
    size = (start + slots) * width;
  }
  return planes;
}

void StateMemory::allocate(unsigned indexBits) {
  for (auto [type, size] : sizes) {
    plan.requireIndexable(size, indexBits);
    buffers[type] = plan.allocate(type, size).buffer;
  }
}

std::pair<Value, Val> Planes::locate(size_t component, Val slots) const {
  auto [type, start] = starts[component];
  return {memory->buffers.at(type), slots + start};
}

State Planes::load(Val slots, Val mask) const {
  return llvm::map_to_vector<4>(llvm::seq(starts.size()), [&](size_t i) {
    auto [buffer, index] = locate(i, slots);
    return gather(buffer, index, mask, width);
  });
}

void Planes::save(Val slots, Val mask, const State &state) const {
  for (auto [i, value] : llvm::enumerate(state)) {
    auto [buffer, index] = locate(i, slots);
    scatter(value, buffer, index, mask);
  }
}

Planes Planes::byElement() const {
  Planes narrow = *this;
  for (Val &start : llvm::make_second_range(narrow.starts))
    start = start * width;
  narrow.width = 1;
  return narrow;
}
