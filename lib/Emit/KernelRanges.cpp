//===- KernelRanges.cpp - Bounds on a kernel's integers -------------------===//

#include "Emit/KernelRanges.h"

#include "Kinds/Exact/ExactSums.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;

std::optional<KernelRanges::Range> KernelRanges::getRange(Value value) {
  if (auto known = ranges.find(value); known != ranges.end())
    return known->second;
  std::optional<Range> range;
  auto argument = dyn_cast<BlockArgument>(value);
  if (std::optional<int64_t> constant = host(value).getConstant()) {
    Val bound = host.index(*constant);
    range = {bound, bound};
  } else if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
    auto from = getRange(loop.getLowerBound()),
         to = getRange(loop.getUpperBound());
    if (from && to)
      range = {from->low, to->high};
  } else if (!argument) {
    range = findRange(value.getDefiningOp());
  } else if (argument.getOwner() == source.getBody()) {
    Val bound = host(plan.getPlan().getArgument(argument.getArgNumber()))
                    .sext(host.getIndexType());
    range = {bound, bound};
  }
  return ranges[value] = range;
}

std::optional<KernelRanges::Range> KernelRanges::findRange(Operation *op) {
  auto exactly = [](Val bound) { return Range{bound, bound}; };
  if (auto id = dyn_cast<BlockIdOp>(op))
    return Range{host.index(0), grid[static_cast<int>(id.getDimension())]};
  if (auto size = dyn_cast<GridSizeOp>(op))
    return exactly(grid[static_cast<int>(size.getDimension())]);
  if (auto dim = dyn_cast<memref::DimOp>(op))
    return exactly(tensors.at(dim.getSource()).sizes[*dim.getConstantIndex()]);
  if (!getElementTypeOrSelf(op->getResult(0)).isIndex())
    return std::nullopt;
  if (auto iota = dyn_cast<IotaOp>(op))
    return Range{host.index(0), host.index(iota.getType().getNumElements())};
  if (isa<arith::IndexCastOp, tensor::SplatOp, BroadcastOp, ReshapeOp,
          TransposeOp>(op))
    return getRange(op->getOperand(0));
  if (op->getNumOperands() < 2 || !isa<arith::ArithDialect>(op->getDialect()))
    return std::nullopt;
  ValueRange pair = op->getOperands().take_back(2);
  auto a = getRange(pair[0]), b = getRange(pair[1]);
  return a && b ? findRange(op, *a, *b) : std::nullopt;
}

std::optional<KernelRanges::Range> KernelRanges::findRange(Operation *op,
                                                           Range a, Range b) {
  bool isExact = isSame(a.low, a.high) && isSame(b.low, b.high);
  auto from = [&](Val low, function_ref<Val()> high) {
    return Range{low, isExact ? low : high()};
  };
  if (isa<arith::AddIOp>(op))
    return from(a.low + b.low, [&] { return a.high + b.high; });
  if (isa<arith::SubIOp>(op))
    return from(a.low - b.high, [&] { return a.high - b.low; });
  if (isa<arith::MinSIOp>(op))
    return from(min(a.low, b.low), [&] { return min(a.high, b.high); });
  if (isa<arith::MaxSIOp>(op))
    return from(max(a.low, b.low), [&] { return max(a.high, b.high); });
  if (isa<arith::SelectOp>(op))
    return Range{min(a.low, b.low), max(a.high, b.high)};
  if (isa<arith::MulIOp>(op)) {
    // The plan's own products must not overflow. These are out of any range.
    for (Val *end : {&a.low, &a.high, &b.low, &b.high})
      *end = min(max(*end, llvm::minIntN(32)), -llvm::minIntN(32));
    Vals ends{a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return Range{combinePairwise<Val>(ends, min),
                 combinePairwise<Val>(ends, max)};
  }
  if (isa<arith::RemUIOp, arith::RemSIOp>(op))
    return Range{min(a.low, 0), max(a.high, 0)};
  if (isa<arith::DivUIOp, arith::DivSIOp, arith::CeilDivUIOp,
          arith::CeilDivSIOp>(op) &&
      (b.low > 0).is(1))
    return Range{min(a.low, 0), ceilDiv(max(a.high, 0), b.low)};
  return std::nullopt;
}

Val KernelRanges::evaluate(Value value) {
  std::optional<Range> range = getRange(value);
  return range && isSame(range->low, range->high) ? range->low : Val();
}

Val KernelRanges::isMultiple(Value value, int64_t factor) {
  if (Val known = multiples.lookup({value, factor}))
    return known;
  auto holds = [&](Value operand) { return isMultiple(operand, factor); };
  Operation *op = value.getDefiningOp();
  Val result = host.boolean(false);
  if (Val exact = evaluate(value))
    result = (exact >= 0) & eq(max(exact, 0) % factor, 0);
  else if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    result = holds(loop.getLowerBound()) & holds(loop.getStep());
  else if (isa_and_present<arith::MulIOp>(op))
    result = holds(op->getOperand(0)) | holds(op->getOperand(1));
  else if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MinSIOp,
                           arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(op))
    result = holds(op->getOperand(0)) & holds(op->getOperand(1));
  return multiples[{value, factor}] = result;
}

Val KernelRanges::countLoopTrips(Region &region) {
  Val total = host.index(0);
  for (Operation &op : region.getOps()) {
    Val inside = host.index(0);
    for (Region &nested : op.getRegions()) {
      Val trips = countLoopTrips(nested);
      // These regions run once for each of a thread's elements.
      if (!trips ||
          (isa<ReduceOp, ScanOp, PrefixOp, MapOp>(op) && !trips.is(0)))
        return {};
      inside = inside + trips;
    }
    if (auto reduce = dyn_cast<ReduceOp>(op); reduce && reduce.getExact()) {
      inside = host.index(kMaxDigits + 1);
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      auto from = getRange(loop.getLowerBound()),
           to = getRange(loop.getUpperBound());
      auto step = getRange(loop.getStep());
      if (!from || !to ||
          (loop.getUnsignedCmp() && !(min(from->low, to->low) >= 0).is(1)))
        return {};
      Val length = max(to->high - from->low, 0);
      inside = (ceilDiv(length, step ? max(step->low, 1) : host.index(1)) + 1) *
               (inside + 1);
    } else if (isa<LoopLikeOpInterface>(op)) {
      return {};
    }
    total = total + inside;
  }
  return total;
}

/// Whether it gives the same in 32 bits, if its operands did.
Val KernelRanges::fitsWords(Operation *op) {
  using namespace arith;
  auto isIndex = [](Type type) { return getElementTypeOrSelf(type).isIndex(); };
  auto isWithin = [&](Value value, int64_t low) {
    std::optional<Range> range = getRange(value);
    return range ? (range->low >= low) & (range->high <= kMaxCount32)
                 : host.boolean(false);
  };
  if (!isa<ArithDialect, math::MathDialect>(op->getDialect()) ||
      (llvm::none_of(op->getOperandTypes(), isIndex) &&
       llvm::none_of(op->getResultTypes(), isIndex)) ||
      isa<CmpIOp, SelectOp, AndIOp, OrIOp, XOrIOp, MinSIOp, MaxSIOp, MinUIOp,
          MaxUIOp, DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp>(op))
    return host.boolean(true);
  if (isa<IndexCastOp>(op) &&
      !getElementTypeOrSelf(op->getOperand(0)).isInteger(64))
    return host.boolean(true);
  if (isa<DivUIOp, RemUIOp, CeilDivUIOp, IndexCastUIOp>(op)) {
    Val fits = host.boolean(true);
    for (Value operand : op->getOperands())
      fits = fits & isWithin(operand, 0);
    return fits;
  }
  return isWithin(op->getResult(0), -kMaxCount32);
}

Val KernelRanges::fitsWords() {
  Val fits = host.boolean(true);
  source.walk([&](Operation *op) { fits = fits & fitsWords(op); });
  return fits;
}

Val KernelRanges::takesWords() {
  Val largest = combinePairwise<Val>(grid, max);
  for (BlockArgument argument : source.getArguments()) {
    if (argument.getType().isIndex()) {
      Val value = evaluate(argument);
      largest = max(largest, max(value, 0 - max(value, -kMaxCount32 - 1)));
    } else if (auto found = tensors.find(argument); found != tensors.end()) {
      for (Val count : llvm::concat<const Val>(found->second.sizes,
                                               ArrayRef(found->second.span)))
        largest = max(largest, count);
    }
  }
  return largest <= kMaxCount32;
}
