//===- SplitTiles.cpp - Large tiles as loops over fragments ---------------===//
//
// A *fragment* is a few neighbouring elements along a tile's last axis. A tile
// is either *held* in workgroup memory, row-major, or worked out a fragment at
// a time where it is used. The last fragment of a row may run past it. What it
// holds there is never used, and what it stores is overwritten by the next row.
//
//===----------------------------------------------------------------------===//

#include "Lower/Kernels.h"
#include "Lower/Vectors/Lanes.h"
#include "Support/Limits.h"
#include "Support/Walk.h"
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

constexpr int64_t kFragmentLength = 16;
/// Two levels of this many merges cover the largest tile.
constexpr int64_t kChainLength = 1024;
/// A longer chain of element-wise ops is broken by holding a tile.
constexpr int64_t kMaxDepth = 32;

int64_t getFragmentLength(ArrayRef<int64_t> shape) {
  return shape.empty()
             ? 1
             : std::min<int64_t>(kFragmentLength,
                                 llvm::bit_ceil<uint64_t>(shape.back()));
}

struct Fragment {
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
  void forEachFragment(ArrayRef<int64_t> shape,
                       function_ref<void(Fragment &)> visit);
  void copy(Value tile, Value buffer);
  Value hold(Value tile);
  void holdResults(Operation *op, function_ref<Vals(Fragment &)> produce);

  bool defer(Operation *op);
  Val evaluate(Value value, Fragment &fragment);
  Vals compute(Operation *op, Fragment &fragment);
  Operation *cloneOn(Operation *op, ArrayRef<Val> operands,
                     const Fragment &like);
  template <typename Op>
  std::pair<Val, Val> locate(Op access, Value tile, Fragment &fragment);

  void convert(Operation *op);
  void convertConstant(Value tile, DenseElementsAttr elements);
  void convertExtract(tensor::ExtractOp op);
  void convertTranspose(TransposeOp op);
  void convertTake(TakeOp op);
  Vals getIdentity(ArrayAttr identity, int64_t length);
  Vals merge(Operation *op, const Vals &a, const Vals &b);
  void convertReduce(ReduceOp op);
  void convertPrefix(PrefixOp op);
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
      MemRefType::get(computeProduct(getShape(tile)) + kFragmentLength,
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

void Splitter::forEachFragment(ArrayRef<int64_t> shape,
                               function_ref<void(Fragment &)> visit) {
  int64_t length = getFragmentLength(shape);
  ArrayRef<int64_t> outer = shape.drop_back(shape.empty() ? 0 : 1);
  e.loop(e.index(0), e.index(computeProduct(outer)), 1, [&](Val row) {
    Vals coordinates = delinearize(row, outer);
    e.loop(e.index(0), e.index(shape.empty() ? 1 : shape.back()), length,
           [&](Val column) {
             Fragment fragment{e, coordinates, length};
             if (!shape.empty())
               fragment.coordinates.push_back(column);
             visit(fragment);
           });
  });
}

void Splitter::copy(Value tile, Value buffer) {
  forEachFragment(getShape(tile), [&](Fragment &fragment) {
    write(buffer, fragment.getFlatIndices(getShape(tile)),
          evaluate(tile, fragment));
  });
}

Value Splitter::hold(Value tile) {
  if (Value buffer = buffers.lookup(tile))
    return buffer;
  Value buffer = allocate(tile);
  copy(tile, buffer);
  return buffer;
}

void Splitter::holdResults(Operation *op,
                           function_ref<Vals(Fragment &)> produce) {
  for (Value result : op->getResults())
    buffers[result] = allocate(result);
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  forEachFragment(shape, [&](Fragment &fragment) {
    for (auto [result, values] :
         llvm::zip_equal(op->getResults(), produce(fragment)))
      write(buffers[result], fragment.getFlatIndices(shape), values);
  });
}

//===----------------------------------------------------------------------===//
// Fragments
//===----------------------------------------------------------------------===//

/// Leaves the op until it is used, if that is no more work than holding it.
bool Splitter::defer(Operation *op) {
  if (op->getNumResults() != 1 || isa<GatherOp>(op))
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

Val Splitter::evaluate(Value value, Fragment &fragment) {
  if (!isTile(value))
    return getScalar(value);
  if (Val known = fragment.known.lookup(value))
    return known;
  Value buffer = buffers.lookup(value);
  Val result = buffer ? read(buffer, fragment.getFlatIndices(getShape(value)),
                             getElementTypeOrSelf(value))
                      : compute(value.getDefiningOp(), fragment)[0];
  return fragment.known[value] = result;
}

Operation *Splitter::cloneOn(Operation *op, ArrayRef<Val> operands,
                             const Fragment &like) {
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

/// The indices and the mask for a fragment of what is loaded or stored.
template <typename Op>
std::pair<Val, Val> Splitter::locate(Op access, Value tile,
                                     Fragment &fragment) {
  ArrayRef<int64_t> shape = getShape(tile);
  bool hasRuns = shape.size() > getShape(access.getIndices()).size();
  Fragment run{e, Vals(ArrayRef(fragment.coordinates).drop_back(hasRuns)), 1};
  auto spread = [&](Value value) {
    return hasRuns ? e.emit<BroadcastOp>(fragment.getType(value.getType()),
                                         evaluate(value, run), ValueRange())
                   : evaluate(value, fragment);
  };
  Val indices = spread(access.getIndices()), mask = fragment.isInside(shape);
  if (hasRuns)
    indices = indices * shape.back() + fragment.getLanes() +
              fragment.coordinates.back();
  return {indices, access.getMask() ? mask & spread(access.getMask()) : mask};
}

Vals Splitter::compute(Operation *op, Fragment &fragment) {
  Value tile = op->getResult(0);
  Type type = fragment.getType(tile.getType());
  Type element = getElementTypeOrSelf(type);
  if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)))
    return {e.constant(type, splat.getSplatValue<TypedAttr>())};
  if (auto iota = dyn_cast<IotaOp>(op)) {
    if (!iota.getAxis())
      return {fragment.getFlatIndices(getShape(tile)).zext(element)};
    Val first = fragment.coordinates[*iota.getAxis()];
    bool isLast = *iota.getAxis() + 1 == fragment.coordinates.size();
    return {e.splat(isLast ? fragment.getLanes() + first : first, type)
                .zext(element)};
  }
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    ArrayRef<int64_t> from = getShape(broadcast.getInput());
    Fragment source{e, fragment.coordinates,
                    std::min(fragment.length, getFragmentLength(from))};
    for (auto [coordinate, extent] : llvm::zip_equal(source.coordinates, from))
      coordinate = extent == 1 ? e.index(0) : coordinate;
    return {e.emit<BroadcastOp>(type, evaluate(broadcast.getInput(), source),
                                ValueRange())};
  }
  if (auto gather = dyn_cast<GatherOp>(op)) {
    auto [indices, mask] = locate(gather, tile, fragment);
    return {
        e.emit<GatherOp>(type, getScalar(gather.getMemref()), indices, mask)};
  }
  Vals operands = llvm::map_to_vector<4>(op->getOperands(), [&](Value value) {
    return evaluate(value, fragment);
  });
  return e(cloneOn(op, operands, fragment)->getResults());
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

void Splitter::convertConstant(Value tile, DenseElementsAttr elements) {
  Value buffer = buffers[tile] = allocate(tile);
  auto all = llvm::to_vector(elements.getValues<Attribute>());
  all.resize(llvm::alignTo(all.size(), kFragmentLength),
             all.empty() ? nullptr : all[0]);
  auto type = RankedTensorType::get(kFragmentLength, elements.getElementType());
  for (size_t first = 0; first < all.size(); first += kFragmentLength)
    write(buffer, e.iota(kFragmentLength, 0) + first,
          e.emit<arith::ConstantOp>(DenseElementsAttr::get(
              type, ArrayRef(all).slice(first, kFragmentLength))));
}

void Splitter::convertExtract(tensor::ExtractOp op) {
  Fragment fragment{e, {}, 1};
  for (auto [index, extent] :
       llvm::zip_equal(op.getIndices(), getShape(op.getTensor())))
    fragment.coordinates.push_back(max(min(getScalar(index), extent - 1), 0));
  Val one = evaluate(op.getTensor(), fragment);
  scalars.map(op.getResult(),
              Value(e.emit<tensor::ExtractOp>(one, ValueRange{e.index(0)})));
}

void Splitter::convertTranspose(TransposeOp op) {
  Value source = hold(op.getInput());
  SmallVector<int64_t> strides = applyPermutation(
      computeStrides(getShape(op.getInput())), op.getPermutation());
  holdResults(op, [&](Fragment &fragment) -> Vals {
    Val indices = fragment.getLanes() * (strides.empty() ? 0 : strides.back());
    for (auto [coordinate, stride] :
         llvm::zip_equal(fragment.coordinates, strides))
      indices = indices + coordinate * stride;
    return {e.emit<GatherOp>(fragment.getType(source.getType()), source,
                             indices, fragment.isInside(getShape(op)))};
  });
}

void Splitter::convertTake(TakeOp op) {
  Value source = hold(op.getSource());
  int64_t last = op.getSource().getType().getNumElements() - 1;
  holdResults(op, [&](Fragment &fragment) -> Vals {
    Val indices = evaluate(op.getIndices(), fragment);
    return {read(source, e.emit<arith::MinUIOp>(indices, indices.like(last)),
                 op.getType().getElementType())};
  });
}

Vals Splitter::getIdentity(ArrayAttr identity, int64_t length) {
  return llvm::map_to_vector<4>(
      identity.getAsRange<TypedAttr>(), [&](TypedAttr value) {
        return e.constant(RankedTensorType::get(length, value.getType()),
                          value);
      });
}

/// By the region of `op`.
Vals Splitter::merge(Operation *op, const Vals &a, const Vals &b) {
  SmallVector<Value> both = toValues(a);
  SmallVector<Type> types(ValueRange(both).getTypes());
  both.append(toValues(b));
  auto map = MapOp::create(e, types, both);
  Operation *copy = cloneOn(op, a, {e, {}, 1});
  map.getBody().takeBody(copy->getRegion(0));
  copy->erase();
  return e(map.getResults());
}

void Splitter::convertReduce(ReduceOp op) {
  ArrayRef<int64_t> shape = op.getInputType().getShape();
  SmallVector<bool> isReduced = op.getReducedAxes();
  int64_t length = getFragmentLength(shape);
  bool reducesLanes = !shape.empty() && isReduced.back();
  // The results' shape, and the fragments that go to one fragment of them.
  SmallVector<int64_t> kept(shape), merged(shape);
  for (auto [axis, goes] : llvm::enumerate(isReduced))
    (goes ? kept : merged)[axis] = 1;
  if (reducesLanes)
    merged.back() = llvm::divideCeil(shape.back(), length);
  for (Value result : op.getResults())
    buffers[result] = allocate(result);

  Vals identity = getIdentity(op.getIdentityAttr(), length);
  forEachFragment(kept, [&](Fragment &output) {
    auto mergeOne = [&](Val number, const Vals &state) {
      Fragment fragment{e, delinearize(number, merged), length};
      if (reducesLanes)
        fragment.coordinates.back() = fragment.coordinates.back() * length;
      for (auto [coordinate, start] :
           llvm::zip_equal(fragment.coordinates, output.coordinates))
        coordinate = coordinate + start;
      Vals elements;
      for (auto [input, neutral] : llvm::zip_equal(op.getInputs(), identity))
        elements.push_back(select(fragment.isInside(shape),
                                  evaluate(input, fragment), neutral));
      return merge(op, state, elements);
    };
    Val count = e.index(computeProduct(merged));
    Vals state = e.loop(
        e.index(0), count, kChainLength, identity,
        [&](Val first, const Vals &earlier) {
          Val end = min(first + kChainLength, count);
          return merge(op, earlier, e.loop(first, end, 1, identity, mergeOne));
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

/// Fragments come in the order of the scan, so the last of a row is masked.
void Splitter::convertPrefix(PrefixOp op) {
  ArrayRef<int64_t> shape = op.getInputType().getShape(),
                    kept = getShape(op.getTotals()[0]);
  size_t axis = op.getAxis(), size = op.getInputs().size();
  int64_t length = getFragmentLength(shape);
  int64_t step = axis + 1 == shape.size() ? length : 1;
  Val count = e.index(llvm::divideCeil(shape[axis], step));
  for (Value result : op.getResults())
    buffers[result] = allocate(result);
  Vals identity = getIdentity(op.getIdentity(), length);

  forEachFragment(kept, [&](Fragment &line) {
    auto scanOne = [&](Val number, const Vals &before, const Vals &sum) {
      Fragment fragment{e, line.coordinates, length};
      fragment.coordinates[axis] =
          (op.getReverse() ? count - 1 - number : number) * step;
      Val isInside = fragment.isInside(shape);
      Vals total;
      for (auto [input, neutral] : llvm::zip_equal(op.getInputs(), identity))
        total.push_back(select(isInside, evaluate(input, fragment), neutral));
      Vals own = op.getExclusive() ? identity : total;
      if (step > 1) {
        auto lanes = cast<PrefixOp>(cloneOn(op, total, fragment));
        lanes.setAxis(0);
        own = e(lanes.getPrefixes());
        for (auto [all, one] : llvm::zip_equal(total, lanes.getTotals())) {
          one.setType(Fragment{e, {}, 1}.getType(one.getType()));
          all = e.emit<BroadcastOp>(all.getType(), one, ValueRange());
        }
      }
      for (auto [result, values] : llvm::zip_equal(
               op.getPrefixes(), merge(op, merge(op, before, sum), own)))
        ScatterOp::create(e, values, buffers[result],
                          fragment.getFlatIndices(shape), isInside);
      return merge(op, sum, total);
    };
    Vals total = e.loop(
        e.index(0), count, kChainLength, identity,
        [&](Val first, const Vals &before) {
          return merge(op, before,
                       e.loop(first, min(first + kChainLength, count), 1,
                              identity, [&](Val number, const Vals &sum) {
                                return scanOne(number, before, sum);
                              }));
        });
    Fragment whole{e, line.coordinates, length};
    for (size_t i = 0; i < size; ++i)
      write(buffers[op.getTotals()[i]], whole.getFlatIndices(kept), total[i]);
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
  if (auto prefix = dyn_cast<PrefixOp>(op))
    return convertPrefix(prefix);
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return forEachFragment(
        getShape(scatter.getValue()), [&](Fragment &fragment) {
          auto [indices, mask] = locate(scatter, scatter.getValue(), fragment);
          ScatterOp::create(e, evaluate(scatter.getValue(), fragment),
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
  if (auto take = dyn_cast<TakeOp>(op))
    return convertTake(take);
  if (!defer(op))
    holdResults(op, [&](Fragment &fragment) { return compute(op, fragment); });
}

void Splitter::run() {
  auto old = llvm::to_vector(llvm::make_pointer_range(*kernel.getBody()));
  for (Operation *op : old)
    convert(op);
  for (Operation *op : llvm::reverse(old))
    op->erase();
}

static LogicalResult verifySplittable(Operation *op) {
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
    if (failed(tryEachOp(body, verifySplittable)))
      return signalPassFailure();
    if (containsOp(body, needsSplitting))
      Splitter(getOperation()).run();
  }
};
} // namespace
