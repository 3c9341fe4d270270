//===- Words.cpp - Accesses to memory, and their words --------------------===//

#include "Emulate/Words.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;

namespace tile {

int64_t countElements(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

Vals split(Val value) {
  if (!isa<VectorType>(value.getType()))
    return {value};
  Vals elements;
  for (int64_t i = 0; i < countElements(value.getType()); ++i)
    elements.push_back(value.getEmitter().emit<vector::ExtractOp>(value, i));
  return elements;
}

Val join(ArrayRef<Val> elements, Type type) {
  if (!isa<VectorType>(type))
    return elements[0];
  return elements[0].getEmitter().emit<vector::FromElementsOp>(
      type, toValues(elements));
}

Value getBuffer(Operation *access) {
  return access->getOperand(access->getNumOperands() - 2);
}

Type getAccessType(Operation *access) {
  return isa<ReadOp>(access) ? access->getResult(0).getType()
                             : access->getOperand(0).getType();
}

bool isAtomicAccess(Operation *op) {
  return isa<AtomicOp, AddToOp, CompareExchangeOp>(op);
}

bool isWorkgroupMemory(Value buffer) {
  return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(
      cast<MemRefType>(buffer.getType()));
}

void splitIntoWords(Operation *access) {
  Type type = getAccessType(access);
  int64_t count = countElements(type);
  if (count == 1)
    return;
  Emitter e(access->getLoc(), OpBuilder(access));
  Value buffer = getBuffer(access);
  Val first = e(access->getOperands().back()) * count;
  if (auto write = dyn_cast<WriteOp>(access)) {
    for (auto [i, word] : llvm::enumerate(split(e(write.getValue()))))
      WriteOp::create(e, word, buffer, first + i);
    return write.erase();
  }
  Vals words;
  for (int64_t i = 0; i < count; ++i)
    words.push_back(e.emit<ReadOp>(e.getI32Type(), buffer, first + i,
                                   cast<ReadOp>(access).getUniform()));
  IRRewriter(access).replaceOp(access, Value(join(words, type)));
}

} // namespace tile
