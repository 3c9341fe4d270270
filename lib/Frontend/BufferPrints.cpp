//===- BufferPrints.cpp - Prints as records in a buffer -------------------===//
//
// docs/program-format.md gives the buffer's layout.
//
//===----------------------------------------------------------------------===//

#include "Support/Bits.h"
#include "Support/Emitter.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileOps.h"
#include "tile/Runtime/Program.h"

namespace tile {
#define GEN_PASS_DEF_BUFFERPRINTSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using runtime::kPrintHeaderWords;

/// What the runtime is told of a value: a tensor, with `i64` for `index`.
static RankedTensorType getPrintedType(PrintOp op) {
  Type type = op.getValue().getType(), scalar = getElementTypeOrSelf(type);
  auto tile = dyn_cast<RankedTensorType>(type);
  return RankedTensorType::get(
      tile ? tile.getShape() : ArrayRef<int64_t>(),
      scalar.isIndex() ? IntegerType::get(op.getContext(), 64) : scalar);
}

static int64_t countRecordWords(PrintOp op) {
  RankedTensorType type = getPrintedType(op);
  return kPrintHeaderWords +
         type.getNumElements() * (type.getElementTypeBitWidth() == 64 ? 2 : 1);
}

/// This many of a print's records fill the buffer. Later ones claim nothing, so
/// the count of words can't wrap, however much is printed.
static int64_t getMaxRecords(PrintOp op, int64_t capacity) {
  return capacity / countRecordWords(op) + 1;
}

/// The buffer has its counters, and then `capacity` words for records.
static void writeRecord(PrintOp op, int64_t number, Value buffer,
                        int64_t capacity) {
  int64_t bufferWords = cast<MemRefType>(buffer.getType()).getNumElements();
  Emitter e(op.getLoc(), OpBuilder(op));
  auto claim = [&](Val count, int64_t counter) {
    return e.emit<ClaimOp>(e.getI32Type(), count, buffer, e.index(counter));
  };
  Val mayFit =
      lessUnsigned(claim(e.i32(1), 1 + number), getMaxRecords(op, capacity));
  Val claimed = claim(select(mayFit, e.i32(countRecordWords(op)), 0), 0);
  Val first =
      select(mayFit, min(claimed, capacity), capacity).zext(e.getIndexType()) +
      (bufferWords - capacity);

  // A scatter in the value's own shape moves nothing between threads.
  auto count = [&](ArrayRef<int64_t> shape) {
    return e.emit<IotaOp>(RankedTensorType::get(shape, e.getIndexType()),
                          IntegerAttr(), ValueRange());
  };
  auto store = [&](Val words, Val offsets) {
    Val indices = offsets + first;
    ScatterOp::create(e, e.splat(words, indices.getType()), buffer, indices,
                      indices < bufferWords);
  };
  Val fields = count({kPrintHeaderWords}), header = e.i32(number);
  for (auto [field, axis] :
       llvm::enumerate(std::array{GridDim::X, GridDim::Y, GridDim::Z}))
    header = select(eq(fields, field + 1),
                    e.emit<BlockIdOp>(axis).zext(e.getI32Type()), header);
  store(header, fields);

  RankedTensorType type = getPrintedType(op);
  if (type.getNumElements() == 0)
    return;
  Val value = e(op.getValue());
  Vals words = toWords(
      value.getElementType().isIndex() ? value.sext(e.getI64Type()) : value);
  Val offsets = count(type.getShape()) * words.size() + kPrintHeaderWords;
  for (auto [position, word] : llvm::enumerate(words))
    store(word, offsets + position);
}

/// Gives the labels and types of the kernel's prints.
static FailureOr<SmallVector<Attribute>> bufferPrints(KernelOp kernel,
                                                      int64_t capacity) {
  SmallVector<PrintOp> prints;
  kernel.walk([&](PrintOp op) { prints.push_back(op); });
  SmallVector<Attribute> table;
  if (prints.empty())
    return table;
  if (!kernel.isPublic())
    return prints[0].emitOpError("expected to be in a public kernel");

  int64_t mostClaimed = 0;
  for (PrintOp op : prints) {
    if (isa<VectorType>(op.getValue().getType()) ||
        isa<VectorType>(getElementTypeOrSelf(op.getValue())))
      return op.emitOpError("expected its vectors to be unpacked first");
    mostClaimed += getMaxRecords(op, capacity) * countRecordWords(op);
    table.push_back(StringAttr::get(op.getLabel(), getPrintedType(op)));
  }
  if (!llvm::isInt<32>(mostClaimed))
    return emitError(kernel.getLoc())
           << prints.size() << " prints are too many for a print buffer of "
           << 4 * capacity << " bytes; ask for a smaller one";

  auto type = MemRefType::get(1 + std::ssize(prints) + capacity,
                              IntegerType::get(kernel.getContext(), 32));
  if (failed(kernel.insertArgument(kernel.getNumArguments(), type, {},
                                   kernel.getLoc())))
    return failure();
  for (auto [number, op] : llvm::enumerate(prints)) {
    writeRecord(op, number, kernel.getArguments().back(), capacity);
    op.erase();
  }
  return table;
}

namespace {
struct BufferPrintsPass : tile::impl::BufferPrintsPassBase<BufferPrintsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (bytes < 0 || bytes > runtime::kMaxPrintBytes) {
      emitError(module.getLoc(), "expected a print buffer of 0 to ")
          << runtime::kMaxPrintBytes << " bytes, got " << bytes.getValue();
      return signalPassFailure();
    }
    TileDialect::PrintsAttrHelper helper(&getContext());
    NamedAttrList tables(helper.getAttr(module));
    for (KernelOp kernel : module.getOps<KernelOp>()) {
      auto table = bufferPrints(kernel, (bytes + 3) / 4);
      if (failed(table))
        signalPassFailure();
      else if (!table->empty())
        tables.set(kernel.getName(), ArrayAttr::get(&getContext(), *table));
    }
    if (!tables.empty())
      helper.setAttr(module, tables.getDictionary(&getContext()));
  }
};
} // namespace
