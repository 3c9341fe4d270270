//===- SplitTiles.cpp - Large tiles as loops over pieces ------------------===//
//
// A *piece* is a few neighbouring elements along a tile's last axis. A tile is
// either *held* in workgroup memory, row-major, or worked out a piece at a time
// where it is used. The last piece of a row may run past it. What it holds
// there is never used, and what it stores is overwritten by the next row.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Support/Kernels.h"
#include "Conversion/Support/Limits.h"
#include "Conversion/Vectorize/Lanes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_SPLITTILESPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

constexpr int64_t kPieceLength = 16;
/// Two levels of this many merges cover the largest tile.
constexpr int64_t kChainLength = 1024;
/// A longer chain of element-wise ops is broken by holding a tile.
constexpr int64_t kMaxDepth = 32;

bool isTile(Value value) { return isa<RankedTensorType>(value.getType()); }

ArrayRef<int64_t> getShape(Value tile) {
  return cast<ShapedType>(tile.getType()).getShape();
}

int64_t getPieceLength(ArrayRef<int64_t> shape) {
  return shape.empty()
             ? 1
             : std::min<int64_t>(kPieceLength,
                                 llvm::bit_ceil<uint64_t>(shape.back()));
}

struct Piece {
  Emitter &e;
  /// Of its first element.
  Vals coordinates;
  int64_t length;
  DenseMap<Value, Val> known = DenseMap<Value, Val>();

  Type getType(Type like) const {
    return RankedTensorType::get(length, getElementTypeOrSelf(like));
  }
  Val getLanes() const { return e.iota(length, 0); }
  Val getFlatIndices(ArrayRef<int64_t> shape) const {
    Val first = e.index(0);
    for (auto [coordinate, extent] : llvm::zip_equal(coordinates, shape))
      first = first * extent + coordinate;
    return getLanes() + first;
  }
  Val isInside(ArrayRef<int64_t> shape) const {
    return shape.empty() || shape.back() % length == 0
               ? e.splat(e.boolean(true), getLanes().getType())
               : getLanes() + coordinates.back() < shape.back();
  }
};

class Splitter {
public:
  explicit Splitter(KernelOp kernel)
      : kernel(kernel),
        e(kernel.getLoc(), OpBuilder::atBlockBegin(kernel.getBody())) {}
  void run();

private:
  Val getScalar(Value value) { return e(scalars.lookupOrDefault(value)); }
  Value allocate(Value tile);
  Val read(Value buffer, Val indices, Type element);
  void write(Value buffer, Val indices, Val values);
  void forEachPiece(ArrayRef<int64_t> shape, function_ref<void(Piece &)> visit);
  void copy(Value tile, Value buffer);
  Value hold(Value tile);

  bool defer(Operation *op);
  Val evaluate(Value value, Piece &piece);
  Vals compute(Operation *op, Piece &piece);
  Operation *cloneOn(Operation *op, ArrayRef<Val> operands, const Piece &like);
  template <typename Op>
  std::pair<Val, Val> locate(Op access, Value tile, Piece &piece);

  void convert(Operation *op);
  void convertConstant(Value tile, DenseElementsAttr elements);
  void convertExtract(tensor::ExtractOp op);
  void convertTranspose(TransposeOp op);
  void convertReduce(ReduceOp op);
  SmallVector<Value> pass(ValueRange from, ValueRange to);
  void convertStructured(Operation *op);

  KernelOp kernel;
  Emitter e;
  IRMapping scalars;
  DenseMap<Value, Value> buffers;
  struct Deferred {
    int64_t depth = 0;
    /// Whether it comes from scalars and coordinates alone.
    bool isFormula = true;
  };
  DenseMap<Value, Deferred> deferred;
};

} // namespace

//===----------------------------------------------------------------------===//
// Tiles in memory
//===----------------------------------------------------------------------===//

Value Splitter::allocate(Value tile) {
  Type element = getElementTypeOrSelf(tile);
  auto entry = OpBuilder::atBlockBegin(kernel.getBody());
  return memref::AllocaOp::create(
      entry, tile.getLoc(),
      MemRefType::get(computeProduct(getShape(tile)) + kPieceLength,
                      element.isIndex() ? e.getI64Type() : element));
}

Val Splitter::read(Value buffer, Val indices, Type element) {
  Val values =
      e.emit<GatherOp>(indices.withElements(getElementTypeOrSelf(buffer)),
                       buffer, indices, Value());
  return element.isIndex() ? values.sext(element) : values;
}

void Splitter::write(Value buffer, Val indices, Val values) {
  if (values.getElementType().isIndex())
    values = values.sext(e.getI64Type());
  ScatterOp::create(e, values, buffer, indices, Value());
}

void Splitter::forEachPiece(ArrayRef<int64_t> shape,
                            function_ref<void(Piece &)> visit) {
  int64_t length = getPieceLength(shape);
  ArrayRef<int64_t> outer = shape.drop_back(shape.empty() ? 0 : 1);
  e.loop(e.index(0), e.index(computeProduct(outer)), 1, [&](Val row) {
    Vals coordinates = delinearize(row, outer);
    e.loop(e.index(0), e.index(shape.empty() ? 1 : shape.back()), length,
           [&](Val column) {
             Piece piece{e, coordinates, length};
             if (!shape.empty())
               piece.coordinates.push_back(column);
             visit(piece);
           });
  });
}

void Splitter::copy(Value tile, Value buffer) {
  forEachPiece(getShape(tile), [&](Piece &piece) {
    write(buffer, piece.getFlatIndices(getShape(tile)), evaluate(tile, piece));
  });
}

Value Splitter::hold(Value tile) {
  if (Value buffer = buffers.lookup(tile))
    return buffer;
  Value buffer = allocate(tile);
  copy(tile, buffer);
  return buffer;
}

//===----------------------------------------------------------------------===//
// Pieces
//===----------------------------------------------------------------------===//

/// Leaves the op until it is used, if that is no more work than holding it.
bool Splitter::defer(Operation *op) {
  if (op->getNumResults() != 1 || isa<GatherOp, TakeOp>(op))
    return false;
  Deferred result;
  for (Value tile : llvm::make_filter_range(op->getOperands(), isTile)) {
    Deferred operand = deferred.lookup_or(tile, Deferred{0, false});
    result.depth = std::max(result.depth, operand.depth + 1);
    result.isFormula &= operand.isFormula;
  }
  bool isComputedOnce = op->hasOneUse() &&
                        op->user_begin()->getBlock() == op->getBlock() &&
                        !isa<BroadcastOp>(*op->user_begin());
  // Each broadcast works its operand out afresh, so they aren't shared.
  if (isa<BroadcastOp>(op) && result.depth > 1)
    result.isFormula = false;
  if (result.depth > kMaxDepth || !(result.isFormula || isComputedOnce))
    return false;
  deferred[op->getResult(0)] = result;
  return true;
}

Val Splitter::evaluate(Value value, Piece &piece) {
  if (!isTile(value))
    return getScalar(value);
  if (Val known = piece.known.lookup(value))
    return known;
  Value buffer = buffers.lookup(value);
  Val result = buffer ? read(buffer, piece.getFlatIndices(getShape(value)),
                             getElementTypeOrSelf(value))
                      : compute(value.getDefiningOp(), piece)[0];
  return piece.known[value] = result;
}

Operation *Splitter::cloneOn(Operation *op, ArrayRef<Val> operands,
                             const Piece &like) {
  IRMapping captured;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
        captured.map(operand, scalars.lookupOrDefault(operand));
  });
  Operation *copy = e.clone(*op, captured);
  copy->setOperands(toValues(operands));
  for (Value result : copy->getResults())
    result.setType(like.getType(result.getType()));
  return copy;
}

/// The indices and the mask for a piece of what is loaded or stored.
template <typename Op>
std::pair<Val, Val> Splitter::locate(Op access, Value tile, Piece &piece) {
  ArrayRef<int64_t> shape = getShape(tile);
  bool hasRuns = shape.size() > getShape(access.getIndices()).size();
  Piece run{e, Vals(ArrayRef(piece.coordinates).drop_back(hasRuns)), 1};
  auto spread = [&](Value value) {
    return hasRuns ? e.emit<BroadcastOp>(piece.getType(value.getType()),
                                         evaluate(value, run), ValueRange())
                   : evaluate(value, piece);
  };
  Val indices = spread(access.getIndices()), mask = piece.isInside(shape);
  if (hasRuns)
    indices =
        indices * shape.back() + piece.getLanes() + piece.coordinates.back();
  return {indices, access.getMask() ? mask & spread(access.getMask()) : mask};
}

Vals Splitter::compute(Operation *op, Piece &piece) {
  Value tile = op->getResult(0);
  Type type = piece.getType(tile.getType());
  Type element = getElementTypeOrSelf(type);
  if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)))
    return {e.constant(type, splat.getSplatValue<TypedAttr>())};
  if (auto iota = dyn_cast<IotaOp>(op)) {
    if (!iota.getAxis())
      return {piece.getFlatIndices(getShape(tile)).zext(element)};
    Val first = piece.coordinates[*iota.getAxis()];
    bool isLast = *iota.getAxis() + 1 == piece.coordinates.size();
    return {
        e.splat(isLast ? piece.getLanes() + first : first, type).zext(element)};
  }
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    ArrayRef<int64_t> from = getShape(broadcast.getInput());
    Piece source{e, piece.coordinates,
                 std::min(piece.length, getPieceLength(from))};
    for (auto [coordinate, extent] : llvm::zip_equal(source.coordinates, from))
      coordinate = extent == 1 ? e.index(0) : coordinate;
    return {e.emit<BroadcastOp>(type, evaluate(broadcast.getInput(), source),
                                ValueRange())};
  }
  if (auto gather = dyn_cast<GatherOp>(op)) {
    auto [indices, mask] = locate(gather, tile, piece);
    return {
        e.emit<GatherOp>(type, getScalar(gather.getMemref()), indices, mask)};
  }
  Vals operands = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value value) { return evaluate(value, piece); });
  return e(cloneOn(op, operands, piece)->getResults());
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

void Splitter::convertConstant(Value tile, DenseElementsAttr elements) {
  Value buffer = buffers[tile] = allocate(tile);
  auto all = llvm::to_vector(elements.getValues<Attribute>());
  all.resize(llvm::alignTo(all.size(), kPieceLength),
             all.empty() ? nullptr : all[0]);
  auto type = RankedTensorType::get(kPieceLength, elements.getElementType());
  for (size_t first = 0; first < all.size(); first += kPieceLength)
    write(buffer, e.iota(kPieceLength, 0) + first,
          e.emit<arith::ConstantOp>(DenseElementsAttr::get(
              type, ArrayRef(all).slice(first, kPieceLength))));
}

void Splitter::convertExtract(tensor::ExtractOp op) {
  Piece piece{e, {}, 1};
  for (auto [index, extent] :
       llvm::zip_equal(op.getIndices(), getShape(op.getTensor())))
    piece.coordinates.push_back(max(min(getScalar(index), extent - 1), 0));
  Val one = evaluate(op.getTensor(), piece);
  scalars.map(op.getResult(),
              Value(e.emit<tensor::ExtractOp>(one, ValueRange{e.index(0)})));
}

void Splitter::convertTranspose(TransposeOp op) {
  Value source = hold(op.getInput()), buffer = allocate(op);
  SmallVector<int64_t> strides = applyPermutation(
      computeStrides(getShape(op.getInput())), op.getPermutation());
  forEachPiece(getShape(op), [&](Piece &piece) {
    Val indices = piece.getLanes() * (strides.empty() ? 0 : strides.back());
    for (auto [coordinate, stride] :
         llvm::zip_equal(piece.coordinates, strides))
      indices = indices + coordinate * stride;
    Val values = e.emit<GatherOp>(piece.getType(source.getType()), source,
                                  indices, piece.isInside(getShape(op)));
    write(buffer, piece.getFlatIndices(getShape(op)), values);
  });
  buffers[op] = buffer;
}

void Splitter::convertReduce(ReduceOp op) {
  ArrayRef<int64_t> shape = op.getInputType().getShape();
  SmallVector<bool> isReduced = op.getReducedAxes();
  int64_t length = getPieceLength(shape);
  bool reducesLanes = !shape.empty() && isReduced.back();
  // The results' shape, and the pieces that go to one piece of them.
  SmallVector<int64_t> kept(shape), merged(shape);
  for (auto [axis, goes] : llvm::enumerate(isReduced))
    (goes ? kept : merged)[axis] = 1;
  if (reducesLanes)
    merged.back() = llvm::divideCeil(shape.back(), length);
  for (Value result : op.getResults())
    buffers[result] = allocate(result);

  auto merge = [&](const Vals &state, const Vals &other) {
    SmallVector<Value> both = toValues(state);
    SmallVector<Type> types(ValueRange(both).getTypes());
    both.append(toValues(other));
    auto map = MapOp::create(e, types, both);
    Operation *copy = cloneOn(op, state, {e, {}, length});
    map.getBody().takeBody(copy->getRegion(0));
    copy->erase();
    return e(map.getResults());
  };
  Vals identity;
  for (auto value : op.getIdentityAttr().getAsRange<TypedAttr>())
    identity.push_back(
        e.constant(RankedTensorType::get(length, value.getType()), value));

  forEachPiece(kept, [&](Piece &output) {
    auto mergeOne = [&](Val number, const Vals &state) {
      Piece piece{e, delinearize(number, merged), length};
      if (reducesLanes)
        piece.coordinates.back() = piece.coordinates.back() * length;
      for (auto [coordinate, start] :
           llvm::zip_equal(piece.coordinates, output.coordinates))
        coordinate = coordinate + start;
      Vals elements;
      for (auto [input, neutral] : llvm::zip_equal(op.getInputs(), identity))
        elements.push_back(
            select(piece.isInside(shape), evaluate(input, piece), neutral));
      return merge(state, elements);
    };
    Val count = e.index(computeProduct(merged));
    Vals state = e.loop(
        e.index(0), count, kChainLength, identity,
        [&](Val first, const Vals &earlier) {
          Val end = min(first + kChainLength, count);
          return merge(earlier, e.loop(first, end, 1, identity, mergeOne));
        });
    if (reducesLanes) {
      auto lanes = cast<ReduceOp>(cloneOn(op, state, output));
      lanes.removeAxisAttr();
      lanes.setKeepdims(true);
      state = e(lanes.getResults());
    }
    for (auto [result, values] : llvm::zip_equal(op.getResults(), state))
      write(buffers[result], output.getFlatIndices(kept), values);
  });
}

/// Copies the tiles of `from` to where those of `to` are held, and gives its
/// scalars.
SmallVector<Value> Splitter::pass(ValueRange from, ValueRange to) {
  // A loop's next values may come from any of its present ones.
  DenseMap<Value, Value> next;
  for (auto [source, target] : llvm::zip_equal(from, to)) {
    if (!isTile(source))
      continue;
    if (!buffers.contains(target))
      buffers[target] = allocate(target);
    copy(source, next[target] = allocate(target));
  }
  SmallVector<Value> passed;
  for (auto [source, target] : llvm::zip_equal(from, to)) {
    if (!isTile(source)) {
      passed.push_back(getScalar(source));
      continue;
    }
    Value buffer = std::exchange(buffers[target], next[target]);
    copy(target, buffer);
    buffers[target] = buffer;
  }
  return passed;
}

/// Control flow carries only the scalars.
void Splitter::convertStructured(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  auto whileLoop = dyn_cast<scf::WhileOp>(op);
  // What each terminator passes its values to.
  ValueRange carried = loop        ? ValueRange(loop.getRegionIterArgs())
                       : whileLoop ? ValueRange(whileLoop.getBeforeArguments())
                                   : ValueRange();
  ValueRange yielded = loop || whileLoop ? carried : op->getResults();
  ValueRange operands = op->getOperands();
  OperationState state(op->getLoc(), op->getName());
  for (Value control : operands.drop_back(carried.size()))
    state.addOperands(Value(getScalar(control)));
  state.addOperands(pass(operands.take_back(carried.size()), carried));
  state.addAttributes(op->getAttrs());
  for (auto [i, result] : llvm::enumerate(op->getResults())) {
    if (!isTile(result)) {
      state.addTypes(result.getType());
      continue;
    }
    Value buffer = loop ? buffers[carried[i]] : allocate(result);
    buffers[result] = buffer;
    if (whileLoop)
      buffers[whileLoop.getAfterArguments()[i]] = buffer;
  }
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = e.OpBuilder::create(state);
  scalars.map(llvm::make_filter_range(op->getResults(), std::not_fn(isTile)),
              copy->getResults());

  OpBuilder::InsertionGuard guard(e);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    Block *block = e.createBlock(&to);
    for (Value argument : from.getArguments())
      if (!isTile(argument))
        scalars.map(argument,
                    block->addArgument(argument.getType(), argument.getLoc()));
    for (Operation &nested : from.front().without_terminator())
      convert(&nested);
    Operation *end = from.front().getTerminator();
    if (auto condition = dyn_cast<scf::ConditionOp>(end))
      scf::ConditionOp::create(e, getScalar(condition.getCondition()),
                               pass(condition.getArgs(), op->getResults()));
    else
      scf::YieldOp::create(e, pass(end->getOperands(), yielded));
  }
}

void Splitter::convert(Operation *op) {
  e.setLoc(op->getLoc());
  if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
    return convertStructured(op);
  if (llvm::none_of(op->getOperands(), isTile) &&
      llvm::none_of(op->getResults(), isTile))
    return (void)e.clone(*op, scalars);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return convertReduce(reduce);
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return forEachPiece(getShape(scatter.getValue()), [&](Piece &piece) {
      auto [indices, mask] = locate(scatter, scatter.getValue(), piece);
      ScatterOp::create(e, evaluate(scatter.getValue(), piece),
                        getScalar(scatter.getMemref()), indices, mask,
                        scatter.getAdds());
    });
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return convertExtract(extract);

  Value tile = op->getResult(0);
  if (isa<ReshapeOp, ConvertLayoutOp>(op)) {
    Value buffer = hold(op->getOperand(0));
    buffers[tile] = buffer;
    return;
  }
  if (DenseElementsAttr elements;
      matchPattern(op, m_Constant(&elements)) && !elements.isSplat())
    return convertConstant(tile, elements);
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return convertTranspose(transpose);
  if (defer(op))
    return;

  auto take = dyn_cast<TakeOp>(op);
  Value source = take ? hold(take.getSource()) : Value();
  auto takePiece = [&](Piece &piece) -> Vals {
    Val indices = evaluate(take.getIndices(), piece);
    int64_t last = take.getSource().getType().getNumElements() - 1;
    return {read(source, e.emit<arith::MinUIOp>(indices, indices.like(last)),
                 getElementTypeOrSelf(tile))};
  };
  SmallVector<Value> results = llvm::map_to_vector(
      op->getResults(), [&](Value result) { return allocate(result); });
  forEachPiece(getShape(tile), [&](Piece &piece) {
    for (auto [buffer, values] :
         llvm::zip_equal(results, take ? takePiece(piece) : compute(op, piece)))
      write(buffer, piece.getFlatIndices(getShape(tile)), values);
  });
  for (auto [result, buffer] : llvm::zip_equal(op->getResults(), results))
    buffers[result] = buffer;
}

void Splitter::run() {
  auto old = llvm::to_vector(llvm::make_pointer_range(*kernel.getBody()));
  for (Operation *op : old)
    convert(op);
  for (Operation *op : llvm::reverse(old))
    op->erase();
}

static LogicalResult verifyReady(Operation *op) {
  if (!isa<memref::AllocaOp, memref::PrefetchOp>(op) &&
      failed(verifyExpanded(op)))
    return failure();
  for (Value tile : llvm::make_filter_range(op->getResults(), isTile))
    if (failed(checkTileSize(op->getLoc(), countElements(tile))))
      return failure();
  return success();
}

namespace {
struct SplitTilesPass : tile::impl::SplitTilesPassBase<SplitTilesPass> {
  void runOnOperation() override {
    Block *body = getOperation().getBody();
    if (body->walk([](Operation *op) { return WalkResult(verifyReady(op)); })
            .wasInterrupted())
      return signalPassFailure();
    if (body->walk([](Operation *op) {
              return WalkResult(failure(needsSplitting(op)));
            })
            .wasInterrupted())
      Splitter(getOperation()).run();
  }
};
} // namespace
