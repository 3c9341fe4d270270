//===- Tables.cpp - Ids on a CPU ------------------------------------------===//
//
// Each part of the rows has a table, with an entry for every segment. An entry
// counts its merges, and in a float sum each digit of that count is a level:
// when one is full, its state moves up to the next. A level whose digit is 0
// holds nothing, so only the counters are ever cleared.
//
//===----------------------------------------------------------------------===//

#include "Emit/Dispatches.h"
#include "Emit/Segments/Segments.h"
#include "Emit/StateMemory.h"
#include "Readers/Walks/SegmentReader.h"

using namespace mlir;
using namespace tile;

/// The segments that a workgroup merges and finishes have about this many
/// states in all.
constexpr int64_t kMergedStates = 1 << 15;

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
  Val locate(Val entry, Val place) const {
    return entry.getEmitter().iota(g.lines, 0) + (entry * g.slots + place);
  }
  State load(const SegmentReader &reader, size_t level, Val entry, Val place,
             Val merges) const;
  void add(const SegmentReader &reader, Val entry, ArrayRef<Val> rows) const;

  const WalkGeometry &g;
  Val count;
  std::unique_ptr<Combiner> combiner;
  StateMemory memory;
  Planes counters;
  SmallVector<Planes, kTableLevels> levels;
};

} // namespace

Tables::Tables(const WalkGeometry &g)
    : g(g), count(g.problem.segments->count),
      combiner(g.problem.getCombiner(g.problem.stages[0], g.positionBits)),
      memory(g.plan) {
  Val entries = g.groups * g.parts * count, rows = ceilDiv(g.batches, g.parts);
  counters = memory.reserve(g.e.getI32Type(), entries);
  for (int64_t level = 0; level < (combiner->needsLevels() ? kTableLevels : 1);
       ++level) {
    Val isReached = rows >= int64_t{1} << (kTableLevelBits * level);
    levels.push_back(memory.reserve(combiner->getTypes(),
                                    select(isReached, entries * g.slots, 0)));
  }
  memory.allocate(g.indexBits);
}

/// The merges that a level of an entry holds, given those of all.
static Val getDigit(Val merges, size_t level, size_t levels) {
  return levels == 1 ? merges
                     : (merges >> (kTableLevelBits * level)) &
                           ((1 << kTableLevelBits) - 1);
}

State Tables::load(const SegmentReader &reader, size_t level, Val entry,
                   Val place, Val merges) const {
  return selectState(ne(getDigit(merges, level, levels.size()), 0),
                     levels[level].load(locate(entry, place)),
                     reader.getNeutral(g.shape));
}

/// Some rows of one segment count as one merge.
void Tables::add(const SegmentReader &reader, Val entry,
                 ArrayRef<Val> rows) const {
  Emitter &e = entry.getEmitter();
  Val merges = toScalar(counters.load(toTile(entry))[0]), next = merges + 1;
  counters.save(toTile(entry), {}, {toTile(next)});
  auto addTo = [&](size_t level, function_ref<State(Val)> getState) {
    e.loop(e.index(0), g.slots, g.lines, [&](Val place) {
      levels[level].save(
          locate(entry, place), {},
          combiner->merge(load(reader, level, entry, place, merges),
                          getState(place)));
    });
  };
  addTo(0, [&](Val place) {
    return reader.reduce(place, rows, Vals(rows.size()));
  });
  auto carry = [&](auto &self, size_t level) -> void {
    if (level == levels.size())
      return;
    e.usually(
        ne(getDigit(next, level - 1, levels.size()), 0), [] { return Vals(); },
        [&] {
          addTo(level, [&](Val place) {
            return levels[level - 1].load(locate(entry, place));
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
  constexpr int64_t cleared = 8;
  e.loop(e.index(0), count, cleared, [&](Val segment) {
    Val segments = e.iota(cleared, 0) + segment;
    counters.save(segments + first, segments < count,
                  {segments.like(0).zext(e.getI32Type())});
  });

  unsigned input = g.problem.segments->ids;
  auto readIds = [&](Val rows) {
    return readTensor(g.problem.inputs[input],
                      rows * g.along.strides[input] + g.inputOffsets[input]);
  };
  auto addRows = [&](ArrayRef<Val> rows) {
    Val id = toScalar(readIds(toTile(rows[0]))).sext(e.getIndexType());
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
    if (unroll > 1)
      e.when(agree ^ 1,
             [&] { e.loop(row, last, 1, [&](Val one) { addRows(one); }); });
  });
}

void Tables::finish(Emitter &e, Val group, Val first, Val end) const {
  Held held;
  SegmentReader reader({e, g, g.problem.stages[0], *combiner, group, held},
                       e.index(0));
  e.loop(first, end, 1, [&](Val segment) {
    e.loop(e.index(0), g.slots, g.lines, [&](Val place) {
      // The loop also carries whether any part had a row.
      State sum = reader.getNeutral(g.shape);
      sum.push_back(e.i32(0));
      sum = e.loop(e.index(0), g.parts, 1, sum, [&](Val part, State state) {
        Val entry = getEntry(group, part, segment);
        Val merges = toScalar(counters.load(toTile(entry))[0]);
        Val all = state.pop_back_val() | merges;
        for (size_t level : llvm::seq(levels.size()))
          state =
              e.when(level == 0 ? g.batches > 0
                                : merges >= 1 << (kTableLevelBits * level),
                     state, [&] {
                       return combiner->merge(
                           state, load(reader, level, entry, place, merges));
                     });
        state.push_back(all);
        return state;
      });
      Val isEmpty = eq(sum.pop_back_val(), 0);
      reader.store(reader.getColumns(place, g.shape), segment, {}, sum,
                   isEmpty);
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
