//===- PackStorage.cpp - Memory as 32-bit words ---------------------------===//

#include "Emulate/Words.h"
#include "Support/Bits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tile {
#define GEN_PASS_DEF_PACKSTORAGEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

/// The words that hold an access of `type`. A narrow one has part of one.
static Type getWordsType(Type type) {
  Type word = IntegerType::get(type.getContext(), 32);
  int64_t count = getStorageBytes(type) / 4;
  return count > 1 ? VectorType::get(count, word) : word;
}

/// Elements lie in words from the low bits up, as memory is little-endian.
static Val pack(Val value) {
  int64_t bits = value.getWidth();
  Vals words;
  for (auto [i, element] : llvm::enumerate(split(value))) {
    if (int64_t shift = i * bits % 32)
      words.back() = words.back() | (toWords(element)[0] << shift);
    else
      words.append(toWords(element));
  }
  return join(words, getWordsType(value.getType()));
}

static Val unpack(Val packed, Type type) {
  Type element = getElementTypeOrSelf(type);
  int64_t bits = element.getIntOrFloatBitWidth();
  Vals words = split(packed), elements;
  for (int64_t i = 0; i < countElements(type); ++i) {
    Vals own(ArrayRef<Val>(words).slice(i * bits / 32, getNumWords(element)));
    own[0] = own[0] >> (i * bits % 32);
    elements.push_back(fromWords(own, element));
  }
  return join(elements, type);
}

namespace {

/// Where an access lies among the words.
struct Access {
  Access(Type type, Val index, bool hasStorage)
      : bytes(getStorageBytes(type)), index(index) {
    sharesWord = bytes < 4 && !hasStorage;
    stored = bytes < 4 && hasStorage
                 ? IntegerType::get(type.getContext(), bytes * 8)
                 : getWordsType(type);
  }
  Val getWordIndex() const { return index / (4 / bytes); }
  Val getShift() const {
    return (index % (4 / bytes)).zext(stored) * (bytes * 8);
  }

  int64_t bytes;
  Val index;
  bool sharesWord;
  Type stored;
};

void packRead(ReadOp op, bool hasStorage) {
  Emitter e(op.getLoc(), OpBuilder(op));
  Type type = op.getType();
  Access access(type, e(op.getIndex()), hasStorage);
  if (access.stored == type)
    return;
  Val words =
      e.emit<ReadOp>(access.stored, op.getBuffer(),
                     access.sharesWord ? access.getWordIndex() : access.index,
                     op.getUniform());
  if (access.sharesWord)
    words = words >> access.getShift();
  else if (access.bytes < 4)
    words = words.zext(e.getI32Type());
  IRRewriter(op).replaceOp(op, Value(unpack(words, type)));
}

void packWrite(WriteOp op, bool hasStorage) {
  Emitter e(op.getLoc(), OpBuilder(op));
  Access access(op.getValue().getType(), e(op.getIndex()), hasStorage);
  if (access.stored == op.getValue().getType())
    return;
  Val words = pack(e(op.getValue()));
  if (!access.sharesWord)
    return op.getValueMutable().assign(
        access.bytes < 4 ? words.zext(access.stored) : words);
  // Other threads own the rest of the word.
  Val index = access.getWordIndex(), shift = access.getShift();
  Val others = (llvm::maxUIntN(access.bytes * 8) << shift) ^ -1;
  AtomicOp::create(e, AtomicKind::And, others, op.getBuffer(), index, false);
  AtomicOp::create(e, AtomicKind::Or, words << shift, op.getBuffer(), index,
                   false);
  op.erase();
}

/// A masked load yields its vector from a branch, which must carry words too.
void packBranch(scf::IfOp op) {
  for (OpResult result : op.getResults()) {
    Type type = result.getType();
    if (!isa<VectorType>(type) || type == getWordsType(type))
      continue;
    for (scf::YieldOp yield : {op.thenYield(), op.elseYield()}) {
      Emitter e(op.getLoc(), OpBuilder(yield));
      OpOperand &operand = yield->getOpOperand(result.getResultNumber());
      auto read = operand.get().getDefiningOp<ReadOp>();
      // Reading the words directly saves taking them apart and back.
      if (read && read->hasOneUse() && getStorageBytes(type) >= 4)
        read.getResult().setType(getWordsType(type));
      else
        operand.set(pack(e(operand.get())));
    }
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    Emitter e(op.getLoc(), OpBuilder(op->getNextNode()));
    result.setType(getWordsType(type));
    Value unpacked = unpack(e(result), type);
    for (OpOperand *use : uses)
      use->set(unpacked);
  }
}

/// The buffers that can be arrays of `f16`. Other 16-bit types can't go in one,
/// as what looks like a NaN might change.
DenseSet<Value> findBuffersOfHalves(gpu::GPUModuleOp module,
                                    TargetAttr target) {
  auto writesHalf = [](Operation *op) {
    return isa<WriteOp>(op) && getAccessType(op).isF16();
  };
  DenseSet<Value> buffers;
  if (target.has(Native::F16))
    for (auto function : module.getOps<gpu::GPUFuncOp>())
      for (Value argument : function.getArguments())
        if (llvm::all_of(argument.getUsers(), writesHalf))
          buffers.insert(argument);
  return buffers;
}

struct PackStoragePass
    : TargetPass<tile::impl::PackStoragePassBase<PackStoragePass>> {
  LogicalResult runFor(TargetAttr target) override {
    if (target.has(Native::NarrowTypes)) {
      markAllAnalysesPreserved();
      return success();
    }
    gpu::GPUModuleOp module = getOperation();
    module.walk(packBranch);
    DenseSet<Value> halves = findBuffersOfHalves(module, target);
    auto hasStorage = [&](Operation *op) {
      Value buffer = getBuffer(op);
      Native needed = getStorageBytes(getAccessType(op)) == 1
                          ? Native::Storage8
                          : Native::Storage16;
      return !isWorkgroupMemory(buffer) &&
             (target.has(needed) || halves.contains(buffer));
    };
    module.walk([&](ReadOp op) { packRead(op, hasStorage(op)); });
    module.walk([&](WriteOp op) { packWrite(op, hasStorage(op)); });
    module.walk([](Operation *op) {
      if (isa<ReadOp, WriteOp>(op) && isWorkgroupMemory(getBuffer(op)))
        splitIntoWords(op);
    });
    // Folding removes the vectors of the old types.
    (void)applyPatternsGreedily(module, RewritePatternSet(&getContext()));
    return success();
  }
};

} // namespace
