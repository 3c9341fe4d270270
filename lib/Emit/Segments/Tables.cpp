//===- Tables.cpp - Ids on a CPU ------------------------------------------===//
//
// Each part of the rows has a table, with an entry for every segment. An entry
// counts its merges, and in a float sum each digit of that count is a level:
// when one is full, its state moves up to the next. Only the first is cleared,
// as a later one holds nothing while its digit is 0.
//
//===----------------------------------------------------------------------===//

#include "Emit/Dispatches.h"
#include "Emit/Segments/Segments.h"
#include "Emit/StateMemory.h"
#include "Readers/Walks/SegmentReader.h"
#include "Support/Bits.h"

using namespace mlir;
using namespace tile;

/// The segments that a workgroup merges and finishes have about this many
/// states in all.
constexpr int64_t kMergedStates = 1 << 15;
/// From there on, the processor fetches the rest of an entry by itself.
constexpr int64_t kMaxFetchedStates = 64;
/// The neighbouring entries that make one vector.
constexpr int64_t kEntries = 8;

namespace {

class Tables {
public:
  explicit Tables(const WalkGeometry &g);
  void fill(Emitter &e, Val group, Val part) const;
  void finish(Emitter &e, Val group, Val first, Val end) const;

private:
  /// The number of a part's entry for a segment.
  Val getEntry(Val group, Val part, Val segment) const {
    return (group * g.parts + part) * count + segment;
  }
  /// These take tiles of entries, and of places in them.
  State load(size_t level, Val entries, Val places, Val mask = {}) const;
  void save(size_t level, Val entries, Val places, const State &state) const;
  /// Calls `visit` with such tiles for each vector of an entry, and its place.
  void forEachVector(Val entry, function_ref<void(Val, Val, Val)> visit) const;
  void fetch(Val entry) const;
  void add(const SegmentReader &reader, Val entry, ArrayRef<Val> rows) const;

  const WalkGeometry &g;
  Val count;
  std::unique_ptr<Combiner> combiner;
  StateMemory memory;
  /// With only one line, an entry's first level follows its counter, as further
  /// words. That halves the misses of the cache.
  Planes counters;
  int64_t pitch = 1;
  SmallVector<Planes, kTableLevels> levels;
};

} // namespace

Tables::Tables(const WalkGeometry &g)
    : g(g), count(g.problem.segments->count),
      combiner(g.problem.getCombiner(g.problem.stages[0], g.positionBits)),
      memory(g.plan) {
  Val entries = g.groups * g.parts * count, rows = ceilDiv(g.batches, g.parts);
  for (Type type : combiner->getTypes())
    pitch += g.slots.is(1) ? getNumWords(type) : 0;
  counters = memory.reserve(g.e.getI32Type(), entries * pitch);
  for (int64_t level = 0; level < (combiner->needsLevels() ? kTableLevels : 1);
       ++level) {
    Val isReached = level == 0
                        ? g.e.boolean(pitch == 1)
                        : rows >= int64_t{1} << (kTableLevelBits * level);
    levels.push_back(memory.reserve(combiner->getTypes(),
                                    select(isReached, entries * g.slots, 0)));
  }
  memory.allocate(g.indexBits);
}

/// The merges that a level of an entry holds, given those of all.
static Val getDigit(Val merges, size_t level) {
  return (merges >> (kTableLevelBits * level)) & ((1 << kTableLevelBits) - 1);
}

State Tables::load(size_t level, Val entries, Val places, Val mask) const {
  if (level > 0 || pitch == 1)
    return levels[level].load(entries * g.slots + places, mask);
  int64_t next = 1;
  return llvm::map_to_vector<4>(combiner->getTypes(), [&](Type type) {
    Vals words;
    while (std::ssize(words) < getNumWords(type))
      words.append(counters.load(entries * pitch + next++, mask));
    return fromWords(words, type);
  });
}

void Tables::save(size_t level, Val entries, Val places,
                  const State &state) const {
  if (level > 0 || pitch == 1)
    return levels[level].save(entries * g.slots + places, {}, state);
  int64_t next = 1;
  for (Val value : state)
    for (Val word : toWords(value))
      counters.save(entries * pitch + next++, {}, {word});
}

void Tables::forEachVector(Val entry,
                           function_ref<void(Val, Val, Val)> visit) const {
  Emitter &e = entry.getEmitter();
  Val lanes = e.iota(g.lines, 0), entries = e.splat(entry, lanes.getType());
  e.loop(e.index(0), g.slots, g.lines,
         [&](Val place) { visit(entries, lanes + place, place); });
}

void Tables::fetch(Val entry) const {
  auto [buffer, index] = counters.locate(0, entry * pitch);
  prefetch(buffer, index, 1, 0);
  int64_t count = g.slots.getConstant().value_or(g.lines);
  for (size_t component :
       llvm::seq(pitch == 1 ? combiner->getTypes().size() : 0)) {
    std::tie(buffer, index) = levels[0].locate(component, entry * g.slots);
    prefetch(buffer, index, std::min(count, kMaxFetchedStates), 0);
  }
}

/// Some rows of one segment count as one merge.
void Tables::add(const SegmentReader &reader, Val entry,
                 ArrayRef<Val> rows) const {
  Emitter &e = entry.getEmitter();
  Val counter = toTile(entry * pitch);
  Val merges = toScalar(counters.load(counter)[0]), next = merges + 1;
  counters.save(counter, {}, {toTile(next)});
  forEachVector(entry, [&](Val entries, Val places, Val place) {
    save(0, entries, places,
         combiner->merge(load(0, entries, places),
                         reader.reduce(place, rows, Vals(rows.size()))));
  });
  auto carry = [&](auto &self, size_t level) -> void {
    if (level == levels.size())
      return;
    e.usually(
        ne(getDigit(next, level - 1), 0), [] { return Vals(); },
        [&] {
          forEachVector(entry, [&](Val entries, Val places, Val) {
            State neutral = reader.getNeutral(g.shape);
            State held = selectState(ne(getDigit(merges, level), 0),
                                     load(level, entries, places), neutral);
            save(level, entries, places,
                 combiner->merge(held, load(level - 1, entries, places)));
            save(level - 1, entries, places, neutral);
          });
          self(self, level + 1);
          return Vals();
        });
  };
  carry(carry, 1);
}

/// Sorted ids would make each row wait for the store of the one before, so a
/// few that agree are merged first.
void Tables::fill(Emitter &e, Val group, Val part) const {
  Held held;
  SegmentReader reader({e, g, g.problem.stages[0], *combiner, group, held},
                       e.index(0));
  Val first = getEntry(group, part, e.index(0));
  e.loop(first, first + count, 1, [&](Val entry) {
    counters.save(toTile(entry * pitch), {}, {toTile(e.i32(0))});
    forEachVector(entry, [&](Val entries, Val places, Val) {
      save(0, entries, places, reader.getNeutral(g.shape));
    });
  });

  unsigned input = g.problem.segments->ids;
  auto readIds = [&](Val rows) {
    return readTensor(g.problem.inputs[input],
                      rows * g.along.strides[input] + g.inputOffsets[input]);
  };
  auto readId = [&](Val row) {
    return toScalar(readIds(toTile(row))).sext(e.getIndexType());
  };
  auto addRows = [&](ArrayRef<Val> rows) {
    Val id = readId(rows[0]);
    e.when(lessUnsigned(id, count), [&] { add(reader, first + id, rows); });
  };
  int64_t unroll = g.schedule.getUnroll();
  Val share = ceilDiv(g.batches, g.parts), begin = part * share;
  Val end = min(begin + share, g.batches);
  e.loop(begin, end, unroll, [&](Val row) {
    Val last = min(row + unroll, end);
    Val agree = e.when(eq(last - row, unroll), e.boolean(false), [&]() -> Vals {
      Val ids = readIds(e.iota(unroll, 0) + row);
      return {anyOf(ne(ids, toScalar(ids))) ^ 1};
    })[0];
    e.when(agree, [&] {
      addRows(llvm::map_to_vector(llvm::seq(unroll),
                                  [&](int64_t i) { return row + i; }));
    });
    if (unroll == 1)
      return;
    e.when(agree ^ 1, [&] {
      e.loop(row, last, 1, [&](Val one) {
        // A fetch outside the tables does no harm.
        if (int64_t ahead = g.schedule.getLoadAhead())
          fetch(first + readId(min(one + ahead, end - 1)));
        addRows(one);
      });
    });
  });
}

/// A vector holds neighbouring lines, or if there is only one, segments.
void Tables::finish(Emitter &e, Val group, Val first, Val end) const {
  Held held;
  SegmentReader reader({e, g, g.problem.stages[0], *combiner, group, held},
                       e.index(0));
  int64_t step = g.slots.is(1) ? kEntries : 1, lanes = step * g.lines;
  auto addPart = [&](Val entries, Val places, Val mask, State state) {
    Val merges = counters.load(entries * pitch, mask)[0];
    Val all = state.pop_back_val() | merges;
    state = combiner->merge(state, load(0, entries, places, mask));
    for (size_t level = 1; level < levels.size(); ++level)
      state = e.when(anyOf(merges >> (kTableLevelBits * level)), state, [&] {
        return combiner->merge(
            state, keepWhere(*combiner, ne(getDigit(merges, level), 0),
                             load(level, entries, places, mask)));
      });
    state.push_back(all);
    return state;
  };
  e.loop(first, end, step, [&](Val segment) {
    Val segments = e.iota(lanes, 0) * (step > 1) + segment;
    Val mask = step > 1 ? segments < end : Val();
    e.loop(e.index(0), g.slots, g.lines, [&](Val place) {
      WalkReader::Columns columns = reader.getColumns(place, lanes);
      // The loop also carries whether any part had a row.
      State sum = reader.getNeutral(lanes);
      sum.push_back(e.integer(segments.withElements(e.getI32Type()), 0));
      sum = e.loop(e.index(0), g.parts, 1, sum,
                   [&](Val part, const State &state) {
                     return addPart(getEntry(group, part, segments),
                                    columns.places, mask, state);
                   });
      Val isEmpty = eq(sum.pop_back_val(), 0);
      reader.store(columns, segments, mask, sum, isEmpty);
    });
  });
}

void tile::addTableKernels(const WalkGeometry &g) {
  g.plan.requireLimit(g.parts <= kLevelLength,
                      {"{} tables are beyond the limit of {}",
                       {g.parts, g.e.index(kLevelLength)}});
  Tables tables(g);
  dispatchGroups(g, g.parts, std::bind_front(&Tables::fill, &tables));
  Val count = g.problem.segments->count;
  Val share = ceilDiv(kMergedStates, g.parts * g.slots);
  dispatchGroups(
      g, ceilDiv(count, share), [&](Emitter &e, Val group, Val part) {
        tables.finish(e, group, part * share, min((part + 1) * share, count));
      });
}
