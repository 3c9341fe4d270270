//===- Threads.cpp - How a workgroup's threads cooperate ------------------===//

#include "Lower/Threads/Threads.h"

#include "Support/Bits.h"
#include "Support/Limits.h"
#include "Support/Walk.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;

/// How many values a thread merges between two barriers.
constexpr int64_t kMaxRadix = 8;
/// More reads than this become a loop, as they would slow the driver's compiler
/// far more than unrolling speeds up a step that runs once.
constexpr int64_t kMaxUnrolledReads = 8;

Threads::Threads(Emitter &e, gpu::GPUFuncOp function, TargetAttr target,
                 int64_t workgroupSize)
    : e(e), function(function), workgroupSize(workgroupSize),
      // A shuffle is only defined if its subgroup is full.
      subgroupSize(workgroupSize % target.getMaxSubgroupSize() == 0
                       ? target.getMinSubgroupSize()
                       : 1),
      id(e.emit<gpu::ThreadIdOp>(gpu::Dimension::x).sext(e.getI32Type())) {}

Val Threads::getPosition(int64_t stride, int64_t count) {
  if (count == 1)
    return e.i32(0);
  return stride * count >= workgroupSize ? id / stride : id / stride % count;
}

Val Threads::getCoordinate(const Layout &layout, int64_t reg, size_t axis) {
  Layout::Dim dim = layout.dims[axis];
  return getPosition(dim.stride, dim.threads) * dim.width +
         dim.getCoordinate(layout.getPlace(reg)[axis]);
}

Val Threads::getFlatIndex(const Layout &layout, int64_t reg) {
  Val index = e.i32(0);
  for (auto [axis, dim] : llvm::enumerate(layout.dims)) {
    index = index * dim.extent;
    index = index + getCoordinate(layout, reg, axis);
  }
  return index;
}

Val Threads::isInside(const Layout &layout, int64_t reg, ArrayRef<bool> axes) {
  Val inside = e.boolean(true);
  for (auto [axis, dim, entry] :
       llvm::enumerate(layout.dims, layout.getPlace(reg)))
    if ((axes.empty() || axes[axis]) &&
        dim.getCoordinate(entry) + (dim.threads - 1) * dim.width >= dim.extent)
      inside = inside & (getCoordinate(layout, reg, axis) < dim.extent);
  return inside;
}

Val Threads::getOwner(const Layout &layout) {
  if (layout.getNumOwners() == workgroupSize)
    return id;
  Val owner = e.i32(0);
  for (Layout::Dim dim : layout.dims)
    owner = owner + getPosition(dim.stride, dim.threads) * dim.stride;
  return owner;
}

Val Threads::isOwner(const Layout &layout) { return eq(id, getOwner(layout)); }

//===----------------------------------------------------------------------===//
// Workgroup memory
//===----------------------------------------------------------------------===//

void Threads::reserve(int64_t words) {
  staged = {};
  memoryWords = std::max(memoryWords, words);
  auto type = MemRefType::get(
      getMemoryBytes(), e.getI8Type(), AffineMap(),
      gpu::AddressSpaceAttr::get(e.getContext(), gpu::AddressSpace::Workgroup));
  if (!memory)
    memory = function.addWorkgroupAttribution(type, e.getLoc());
  memory.setType(type);
}

bool Threads::isInLoop() {
  Operation *scope = e.getInsertionBlock()->getParentOp();
  return isa<LoopLikeOpInterface>(scope) ||
         scope->getParentOfType<LoopLikeOpInterface>();
}

/// Makes `words` free to write, from `base` on.
void Threads::claim(int64_t words, int64_t alignment) {
  // Slower threads may still be reading an earlier exchange, or this one's
  // previous trip. Memory that nothing has used needs no waiting.
  base = llvm::alignTo(memoryWords, alignment);
  if (isInLoop() || (base > 0 && base + words > kExchangeBytes / 4)) {
    gpu::BarrierOp::create(e);
    base = 0;
  }
  reserve(base + words);
}

Access Threads::getStagedAccess(Type element, int64_t runLength, Vals indices,
                                Vals masks) {
  for (Val &index : indices)
    index = index + base * 4 / (runLength * getStorageBytes(element));
  return {e(memory), element, runLength, std::move(indices), std::move(masks)};
}

void Threads::orderBuffers() {
  // A barrier that no access to a buffer follows can do this one's work too.
  auto isAccess = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return isa<MemRefType>(operand.getType()) && operand != memory;
    });
  };
  for (Operation &op : llvm::reverse(
           llvm::make_range(e.getBlock()->begin(), e.getInsertionPoint()))) {
    if (containsOp(&op, isAccess))
      break;
    if (isa<gpu::BarrierOp, BarrierOp>(op))
      return void(IRRewriter(&op).replaceOpWithNewOp<BarrierOp>(&op));
  }
  BarrierOp::create(e);
}

// The words of a value lie `pitch` apart, so that neighbouring threads use
// neighbouring banks.
void Threads::write(Val value, Val index, int64_t pitch) {
  for (auto [i, word] : llvm::enumerate(toWords(value)))
    WriteOp::create(e, word, memory, index + (base + i * pitch));
}

Val Threads::read(Type type, Val index, int64_t pitch, bool isUniform) {
  Vals words;
  for (int64_t i = 0; i < getNumWords(type); ++i)
    words.push_back(e.emit<ReadOp>(e.getI32Type(), memory,
                                   index + (base + i * pitch), isUniform));
  return fromWords(words, type);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

State Threads::shuffle(const State &state, int64_t laneMask) {
  State other;
  for (Val value : state) {
    Vals words = toWords(value);
    for (Val &word : words)
      word = e(gpu::ShuffleOp::create(e, word, laneMask, subgroupSize,
                                      gpu::ShuffleMode::XOR)
                   .getShuffleResult());
    other.push_back(fromWords(words, value.getType()));
  }
  return other;
}

static int64_t countWords(ArrayRef<State> states) {
  int64_t words = 0;
  for (const State &state : states)
    for (Val value : state)
      words += getNumWords(value.getType());
  return words;
}

size_t Threads::countPerExchange(const State &state) const {
  return std::max<int64_t>(
      kExchangeBytes / 4 / (countWords(state) * workgroupSize), 1);
}

std::function<SmallVector<State>(Val)> Threads::post(ArrayRef<State> states,
                                                     const Meeting &meeting) {
  auto forEachValue = [this](SmallVector<State> all, auto visit) {
    int64_t start = 0;
    for (State &state : all)
      for (Val &value : state) {
        visit(value, start);
        start += getNumWords(value.getType()) * workgroupSize;
      }
    return all;
  };
  SmallVector<State> own(states);
  claim(countWords(states) * workgroupSize);
  e.when(eq(id, meeting.slot), [&] {
    forEachValue(own, [&](Val value, int64_t start) {
      write(value, id + start, workgroupSize);
    });
  });
  gpu::BarrierOp::create(e);
  return [=, this](Val k) {
    Val other = meeting.firstSlot + k * meeting.stride;
    return forEachValue(own, [&](Val &value, int64_t start) {
      value = read(value.getType(), other + start, workgroupSize);
    });
  };
}

void Threads::exchange(MutableArrayRef<State> states, const Meeting &meeting,
                       Merge merge) {
  size_t size = states[0].size();
  auto readStates = post(states, meeting);
  auto readSlot = [&](Val k) {
    Vals values;
    for (const State &state : readStates(k))
      values.append(state);
    return values;
  };
  auto getState = [&](ArrayRef<Val> values, size_t i) {
    return State(values.slice(i * size, size));
  };
  auto mergeAll = [&](const Vals &a, const Vals &b) {
    Vals merged;
    for (size_t i = 0; i < states.size(); ++i)
      merged.append(merge(getState(a, i), getState(b, i)));
    return merged;
  };

  Vals merged;
  int64_t count = meeting.count;
  if (count * countWords(states) > kMaxUnrolledReads && !isInLoop() &&
      loopTrips + count <= kMaxAddedLoopTrips) {
    loopTrips += count;
    merged = e.loop(e.i32(1), e.i32(count), 1, readSlot(e.i32(0)),
                    [&](Val k, const Vals &earlier) {
                      return mergeAll(earlier, readSlot(k));
                    });
  } else {
    SmallVector<Vals> slots;
    for (int64_t k = 0; k < count; ++k)
      slots.push_back(readSlot(e.i32(k)));
    merged = combinePairwise(ArrayRef(slots), mergeAll);
  }
  for (auto [i, state] : llvm::enumerate(states))
    state = getState(merged, i);
}

/// The largest divisor of `count` up to the limit, or else its smallest.
static int64_t chooseRadix(int64_t count) {
  for (int64_t radix = kMaxRadix; radix > 1; --radix)
    if (count % radix == 0)
      return radix;
  int64_t radix = kMaxRadix + 1;
  while (count % radix != 0)
    ++radix;
  return radix;
}

SmallVector<Threads::Meeting> Threads::planMeetings(const Layout &layout,
                                                    ArrayRef<bool> isReduced) {
  SmallVector<Meeting> meetings;
  Val slot = getOwner(layout);
  for (auto [dim, goes] :
       llvm::reverse(llvm::zip_equal(layout.dims, isReduced))) {
    for (int64_t stride = dim.stride, count = goes ? dim.threads : 1;
         count > 1;) {
      bool shuffles =
          llvm::isPowerOf2_64(stride * count) && stride < subgroupSize;
      int64_t radix = shuffles ? 2 : chooseRadix(count);
      Val firstSlot = slot - getPosition(stride, radix) * stride;
      meetings.push_back({shuffles, stride, radix, slot, firstSlot});
      slot = firstSlot;
      stride *= radix;
      count /= radix;
    }
  }
  return meetings;
}

void Threads::reduce(MutableArrayRef<State> states, const Layout &layout,
                     ArrayRef<bool> isReduced, Merge merge) {
  if (states.empty())
    return;
  size_t step = countPerExchange(states[0]);
  for (const Meeting &meeting : planMeetings(layout, isReduced))
    if (meeting.shuffles)
      for (State &state : states)
        state = merge(state, shuffle(state, meeting.stride));
    else
      for (size_t i = 0; i < states.size(); i += step)
        exchange(states.drop_front(i).take_front(step), meeting, merge);
}

/// A butterfly, in which each thread also keeps what came before it.
SmallVector<State> Threads::scan(MutableArrayRef<State> states,
                                 const Layout &layout, size_t axis,
                                 bool isReversed, const State &identity,
                                 Merge merge) {
  SmallVector<State> before(states.size(), identity);
  if (states.empty())
    return before;
  SmallVector<bool> axes(layout.dims.size());
  axes[axis] = true;
  size_t step = countPerExchange(states[0]);
  bool isFirst = true;
  for (const Meeting &meeting : planMeetings(layout, axes)) {
    Val rank = getPosition(meeting.stride, meeting.count);
    rank = isReversed ? meeting.count - 1 - rank : rank;
    auto prepend = [&](size_t i, const State &earlier) {
      before[i] = selectState(
          rank > 0, isFirst ? earlier : merge(earlier, before[i]), before[i]);
    };
    for (size_t i = 0; meeting.shuffles && i < states.size(); ++i) {
      State other = shuffle(states[i], meeting.stride);
      prepend(i, other);
      states[i] = merge(selectState(rank > 0, other, states[i]),
                        selectState(rank > 0, states[i], other));
    }
    for (size_t first = 0; !meeting.shuffles && first < states.size();
         first += step) {
      auto some = states.drop_front(first).take_front(step);
      auto readStates = post(some, meeting);
      auto readRank = [&](int64_t k) {
        return readStates(e.i32(isReversed ? meeting.count - 1 - k : k));
      };
      SmallVector<State> earlier = readRank(0);
      llvm::copy(earlier, some.begin());
      for (int64_t k = 1; k < meeting.count; ++k)
        for (auto [own, total, next] :
             llvm::zip_equal(earlier, some, readRank(k))) {
          own = selectState(rank >= k, total, own);
          total = merge(total, next);
        }
      for (auto [i, state] : llvm::enumerate(earlier))
        prepend(first + i, state);
    }
    isFirst = false;
  }
  return before;
}

//===----------------------------------------------------------------------===//
// Layout changes, and scalars that all threads share
//===----------------------------------------------------------------------===//

/// The elements that follow each other in one thread, if there are several and
/// they make whole words. Those are stored together, and take no more room than
/// they do in a buffer.
static int64_t getPackedRun(const Layout &layout, Type type) {
  if (layout.dims.empty() || layout.dims.back().threads > 1)
    return 1;
  int64_t extent = layout.dims.back().extent;
  return extent * getStorageBytes(type) % 4 == 0 ? extent : 1;
}

/// Makes a tile's elements readable by every thread.
void Threads::addStaged(ArrayRef<Val> registers, const Layout &layout) {
  Staged wanted{toValues(registers), layout, e.getInsertionBlock()};
  if (isKept || staged == wanted)
    return;
  Type type = registers[0].getType();
  int64_t count = layout.getNumElements();
  if (int64_t run = getPackedRun(layout, type); run > 1) {
    claim(count * getStorageBytes(type) / 4, run * getStorageBytes(type) / 4);
    Layout runs = layout;
    runs.dims.pop_back();
    Vals indices, masks;
    for (int64_t reg = 0; reg < runs.getNumRegisters(); ++reg) {
      indices.push_back(getFlatIndex(runs, reg));
      masks.push_back(isInside(runs, reg));
    }
    getStagedAccess(type, run, indices, masks)
        .store(registers, isOwner(layout));
  } else {
    claim(count * getNumWords(type));
    e.when(isOwner(layout), [&] {
      for (auto [reg, value] : llvm::enumerate(registers))
        e.when(isInside(layout, reg),
               [&] { write(value, getFlatIndex(layout, reg), count); });
    });
  }
  gpu::BarrierOp::create(e);
  staged = std::move(wanted);
}

void Threads::keepStaged(ArrayRef<Val> registers, const Layout &layout,
                         function_ref<void()> build) {
  addStaged(registers, layout);
  llvm::SaveAndRestore keep(isKept, true);
  build();
}

Vals Threads::take(ArrayRef<Val> registers, const Layout &from,
                   ArrayRef<Val> indices, const Layout &to) {
  addStaged(registers, from);
  Type type = registers[0].getType();
  Vals result;
  for (auto [reg, wanted] : llvm::enumerate(indices)) {
    Val index = select(isInside(to, reg), wanted, 0);
    result.push_back(
        getPackedRun(from, type) > 1
            ? getStagedAccess(type, 1, {index}, {e.boolean(true)}).load()[0]
            : read(type, index, from.getNumElements()));
  }
  return result;
}

Vals Threads::relayout(ArrayRef<Val> registers, const Layout &from,
                       const Layout &to) {
  auto shape =
      llvm::map_to_vector(to.dims, [](auto dim) { return dim.extent; });
  if (registers.empty() || from.reshape(shape) == to)
    return Vals(registers);
  Vals indices;
  for (int64_t reg = 0; reg < to.getNumRegisters(); ++reg)
    indices.push_back(getFlatIndex(to, reg));
  return take(registers, from, indices, to);
}

Val Threads::share(Val isSource, Type type, function_ref<Val()> produce) {
  claim(getNumWords(type));
  e.when(isSource, [&] { write(produce(), e.i32(0), 1); });
  gpu::BarrierOp::create(e);
  return read(type, e.i32(0), 1, /*isUniform=*/true);
}

Val Threads::extract(ArrayRef<Val> registers, const Layout &layout, Val index,
                     bool steers) {
  auto holds = [&](int64_t reg) {
    Val isWanted = eq(getFlatIndex(layout, reg), index);
    return isWanted & isInside(layout, reg);
  };
  std::optional<int64_t> known = index.getConstant();
  int64_t first = known ? layout.findRegister(*known) : 0;
  Val value = registers[first], isHeld = holds(first);
  for (size_t reg = 1; !known && reg < registers.size(); ++reg) {
    Val isHere = holds(reg);
    value = select(isHere, registers[reg], value);
    isHeld = isHeld | isHere;
  }
  // WGSL only believes that a value is uniform if it is read as such.
  if (layout.getNumOwners() == 1 && !steers)
    return value;
  return share(isHeld & isOwner(layout), value.getType(),
               [&] { return value; });
}

Val Threads::claimFrom(Value counters, Val index, Val count) {
  return share(eq(id, 0), count.getType(), [&] {
    return e.emit<AtomicOp>(AtomicKind::Add, count, counters, index,
                            /*ordered=*/false);
  });
}

Val Threads::takeTicket(Value counters, Val index, Val count) {
  // The barriers extend one thread's release and acquire to the workgroup.
  base = 0;
  reserve(1);
  BarrierOp::create(e);
  e.when(eq(id, 0), [&] {
    Val ticket = e.emit<AtomicOp>(AtomicKind::Add, e.i32(1), counters, index,
                                  /*ordered=*/true);
    Val isLast = eq(ticket + 1, count.zext(e.getI32Type()));
    e.when(isLast, [&] {
      AtomicOp::create(e, AtomicKind::And, e.i32(0), counters, index, false);
    });
    write(isLast, e.i32(0), 1);
  });
  BarrierOp::create(e);
  return read(e.getI1Type(), e.i32(0), 1);
}
