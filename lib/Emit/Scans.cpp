//===- Scans.cpp - The kernels of a scan ----------------------------------===//

#include "Emit/Scans.h"
#include "Emit/Board.h"
#include "Emit/Dispatches.h"
#include "Emit/StateMemory.h"
#include "Support/Bits.h"

using namespace mlir;
using namespace tile;

namespace {

/// A state for each line of a group. They are one tile, or else in memory.
class Totals {
public:
  Totals(const ScanReader &reader, const ScanGeometry &g, Emitter &e);

  State get(Val place) const;
  /// Replaces those of each tile, given its first place.
  void update(function_ref<State(Val, const State &)> change);

  /// What control flow must carry. It is empty if they are in memory.
  State state;

private:
  const ScanReader &reader;
  const ScanGeometry &g;
  Emitter &e;
  Vals buffers;
};

/// What the dispatches share.
struct Exchange {
  Exchange(const ScanGeometry &g, const Geometry &largest, const Piece *piece);

  const Piece *piece;
  std::unique_ptr<Combiner> combiner;
  StateMemory memory;
  /// The parts' totals, unless they are on the board.
  Planes totals;
  std::optional<Board> board;
  /// Two copies, which pass from piece to piece.
  Planes carried;
  Val pitch;
};

/// One part of one group.
class Scanner {
public:
  Scanner(const ScanGeometry &g, const Exchange &exchange, Emitter &e,
          Val group, Val part);
  void storeTotals();
  void run();

private:
  ScanReader makeReader(const Combiner &own) const {
    return ScanReader({e, g, g.problem.stages[0], own, group, held});
  }
  Val locate(Val which, Val places) const {
    return (which + group * g.parts) * g.slots + places;
  }
  Val getPlaces(Val place) const {
    return reader.getColumns(place, reader.getTotalShape()).places;
  }
  Totals walk(const ScanReader &own, Val first, Val last, int64_t levels,
              const Totals *before);
  Totals walk(const ScanReader &own, const Totals *before);
  Totals findTotals();
  Totals scanFrom(const Totals &before);
  State receive(const State &state, Val place) const;
  void passOn(const State &state, Val place) const;

  const ScanGeometry &g;
  const Exchange &exchange;
  const Combiner &combiner;
  Emitter &e;
  Val group, part;
  Held held;
  ScanReader reader;
  std::unique_ptr<Combiner> estimator;
  /// Whether nothing comes before the problem's lines.
  Val startsLines;
  /// While an estimate is stored, a tile that says where one was undecided.
  Vals doubts;
};

} // namespace

Totals::Totals(const ScanReader &reader, const ScanGeometry &g, Emitter &e)
    : reader(reader), g(g), e(e) {
  State neutral = reader.getNeutral(reader.getTotalShape());
  if (!g.hasStrips()) {
    state = neutral;
    return;
  }
  for (Val value : neutral)
    buffers.push_back(e.emit<memref::AllocaOp>(
        MemRefType::get(g.schedule.getCapacity(), value.getElementType())));
  update([&](Val, const State &) { return neutral; });
}

State Totals::get(Val place) const {
  if (!g.hasStrips())
    return state;
  return llvm::map_to_vector<4>(buffers, [&](Val buffer) {
    return gather(buffer, e.iota(g.lines, 0) + place);
  });
}

void Totals::update(function_ref<State(Val, const State &)> change) {
  if (!g.hasStrips()) {
    state = change(e.index(0), state);
    return;
  }
  e.loop(e.index(0), reader.countPlaces(), g.lines, [&](Val place) {
    for (auto [buffer, value] :
         llvm::zip_equal(buffers, change(place, get(place))))
      scatter(value, buffer, e.iota(g.lines, 0) + place);
  });
}

Exchange::Exchange(const ScanGeometry &g, const Geometry &largest,
                   const Piece *piece)
    : piece(piece && !piece->all.countPerLine.is(1) ? piece : nullptr),
      combiner(g.problem.getCombiner(g.problem.stages[0], g.positionBits)),
      memory(g.plan) {
  Val slots = largest.groups * largest.slots;
  if (this->piece) {
    pitch = select(piece->all.countPerLine > 1, slots, 0);
    carried = memory.reserve(combiner->getTypes(), pitch * 2, g.linesPerSlot);
  }
  if (!g.parts.is(1) && g.schedule.getWaits()) {
    board.emplace(g, slots, *combiner);
  } else if (!g.parts.is(1)) {
    totals =
        memory.reserve(combiner->getTypes(),
                       select(g.parts > 1, slots * g.parts, 0), g.linesPerSlot);
    Val most = g.e.index(g.lanes * kLevelLength);
    g.plan.requireLimit(g.parts <= most,
                        {"{} parts are beyond the limit of {} for a scan that "
                         "doesn't wait",
                         {g.parts, most}});
  }
  memory.allocate(g.indexBits);
}

Scanner::Scanner(const ScanGeometry &g, const Exchange &exchange, Emitter &e,
                 Val group, Val part)
    : g(g), exchange(exchange), combiner(*exchange.combiner), e(e),
      group(group), part(part), reader(makeReader(combiner)),
      estimator(g.schedule.getDrafts() ? g.getEstimator() : nullptr),
      startsLines(exchange.piece ? eq(exchange.piece->number, 0)
                                 : e.boolean(true)) {}

/// The totals of some batches. With `before` it stores their results too. Each
/// level starts a sum of its own, and the results only add one to the next.
Totals Scanner::walk(const ScanReader &own, Val first, Val last, int64_t levels,
                     const Totals *before) {
  const Combiner &kind = own.getCombiner();
  Totals sum(own, g, e);
  auto loop = [&](Val from, Val to, int64_t step,
                  function_ref<void(Val)> body) {
    auto pack = [&] {
      Vals all = sum.state;
      all.append(doubts);
      return all;
    };
    auto unpack = [&](ArrayRef<Val> all) {
      sum.state.assign(all.take_front(sum.state.size()));
      doubts.assign(all.take_back(doubts.size()));
    };
    unpack(e.loop(from, to, step, pack(), [&](Val i, const Vals &carried) {
      unpack(carried);
      body(i);
      return pack();
    }));
  };
  auto getStart = [&](Val place, const State &earlier) {
    return kind.merge(before->get(place), earlier);
  };
  if (levels > 1) {
    int64_t step = levels == 2 ? kLevelLength : kLevelLength * kLevelLength;
    loop(first, last, step, [&](Val i) {
      std::optional<Totals> start;
      if (before)
        start.emplace(own, g, e).update([&](Val place, const State &) {
          return getStart(place, sum.get(place));
        });
      Totals inner = walk(own, i, min(i + step, last), levels - 1,
                          start ? &*start : nullptr);
      sum.update([&](Val place, const State &earlier) {
        return kind.merge(earlier, inner.get(place));
      });
    });
    return sum;
  }

  auto add = [&](Val firstStep, int64_t steps, bool isFull) {
    sum.update([&](Val place, const State &earlier) {
      ScanReader::Span span{place, firstStep, steps, isFull};
      if (!before)
        return kind.merge(earlier, own.reduce(span));
      ScanReader::Batch batch = own.scan(span);
      Val isOpen = own.store(batch, getStart(place, earlier), startsLines);
      for (Val &all : doubts)
        all = all | isOpen.sext(all.getElementType());
      return kind.merge(earlier, batch.total);
    });
  };
  int64_t unroll = g.schedule.getUnroll();
  Val full = g.masksAll ? last : g.along.size / (g.lanes * unroll);
  loop(first, min(last, full), 1,
       [&](Val batch) { add(batch * unroll, unroll, !g.masksAll); });
  if (!g.masksAll && !(g.along.size % (g.lanes * unroll)).is(0))
    loop(max(first, full) * unroll,
         min(last * unroll, ceilDiv(g.along.size, g.lanes)), 1,
         [&](Val step) { add(step, 1, /*isFull=*/false); });
  return sum;
}

Totals Scanner::walk(const ScanReader &own, const Totals *before) {
  Val share = ceilDiv(g.batches, g.parts), first = part * share;
  return walk(own, first,
              g.parts.is(1) ? g.batches : min(first + share, g.batches),
              own.countLevels(share.getConstant()), before);
}

/// Moves an exact sum from one sort of state to another, by taking its rounded
/// value off a few times. Also says if that wasn't enough for any line.
static std::pair<State, Val> convert(const ScanReader &from, State sum,
                                     const ScanReader &to) {
  // Four floats are more than an estimate has, and a fifth shows that.
  constexpr int64_t rounds = 5;
  Emitter &e = sum[0].getEmitter();
  const Combiner &source = from.getCombiner(), &target = to.getCombiner();
  size_t size = sum.size();
  sum.append(to.getNeutral(to.getTotalShape()));
  sum.push_back(e.integer(sum[0].withElements(e.getI1Type()), 0));
  sum = e.loop(
      e.index(0), e.index(rounds), 1, sum, [&](Val i, ArrayRef<Val> all) {
        State rest(all.take_front(size)),
            moved(all.drop_front(size).drop_back());
        Val term = source.finish(rest)[0];
        Val isLeft = ne(clearSign(getBits(term)), 0);
        rest = source.merge(rest, source.lift(e.emit<arith::NegFOp>(term), {}));
        // Only the first zero has a sign that means something.
        rest.append(target.merge(moved, keepWhere(target, isLeft | eq(i, 0),
                                                  target.lift(term, {}))));
        rest.push_back(isLeft);
        return rest;
      });
  return {State(ArrayRef(sum).drop_front(size).drop_back()), anyOf(sum.back())};
}

Totals Scanner::findTotals() {
  if (!estimator)
    return walk(reader, nullptr);
  ScanReader drafter = makeReader(*estimator);
  auto [state, isOpen] = convert(drafter, walk(drafter, nullptr).state, reader);
  Totals totals(reader, g, e);
  totals.state =
      e.when(isOpen, state, [&] { return walk(reader, nullptr).state; });
  return totals;
}

/// Gives the part's totals if a piece needs them.
Totals Scanner::scanFrom(const Totals &before) {
  if (!estimator)
    return walk(reader, &before);
  ScanReader drafter = makeReader(*estimator);
  Totals start(drafter, g, e), totals(reader, g, e);
  auto [state, isOpen] = convert(reader, before.state, drafter);
  start.state = selectState(eq(part, 0) & startsLines, start.state, state);
  SmallVector<int64_t> shape = g.shape;
  shape.append(g.run > 1, g.run);
  doubts = {e.integer(RankedTensorType::get(shape, e.getI32Type()), 0)};
  walk(drafter, &start);
  isOpen = isOpen | anyOf(doubts.pop_back_val());
  e.when(isOpen, [&] { walk(reader, &before); });
  return exchange.piece ? findTotals() : totals;
}

State Scanner::receive(const State &state, Val place) const {
  const Piece *piece = exchange.piece;
  if (!piece)
    return state;
  return e.when(piece->number > 0, state, [&] {
    Val first = group * g.slots + piece->number % 2 * exchange.pitch;
    return combiner.merge(exchange.carried.load(getPlaces(place) + first),
                          state);
  });
}

/// A piece reads one copy of the carried states, and writes the other.
void Scanner::passOn(const State &state, Val place) const {
  Val next = exchange.piece->number + 1;
  e.when(eq(part + 1, g.parts) & (next < exchange.piece->all.countPerLine),
         [&] {
           Val first = group * g.slots + next % 2 * exchange.pitch;
           exchange.carried.save(getPlaces(place) + first, {}, state);
         });
}

void Scanner::storeTotals() {
  findTotals().update([&](Val place, const State &total) {
    exchange.totals.save(locate(part, getPlaces(place)), {}, total);
    return total;
  });
}

void Scanner::run() {
  const std::optional<Board> &board = exchange.board;
  Totals before(reader, g, e);
  std::optional<ScanReader::Batch> batch;
  if (g.holdsBatch()) {
    int64_t unroll = g.schedule.getUnroll();
    batch = reader.scan({e.index(0), part * unroll, unroll, /*isFull=*/false});
  }
  before.state = e.when(g.parts > 1, before.state, [&] {
    if (!board) {
      before.update([&](Val place, const State &) {
        return reader.mergeInOrder(
            place, part, [&](Val parts, Val places, Val mask) {
              return exchange.totals.load(locate(parts, places), mask);
            });
      });
      return before.state;
    }
    Totals own = batch ? before : findTotals();
    own.update([&](Val place, const State &found) {
      const State &total = batch ? batch->total : found;
      board->publish(reader, group, part, place, total);
      return total;
    });
    before.update([&](Val place, const State &) {
      return board->lookBack(reader, group, part, place, own.get(place));
    });
    return before.state;
  });
  if (exchange.piece)
    before.update(
        [&](Val place, const State &state) { return receive(state, place); });
  if (batch)
    reader.store(*batch, before.state, startsLines);
  Totals own = batch ? before : scanFrom(before);
  if (exchange.piece)
    own.update([&](Val place, const State &found) {
      passOn(combiner.merge(before.get(place), batch ? batch->total : found),
             place);
      return found;
    });
}

void tile::addScanKernels(const Geometry &given, const Geometry &largest,
                          const Piece *piece) {
  const auto &g = static_cast<const ScanGeometry &>(given);
  Exchange exchange(g, largest, piece);
  auto dispatch = [&](Val parts, void (Scanner::*work)()) {
    dispatchGroups(
        g, parts,
        [&](Emitter &e, Val group, Val part) {
          (Scanner(g, exchange, e, group, part).*work)();
        },
        [&](Val id) {
          return exchange.board ? exchange.board->claim(id) : id;
        });
  };
  auto add = [&] {
    if (exchange.board)
      exchange.board->addClearing();
    else if (!g.parts.is(1))
      dispatch(select(g.parts > 1, g.parts, 0), &Scanner::storeTotals);
    dispatch(g.parts, &Scanner::run);
  };
  piece ? g.plan.addRepeat(piece->all.count, add) : add();
}
