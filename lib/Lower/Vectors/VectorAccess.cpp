//===- VectorAccess.cpp - A gather or scatter of one vector ---------------===//

#include "Lower/Vectors/VectorAccess.h"

#include "Lower/Kernels.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace tile;

constexpr int64_t kMaxSingleLoads = 8;

Type tile::getStoredType(Type element) {
  return element.getIntOrFloatBitWidth() < 32 ? getRegisterType(element, 8)
                                              : element;
}

Val tile::pickLanes(Val vector, ArrayRef<int64_t> lanes) {
  return vector.getEmitter().emit<vector::ShuffleOp>(vector, vector, lanes);
}

namespace {

/// The access as contiguous rows, which it is if `isPossible`.
struct Rows {
  explicit Rows(const VectorAccess &access);

  Val isPossible, isUnmasked;
  int64_t length;
  Vals starts;
};

VectorType getVectorType(const VectorAccess &access) {
  return VectorType::get(computeProduct(access.shape) * access.runLength,
                         getStoredType(access.element));
}

Val slice(Val vector, int64_t begin, int64_t length) {
  return pickLanes(vector, llvm::to_vector(llvm::seq(begin, begin + length)));
}

Val concatenate(Val a, Val b) {
  int64_t lanes = cast<VectorType>(a.getType()).getNumElements();
  return a.getEmitter().emit<vector::ShuffleOp>(
      a, b, llvm::to_vector(llvm::seq(2 * lanes)));
}

/// Calls `visit` with each lane whose mask is true, and its element's index.
void forEachLane(const VectorAccess &access,
                 function_ref<void(Val, Val)> visit) {
  Emitter &e = access.buffer.getEmitter();
  Val end = e.index(getVectorType(access).getNumElements());
  // A mask that ends a line only shortens the loop.
  if (access.mask && access.shape.size() == 1 && access.runLength == 1)
    for (const Bounds::Below &bound : access.mask->bounds)
      if (bound.index.strides[0].is(1) && !bound.isUnsigned)
        end = select(bound.index.base < 0, end,
                     min(end, max(bound.end, 0) - max(bound.index.base, 0)));

  e.loop(e.index(0), end, 1, [&](Val lane) {
    Val run = lane / access.runLength;
    Vals coordinates = delinearize(run, access.shape);
    auto extract = [&](Val vector) {
      return e.emit<vector::ExtractOp>(vector, OpFoldResult(Value(run)));
    };
    e.when(access.mask ? access.mask->at(coordinates)
                       : ne(extract(access.maskVector.zext(e.getI8Type())), 0),
           [&] {
             Val index = access.indices ? access.indices->at(coordinates)
                                        : extract(access.indexVector);
             visit(lane, index * access.runLength + lane % access.runLength);
           });
  });
}

void copyElement(Emitter &e, Value from, Value source, Value to, Value place) {
  memref::StoreOp::create(e, memref::LoadOp::create(e, from, source), to,
                          place);
}

} // namespace

Rows::Rows(const VectorAccess &access) : length(access.runLength) {
  Emitter &e = access.buffer.getEmitter();
  isPossible = e.boolean(access.indices.has_value());
  if (!access.indices)
    return;
  ArrayRef<int64_t> outer = access.shape;
  for (; !outer.empty(); outer = outer.drop_back()) {
    Val stride = access.indices->strides[outer.size() - 1];
    Val continues = eq(stride, length / access.runLength);
    if (outer.back() > 1 && length > 1 && !continues.is(1))
      break;
    if (outer.back() > 1)
      isPossible = isPossible & continues;
    length *= outer.back();
  }
  isUnmasked = access.mask ? access.mask->isAllTrue(access.shape)
                           : e.emit<vector::ReductionOp>(
                                 vector::CombiningKind::AND, access.maskVector);
  isPossible = isPossible & isUnmasked;
  for (int64_t row : llvm::seq(computeProduct(outer)))
    starts.push_back(access.indices->at(delinearize(e.index(row), outer)) *
                     access.runLength);
}

/// The shape without the axes along which the same elements are accessed.
static SmallVector<int64_t> dropRepeats(const VectorAccess &access) {
  SmallVector<int64_t> shape(access.shape);
  if (!access.indices || !access.mask || access.runLength != 1)
    return shape;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (access.indices->strides[axis].is(0) &&
        llvm::all_of(access.mask->bounds, [&](const Bounds::Below &bound) {
          return bound.index.strides[axis].is(0);
        }))
      extent = 1;
  return shape;
}

/// A line of elements with a stride other than 1, and no mask. With a short one
/// it loads the vectors that cover them, of which the last ends where they do.
static Val loadStepped(const VectorAccess &access, VectorType type) {
  Emitter &e = access.buffer.getEmitter();
  int64_t lanes = type.getNumElements(),
          step = access.indices->strides[0].getConstant().value_or(0);
  if (step < 2 || step > kMaxStep) {
    auto elements =
        llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) -> Value {
          return memref::LoadOp::create(
              e, access.buffer, Value(access.indices->at(e.index(lane))));
        });
    return e.emit<vector::FromElementsOp>(type, elements);
  }
  Val picked;
  for (int64_t next = 0; next < lanes;) {
    int64_t first = std::min<int64_t>(llvm::alignDown(next * step, lanes),
                                      (lanes - 1) * (step - 1));
    Val loaded = e.emit<vector::LoadOp>(
        type, access.buffer, ValueRange{access.indices->base + first});
    auto places = llvm::to_vector(llvm::seq(next));
    for (; next < lanes && next * step < first + lanes; ++next)
      places.push_back(lanes + next * step - first);
    places.resize(lanes, vector::ShuffleOp::kPoisonIndex);
    picked =
        e.emit<vector::ShuffleOp>(picked ? picked : loaded, loaded, places);
  }
  return picked;
}

Val VectorAccess::load() const {
  Emitter &e = buffer.getEmitter();
  if (SmallVector<int64_t> fewer = dropRepeats(*this);
      ArrayRef(fewer) != shape) {
    VectorAccess once = *this;
    once.shape = fewer;
    return pickLanes(once.load(), traceBroadcast(fewer, shape));
  }
  VectorType type = getVectorType(*this);
  Rows rows(*this);
  auto loadRows = [&] {
    Vals loaded;
    for (Val start : rows.starts)
      loaded.push_back(e.emit<vector::LoadOp>(
          VectorType::get(rows.length, type.getElementType()), buffer,
          ValueRange{start}));
    return Vals{combinePairwise<Val>(loaded, concatenate)};
  };
  auto loadLanes = [&] {
    Value slot = getSlot(type), first = e.index(0);
    vector::StoreOp::create(
        e, arith::ConstantOp::create(e, e.getZeroAttr(type)), slot, first);
    forEachLane(*this, [&](Val lane, Val index) {
      copyElement(e, buffer, index, slot, lane);
    });
    return Vals{e.emit<vector::LoadOp>(type, slot, ValueRange{first})};
  };
  auto loadOtherwise = [&] {
    bool isLine = indices && shape.size() == 1 && runLength == 1 &&
                  !indices->strides[0].is(1);
    // A longer line would multiply the code.
    if (!isLine ||
        (shape[0] > kMaxSingleLoads && !indices->strides[0].getConstant()))
      return loadLanes();
    return e.usually(
        rows.isUnmasked, [&] { return Vals{loadStepped(*this, type)}; },
        loadLanes);
  };
  Val values = e.usually(rows.isPossible, loadRows, loadOtherwise)[0];
  return element.isInteger(1) ? ne(values, 0) : values.bitcast(element);
}

void VectorAccess::store(Val values) const {
  Emitter &e = buffer.getEmitter();
  VectorType type = getVectorType(*this);
  values = element.isInteger(1) ? values.zext(type.getElementType())
                                : values.bitcast(type.getElementType());
  Rows rows(*this);
  auto storeRows = [&] {
    for (auto [row, start] : llvm::enumerate(rows.starts))
      vector::StoreOp::create(e, slice(values, row * rows.length, rows.length),
                              buffer, ValueRange{start});
    return Vals();
  };
  auto storeLanes = [&] {
    Value slot = getSlot(type);
    vector::StoreOp::create(e, values, slot, ValueRange{e.index(0)});
    forEachLane(*this, [&](Val lane, Val index) {
      copyElement(e, slot, lane, buffer, index);
    });
    return Vals();
  };
  e.usually(rows.isPossible, storeRows, storeLanes);
}

void VectorAccess::add(Val values) const {
  Emitter &e = buffer.getEmitter();
  Type type = getStoredType(element);
  forEachLane(*this, [&](Val lane, Val index) {
    Val term = e.emit<vector::ExtractOp>(values, OpFoldResult(Value(lane)));
    if (element == type) {
      auto kind = element.isInteger() ? arith::AtomicRMWKind::addi
                                      : arith::AtomicRMWKind::addf;
      memref::AtomicRMWOp::create(e, kind, term, buffer, ValueRange{index});
      return;
    }
    // Halves are stored as integers.
    auto update =
        memref::GenericAtomicRMWOp::create(e, buffer, ValueRange{index});
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(&update.body().front());
    Val before = e(update.getCurrentValue());
    Val sum = e.emit<AddFOp>(before.bitcast(element), term,
                             Rounding::ToNearestEven, /*flush_to_zero=*/false);
    memref::AtomicYieldOp::create(e, sum.bitcast(type));
  });
}

void VectorAccess::publish(Val words) const {
  Emitter &e = buffer.getEmitter();
  forEachLane(*this, [&](Val lane, Val index) {
    Val word = e.emit<vector::ExtractOp>(words, OpFoldResult(Value(lane)));
    memref::AtomicRMWOp::create(e, arith::AtomicRMWKind::assign,
                                markPublished(word), buffer, ValueRange{index});
  });
}

Val VectorAccess::await() const {
  Emitter &e = buffer.getEmitter();
  VectorType type = getVectorType(*this);
  Value slot = getSlot(type), first = e.index(0);
  vector::StoreOp::create(e, arith::ConstantOp::create(e, e.getZeroAttr(type)),
                          slot, first);
  forEachLane(*this, [&](Val lane, Val index) {
    // An update that changes nothing is `memref`'s one atomic load.
    Vals words = awaitPublished(e, 1, [&](int64_t) {
      return e.emit<memref::AtomicRMWOp>(arith::AtomicRMWKind::ori,
                                         e.integer(e.getI64Type(), 0), buffer,
                                         ValueRange{index});
    });
    memref::StoreOp::create(e, words[0], slot, Value(lane));
  });
  return e.emit<vector::LoadOp>(type, slot, ValueRange{first});
}
