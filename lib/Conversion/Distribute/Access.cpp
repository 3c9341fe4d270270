//===- Access.cpp - One thread's share of a gather or scatter -------------===//

#include "Conversion/Distribute/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

namespace {

constexpr int64_t kMaxAccessBytes = 16;

/// How a run is cut into loads or stores.
struct Pieces {
  explicit Pieces(const Access &access)
      : stored(access.element.isInteger(1)
                   ? access.buffer.getEmitter().getI8Type()
                   : access.element),
        width(std::min(access.runLength,
                       kMaxAccessBytes / getStorageBytes(stored))),
        count(access.runLength / width),
        type(width == 1 ? stored : VectorType::get(width, stored)) {}

  Type stored;
  int64_t width, count;
  Type type;
};

Val anyOf(ArrayRef<Val> masks) {
  return combinePairwise(masks, [](Val a, Val b) { return a | b; });
}

/// Replaces each masked value by one that isn't masked, given that there is
/// one.
Vals fillMasked(Vals values, ArrayRef<Val> masks) {
  Val live = values.back();
  for (size_t i : llvm::reverse(llvm::seq(values.size() - 1)))
    live = select(masks[i], values[i], live);
  for (auto [value, mask] : llvm::zip_equal(values, masks))
    value = select(mask, value, live);
  return values;
}

} // namespace

Vals Access::load() const {
  if (indices.empty())
    return {};
  Emitter &e = buffer.getEmitter();
  Pieces pieces(*this);
  auto getZero = [&](Type type) {
    return e.emit<arith::ConstantOp>(e.getZeroAttr(type));
  };
  auto readAll = [&] {
    Vals loaded;
    for (Val index : fillMasked(indices, masks))
      for (int64_t i = 0; i < pieces.count; ++i)
        loaded.push_back(
            e.emit<ReadOp>(pieces.type, buffer, index * pieces.count + i));
    return loaded;
  };
  Vals zeros(indices.size() * pieces.count, getZero(pieces.type));

  Vals values;
  for (Val loaded : e.when(anyOf(masks), readAll, zeros))
    for (int64_t i = 0; i < pieces.width; ++i) {
      Val value =
          pieces.width == 1 ? loaded : e.emit<vector::ExtractOp>(loaded, i);
      if (pieces.stored != element)
        value = ne(value, 0);
      if (indices.size() > 1)
        value =
            select(masks[values.size() / runLength], value, getZero(element));
      values.push_back(value);
    }
  return values;
}

void Access::store(ArrayRef<Val> values, Val isOwner) const {
  if (indices.empty())
    return;
  Emitter &e = buffer.getEmitter();
  Pieces pieces(*this);
  e.when(isOwner & anyOf(masks), [&] {
    SmallVector<Vals> runs(indices.size());
    for (int64_t i = 0; i < runLength; ++i) {
      Vals across;
      for (size_t run = 0; run < runs.size(); ++run)
        across.push_back(values[run * runLength + i]);
      for (auto [run, value] : llvm::zip_equal(runs, fillMasked(across, masks)))
        run.push_back(pieces.stored == element ? value
                                               : value.zext(pieces.stored));
    }
    for (auto [run, index] : llvm::zip_equal(runs, fillMasked(indices, masks)))
      for (int64_t i = 0; i < pieces.count; ++i) {
        auto piece = ArrayRef(run).slice(i * pieces.width, pieces.width);
        Val value =
            pieces.width == 1
                ? piece[0]
                : e.emit<vector::FromElementsOp>(pieces.type, toValues(piece));
        WriteOp::create(e, value, buffer, index * pieces.count + i);
      }
  });
}
