//===- AssignLayouts.cpp - Chooses which threads hold each tile -----------===//
//
// Element-wise ops and control flow put tiles into classes that share a layout.
// The other ops relate one class to another. So: give a class the coalesced
// layout, spread that through the relations, and repeat. A relation that ends
// up broken is mended with a conversion.
//
//===----------------------------------------------------------------------===//

#include "Lower/Kernels.h"
#include "Lower/Threads/Layout.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace tile {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

constexpr int64_t kDefaultWorkgroupSize = 256, kMaxWorkgroupSize = 1024;
/// Fewer no longer read whole cache lines.
constexpr unsigned kMinRowThreads = 32;
/// Each becomes a value of its own, so this bounds the compile time.
constexpr int64_t kMaxRegisters = 1024;

RankedTensorType getType(Value tile) {
  return cast<RankedTensorType>(tile.getType());
}

/// Gives each user its own copy of a tile that costs nothing to make, so that
/// sharing one doesn't force two layouts to agree.
void unshareSources(KernelOp kernel) {
  SmallVector<Operation *> sources;
  kernel.walk([&](Operation *op) {
    if (isa<arith::ConstantOp, tensor::SplatOp, IotaOp>(op) &&
        isTile(op->getResult(0)) && !op->use_empty())
      sources.push_back(op);
  });
  for (Operation *op : sources)
    for (OpOperand &use :
         llvm::make_early_inc_range(llvm::drop_begin(op->getUses())))
      use.set(OpBuilder(op).clone(*op)->getResult(0));
}

class Assigner {
public:
  explicit Assigner(TargetAttr target) : target(target) {}
  LogicalResult collect(KernelOp kernel);
  uint64_t getLargestTile() const;
  uint64_t countWantedThreads() const;
  void solve(int64_t workgroupSize);
  LogicalResult apply();

private:
  /// `to` is free of traffic if its layout is `derive` of that of `from`.
  struct Relation {
    Value from, to;
    std::function<std::optional<Layout>(const Layout &)> derive;
    /// The op that can't be lowered otherwise, if any.
    Operation *requiredBy = nullptr;
    /// Whether it gives way to the coalescing of loads and stores.
    bool yields = false;
  };

  void unite(ValueRange values);
  template <typename Derive>
  void relate(Value from, Value to, Operation *requiredBy, Derive derive);
  void relate(TransposeOp op);
  void relateTotals(Operation *op, ValueRange totals,
                    const SmallVector<bool> &axes, bool keepdims);
  void spread(bool includesYielding);
  LogicalResult collectOp(Operation *op);
  std::optional<Layout> &getLayout(Value tile) {
    return layouts[classes.getLeaderValue(tile)];
  }

  TargetAttr target;
  SmallVector<Value> tiles;
  /// With the elements that each moves.
  DenseMap<Value, uint64_t> gatherIndices, scatterIndices;
  /// Whether a reduction crosses its tile's last axis, and the one before.
  bool reducesRows = false, reducesColumns = false;
  llvm::EquivalenceClasses<Value> classes;
  std::vector<Relation> relations;
  DenseMap<Value, std::optional<Layout>> layouts;
};

} // namespace

void Assigner::unite(ValueRange values) {
  Value first;
  for (Value value : llvm::make_filter_range(values, isTile))
    classes.unionSets(first ? first : first = value, value);
}

/// `derive` is a method of `Layout` that takes the shape of `to`.
template <typename Derive>
void Assigner::relate(Value from, Value to, Operation *requiredBy,
                      Derive derive) {
  ArrayRef<int64_t> shape = getShape(to);
  relations.push_back(
      {from, to, [=](const Layout &layout) { return (layout.*derive)(shape); },
       requiredBy});
}

/// A transpose is free if the threads' roles turn with it. Between two accesses
/// that would leave one uncoalesced, which costs more than a pass through
/// workgroup memory, if the tile fits there.
void Assigner::relate(TransposeOp op) {
  Type element = getElementTypeOrSelf(op.getType());
  uint64_t bytes = element.isIndex() ? 8 : 4 * getNumWords(element);
  bool fits = countElements(op) <= target.getWorkgroupMemory() / bytes;
  auto by = [](const SmallVector<int64_t> &order) {
    return [=](const Layout &layout) { return layout.transpose(order); };
  };
  relations.push_back(
      {op.getInput(), op, by(llvm::to_vector(op.getPermutation())), op, fits});
  relations.push_back({op, op.getInput(),
                       by(invertPermutationVector(op.getPermutation())),
                       nullptr, fits});
}

/// `totals` are what `op` makes of its operands along `axes`.
void Assigner::relateTotals(Operation *op, ValueRange totals,
                            const SmallVector<bool> &axes, bool keepdims) {
  unite(op->getOperands());
  unite(totals);
  if (axes.size() > 1) {
    reducesRows |= axes.back();
    reducesColumns |= axes.end()[-2];
  }
  auto derive = [=](const Layout &layout) {
    return layout.reduce(axes, keepdims);
  };
  for (Value total : totals)
    relations.push_back({op->getOperand(0), total, derive, op});
}

LogicalResult Assigner::collectOp(Operation *op) {
  auto uniteEach = [&](std::initializer_list<ValueRange> ranges) {
    for (size_t i = 0; i < ranges.begin()->size(); ++i)
      unite(llvm::map_to_vector(ranges, [&](ValueRange r) { return r[i]; }));
  };
  auto relateAccess = [&](Value indices, Value mask, Value tile) {
    if (mask)
      unite({indices, mask});
    relate(indices, tile, op, &Layout::withRuns);
    relate(tile, indices, nullptr, &Layout::withRuns);
  };
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](GatherOp gather) {
        gatherIndices[gather.getIndices()] = countElements(gather);
        relateAccess(gather.getIndices(), gather.getMask(), gather);
      })
      .Case([&](TransposeOp transpose) { relate(transpose); })
      .Case([&](ScatterOp scatter) {
        scatterIndices[scatter.getIndices()] =
            countElements(scatter.getValue());
        relateAccess(scatter.getIndices(), scatter.getMask(),
                     scatter.getValue());
      })
      .Case([&](AwaitOp await) {
        gatherIndices[await.getIndices()] = countElements(await);
        relateAccess(await.getIndices(), await.getMask(), await);
      })
      .Case([&](PublishOp publish) {
        relateAccess(publish.getIndices(), publish.getMask(),
                     publish.getValue());
      })
      .Case([&](TakeOp take) { unite({take.getIndices(), take}); })
      .Case([&](ReduceOp reduce) {
        relateTotals(op, reduce.getResults(), reduce.getReducedAxes(),
                     reduce.getKeepdims());
      })
      .Case([&](PrefixOp prefix) {
        SmallVector<bool> axes(prefix.getInputType().getRank());
        axes[prefix.getAxis()] = true;
        uniteEach({prefix.getInputs(), prefix.getPrefixes()});
        relateTotals(op, prefix.getTotals(), axes, /*keepdims=*/true);
      })
      .Case([&](BroadcastOp broadcast) {
        relate(broadcast, broadcast.getInput(), op, &Layout::unbroadcast);
      })
      .Case([&](ReshapeOp reshape) {
        relate(reshape.getInput(), reshape, nullptr, &Layout::reshape);
        relate(reshape, reshape.getInput(), nullptr, &Layout::reshape);
      })
      .Case([&](scf::ForOp loop) {
        uniteEach({loop.getResults(), loop.getInitArgs(),
                   loop.getRegionIterArgs(), loop.getYieldedValues()});
      })
      .Case([&](scf::IfOp branch) {
        if (branch.getNumResults() != 0)
          uniteEach({branch.getResults(), branch.thenYield().getOperands(),
                     branch.elseYield().getOperands()});
      })
      .Case([&](scf::WhileOp loop) {
        uniteEach({loop.getInits(), loop.getBeforeArguments(),
                   loop.getYieldOp().getOperands()});
        uniteEach({loop.getResults(), loop.getAfterArguments(),
                   loop.getConditionOp().getArgs()});
      })
      .Case<arith::ConstantOp, tensor::SplatOp, tensor::ExtractOp, IotaOp,
            ConvertLayoutOp, scf::YieldOp, scf::ConditionOp>([](auto) {})
      .Default([&](Operation *) {
        SmallVector<Value> values(op->getOperands());
        llvm::append_range(values, op->getResults());
        isKnown = isa<MapOp>(op) || OpTrait::hasElementwiseMappableTraits(op) ||
                  llvm::none_of(values, isTile);
        unite(values);
      });
  if (!isKnown)
    return emitError(op->getLoc(), "'")
           << op->getName() << "' on tiles is not supported in a kernel";
  return success();
}

LogicalResult Assigner::collect(KernelOp kernel) {
  auto add = [&](ValueRange values) {
    for (Value tile : llvm::make_filter_range(values, isTile)) {
      tiles.push_back(tile);
      classes.insert(tile);
    }
  };
  kernel.walk([&](Block *block) {
    add(block->getArguments());
    for (Operation &op : *block)
      add(op.getResults());
  });
  for (Value tile : tiles)
    if (!getType(tile).getElementType().isIntOrIndexOrFloat())
      return emitError(tile.getLoc(), "expected a tile of scalars, got ")
             << tile.getType();
  return tryEachOp(kernel.getBody(),
                   [&](Operation *op) { return collectOp(op); });
}

uint64_t Assigner::getLargestTile() const {
  uint64_t largest = 1;
  for (Value tile : tiles)
    largest = std::max(largest, countElements(tile));
  return largest;
}

/// One for each element of the largest tile. If that is loaded in runs, one
/// for as many of them as should be in flight.
uint64_t Assigner::countWantedThreads() const {
  uint64_t largest = getLargestTile(), wanted = largest;
  for (auto [indices, elements] : gatherIndices)
    if (elements == largest && elements > countElements(indices))
      wanted = std::min(wanted, countElements(indices) * kVectorBytes /
                                    target.getTuning().getBytesInFlight());
  return llvm::bit_ceil(wanted);
}

void Assigner::spread(bool includesYielding) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Relation &relation : relations) {
      if (getLayout(relation.to) || !getLayout(relation.from) ||
          (relation.yields && !includesYielding))
        continue;
      std::optional<Layout> layout = relation.derive(*getLayout(relation.from));
      changed |= layout.has_value();
      getLayout(relation.to) = layout;
    }
  }
}

void Assigner::solve(int64_t workgroupSize) {
  // Loads matter most, then stores of the largest tiles, and then large tiles
  // more than small ones.
  uint64_t largest = getLargestTile();
  std::multimap<std::pair<int, uint64_t>, Value, std::greater<>> seeds;
  for (Value tile : tiles) {
    uint64_t count = gatherIndices.lookup_or(
        tile, scatterIndices.lookup_or(tile, countElements(tile)));
    bool isLargeStore = scatterIndices.contains(tile) && count == largest;
    seeds.insert(
        {{gatherIndices.contains(tile) ? 2 : isLargeStore, count}, tile});
  }
  // Within a subgroup, a row is reduced without barriers.
  int64_t rowThreads =
      reducesRows && !reducesColumns
          ? std::max(target.getMinSubgroupSize(), kMinRowThreads)
          : workgroupSize;
  for (auto [priority, seed] : seeds) {
    if (priority.first == 0 && !getLayout(seed))
      spread(/*includesYielding=*/true);
    if (getLayout(seed))
      continue;
    getLayout(seed) =
        Layout::getCoalesced(getShape(seed), workgroupSize, rowThreads);
    spread(/*includesYielding=*/false);
  }
}

static Type withLayout(Value tile, const Layout &layout) {
  return getType(tile).cloneWithEncoding(layout.getAttr(tile.getContext()));
}

LogicalResult Assigner::apply() {
  for (Value tile : tiles) {
    if (getLayout(tile)->getNumRegisters() > kMaxRegisters)
      return emitError(tile.getLoc(), "each thread would hold ")
             << getLayout(tile)->getNumRegisters() << " elements of "
             << tile.getType() << ", beyond the limit of " << kMaxRegisters;
    tile.setType(withLayout(tile, *getLayout(tile)));
    if (auto constant = tile.getDefiningOp<arith::ConstantOp>()) {
      auto elements = dyn_cast<DenseElementsAttr>(constant.getValue());
      if (!elements)
        return emitError(tile.getLoc(), "expected a dense constant");
      constant.setValueAttr(elements.reshape(getType(tile)));
    }
  }
  for (const Relation &relation : relations) {
    Operation *op = relation.requiredBy;
    if (!op)
      continue;
    Value tile = relation.to;
    Type needed = withLayout(tile, *relation.derive(*getLayout(relation.from)));
    if (needed == tile.getType())
      continue;
    OpBuilder builder(op);
    if (tile.getDefiningOp() != op) {
      op->setOperand(
          0, ConvertLayoutOp::create(builder, op->getLoc(), needed, tile));
      continue;
    }
    builder.setInsertionPointAfter(op);
    auto convert =
        ConvertLayoutOp::create(builder, op->getLoc(), tile.getType(), tile);
    tile.replaceAllUsesExcept(convert, convert);
    tile.setType(needed);
  }
  return success();
}

static LogicalResult assignLayouts(KernelOp kernel, TargetAttr target) {
  IRRewriter rewriter(kernel);
  (void)runRegionDCE(rewriter, kernel.getRegion());
  unshareSources(kernel);
  Assigner assigner(target);
  if (failed(assigner.collect(kernel)))
    return failure();

  uint64_t largest = assigner.getLargestTile();
  if (failed(checkTileSize(kernel.getLoc(), largest)))
    return failure();
  if (!kernel.getWorkgroupSize()) {
    // Whole subgroups, so that reductions can shuffle.
    uint64_t wanted = std::max<uint64_t>(assigner.countWantedThreads(),
                                         target.getMaxSubgroupSize());
    kernel.setWorkgroupSize(std::min<uint64_t>(
        {wanted, kDefaultWorkgroupSize, target.getMaxWorkgroupSize()}));
  }
  // The launch checks the device's own limit.
  if (*kernel.getWorkgroupSize() > kMaxWorkgroupSize)
    return emitError(kernel.getLoc(), "a workgroup of ")
           << *kernel.getWorkgroupSize() << " threads is beyond the limit of "
           << kMaxWorkgroupSize;
  assigner.solve(*kernel.getWorkgroupSize());
  return assigner.apply();
}

namespace {
struct AssignLayoutsPass
    : TargetPass<tile::impl::AssignLayoutsPassBase<AssignLayoutsPass>> {
  LogicalResult runFor(TargetAttr target) override {
    return assignLayouts(getOperation(), target);
  }
};
} // namespace
