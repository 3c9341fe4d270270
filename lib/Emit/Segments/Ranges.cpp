//===- Ranges.cpp - Segments that are ranges of rows ----------------------===//

#include "Emit/Dispatches.h"
#include "Emit/Segments/Segments.h"
#include "Emit/Segments/Sort.h"
#include "Readers/Walks/SegmentReader.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

namespace {

/// What the dispatches share.
struct Path {
  /// Its geometry is then that of the first piece.
  Path(const WalkGeometry &largest, const Pieces *pieces);

  /// Some segments' offsets, among the problem's rows.
  Val getOffsets(Val segments, Val mask = {}) const;
  Val getOffset(Val segment) const {
    return toScalar(getOffsets(toTile(segment)));
  }
  void addSearch(Val runs) const;

  const WalkGeometry *g;
  const Piece *piece = nullptr;
  Val count, allRows, firstRow;
  /// The steps of a part.
  Val share;
  std::unique_ptr<Combiner> combiner;
  StateMemory memory;
  std::optional<Sort> sort;
  /// For each part and the end, the segments that end before it.
  Planes firsts;
  /// The head and the tail of each part.
  Planes ends;
  /// For each result, the state of the earlier pieces and whether it had rows.
  /// A piece reads one copy of them, and writes the other.
  Planes carried;
};

/// One part of one group.
class Stretch {
public:
  Stretch(const Path &path, Emitter &e, Val group, Val part);
  void reduce();
  void mend();

private:
  Val locateEnd(Val which, Val isTail, Val places) const {
    return ((which + group * g.parts) * 2 + select(isTail, e.index(1), 0)) *
               g.slots +
           places;
  }
  void conclude(const WalkReader::Columns &columns, Val segments, Val mask,
                State state, Val isEmpty) const;
  void reduceOneByOne() const;
  State reduceLong(Val chunk, Val isLong, State state, Val &cursor) const;
  void reduceSideBySide() const;

  const Path &path;
  const WalkGeometry &g;
  Emitter &e;
  Val group, part;
  Held held;
  SegmentReader reader;
  /// The first segment that ends here, the first that ends later, and one past
  /// the last that has rows here.
  Val first, tail, last;
  /// The part's rows, and where its first segment begins.
  Val firstRow, endRow, begin;
};

} // namespace

Path::Path(const WalkGeometry &largest, const Pieces *pieces)
    : g(&largest), count(g->problem.segments->count),
      allRows(pieces ? pieces->whole.length : g->problem.length),
      firstRow(g->e.index(0)), share(max(ceilDiv(g->batches, g->parts), 1) *
                                     (g->lanes * g->schedule.getUnroll())),
      combiner(g->problem.getCombiner(g->problem.stages[0], g->positionBits)),
      memory(g->plan) {
  g->plan.requireIndexable(max(allRows, (g->parts + 1) * share), g->indexBits);
  if (!g->problem.segments->offsets)
    sort.emplace(*g, memory);
  Type word = g->e.getI32Type();
  firsts = memory.reserve(word, g->parts + 1);
  SmallVector<Type> types = combiner->getTypes();
  ends = memory.reserve(types, g->groups * g->parts * 2 * g->slots,
                        g->linesPerSlot);
  types.push_back(word);
  if (pieces)
    carried = memory.reserve(types,
                             select(pieces->count > 1, count * g->width * 2, 0),
                             g->linesPerSlot);
  memory.allocate(g->indexBits);
}

Val Path::getOffsets(Val segments, Val mask) const {
  if (sort)
    return sort->getOffsets(segments);
  const Tensor &offsets = *g->problem.segments->offsets;
  Val rows = clampOffsets(
      readTensor(offsets, segments * offsets.strides[0] + offsets.offset, mask),
      allRows, g->indexBits);
  return piece ? min(max(rows - firstRow, 0), g->problem.length) : rows;
}

/// Segment `s` ends at step `offsets[s + 1] + s`.
void Path::addSearch(Val runs) const {
  dispatchItems(g->plan, select(runs, g->parts + 1, 0), g->indexBits,
                [&](Val parts, Val mask) {
                  Val start = min(parts, g->parts) * share;
                  Val found = countWhile(count, parts, [&](Val segments) {
                    return getOffsets(segments + 1) + segments < start;
                  });
                  firsts.save(parts, mask, {found.zext(g->e.getI32Type())});
                });
}

Stretch::Stretch(const Path &path, Emitter &e, Val group, Val part)
    : path(path), g(*path.g), e(e), group(group), part(part),
      reader({e, g, g.problem.stages[0], *path.combiner, group, held},
             path.firstRow, path.sort ? path.sort->getRows(e) : nullptr) {
  auto getFirst = [&](Val which) {
    return toScalar(path.firsts.load(toTile(which))[0]).zext(e.getIndexType());
  };
  first = getFirst(part);
  tail = getFirst(part + 1);
  last = min(tail + 1, path.count);
  firstRow = part * path.share - first;
  endRow = min((part + 1) * path.share - tail, g.problem.length);
  begin = path.getOffset(first);
}

/// Only the last piece finishes a state.
void Stretch::conclude(const WalkReader::Columns &columns, Val segments,
                       Val mask, State state, Val isEmpty) const {
  const Piece *piece = path.piece;
  if (!piece)
    return reader.store(columns, segments, mask, state, isEmpty);
  Val slots = columns.lines + segments * g.width,
      isOwn = both(mask, columns.mask);
  auto locate = [&](Val number) {
    return slots + number % 2 * (path.count * g.width);
  };
  Val hasRows =
      select(isEmpty, 0, e.integer(slots.withElements(e.getI32Type()), 1));
  state.push_back(widen(hasRows, g.linesPerSlot));
  state = e.when(piece->number > 0, state, [&] {
    State earlier = path.carried.load(locate(piece->number), isOwn);
    Val hadRows = earlier.pop_back_val();
    if (isOwn)
      earlier =
          keepWhere(*path.combiner, widen(isOwn, g.linesPerSlot), earlier);
    State all =
        path.combiner->merge(earlier, State(ArrayRef(state).drop_back()));
    all.push_back(hadRows | state.back());
    return all;
  });
  Val isLast = eq(piece->number + 1, piece->all.count);
  e.when(isLast ^ 1,
         [&] { path.carried.save(locate(piece->number + 1), isOwn, state); });
  e.when(isLast, [&] {
    hasRows = state.pop_back_val();
    reader.store(columns, segments, mask, state, eq(hasRows, 0));
  });
}

/// Each range starts where the last ended, so bad offsets can't add work.
void Stretch::reduceOneByOne() const {
  WalkReader::Columns columns =
      reader.getColumns(e.index(0), reader.getTotalShape());
  Val head = select(begin < firstRow, first, tail);
  e.loop(first, last, 1, max(begin, firstRow),
         [&](Val segment, const Vals &from) {
           Val end = max(min(path.getOffset(segment + 1), endRow), from[0]);
           State state = reader.reduceRange(from[0], end);
           Val isTail = eq(segment, tail);
           e.usually(
               ne(segment, head) & (isTail ^ 1),
               [&] {
                 conclude(columns, segment, {}, state, eq(end, from[0]));
                 return Vals();
               },
               [&] {
                 path.ends.save(locateEnd(part, isTail, columns.places), {},
                                state);
                 return Vals();
               });
           return Vals{end};
         });
}

/// `merge` of all the integers in a tile.
static Val reduceAll(Val tile, Val (*merge)(Operand, Operand)) {
  Emitter &e = tile.getEmitter();
  auto axes = llvm::to_vector(llvm::seq<int64_t>(tile.getShape().size()));
  return toScalar(reduceWith(
      {tile.zext(e.getI32Type())}, TypedAttr(e.getI32IntegerAttr(0)), axes,
      /*keepdims=*/false, [&](const State &a, const State &b) {
        return State{merge(a[0], b[0])};
      })[0]);
}

/// All the lanes read each of these in turn. `cursor` is where the last ended.
State Stretch::reduceLong(Val chunk, Val isLong, State state,
                          Val &cursor) const {
  Val lane = reader.getLane().zext(e.getI32Type());
  Val all = reduceAll(select(isLong, e.i32(1) << lane, 0), operator|);
  state.append({all, cursor});
  state = e.loop(
      e.i32(0), e.emit<math::CtPopOp>(all), 1, state, [&](Val, State own) {
        Val from = own.pop_back_val(), left = own.pop_back_val();
        Val next = e.emit<math::CountTrailingZerosOp>(left);
        Val segment = chunk + next.zext(e.getIndexType());
        from = max(path.getOffset(segment), from);
        Val end = max(min(path.getOffset(segment + 1), endRow), from);
        ArrayRef<int64_t> shape = own[0].getShape();
        own = selectState(stretch({eq(lane, next)}, shape)[0],
                          stretch(reader.reduceRange(from, end), shape), own);
        own.append({left & (left - 1), end});
        return own;
      });
  cursor = state.pop_back_val();
  state.pop_back();
  return state;
}

/// Each lane has a segment, so their offsets and results are neighbours.
void Stretch::reduceSideBySide() const {
  WalkReader::Columns columns = reader.getColumns(e.index(0), g.shape);
  Val head = select(begin < firstRow, first, tail);
  e.loop(first, last, g.lanes, firstRow, [&](Val chunk, Vals cursor) {
    Val segments = reader.getLane() + chunk, isInside = segments < last;
    // A CPU loads neighbours faster than others, and a GPU faster with no mask.
    Val mask = g.hasThreads ? Val() : isInside;
    if (g.hasThreads)
      segments = min(segments, last - 1);
    Val begins = max(path.getOffsets(segments, mask), firstRow);
    Val lengths = min(path.getOffsets(segments + 1, mask), endRow) - begins;
    lengths = select(isInside, max(lengths, 0), 0);
    Val isLong = lengths > g.schedule.getAlone();
    if (!g.hasThreads) {
      Val isAtEnd = begins > g.problem.length - g.lanes;
      isLong = isLong | (isAtEnd & isInside);
      begins = select(isAtEnd, 0, begins);
    }
    Val brief = select(isLong, 0, lengths);
    State state = reader.reduceEach(begins, brief, [&] {
      return reduceAll(brief, max).zext(e.getIndexType());
    });
    state = reduceLong(chunk, isLong, state, cursor[0]);
    Val isTail = eq(segments, tail), isEnd = isTail | eq(segments, head);
    e.when(eq(chunk, first) | (chunk + g.lanes > tail), [&] {
      path.ends.save(locateEnd(part, isTail, columns.places), isInside & isEnd,
                     state);
    });
    conclude(columns, segments, isInside & (isEnd ^ 1), state, eq(lengths, 0));
    return cursor;
  });
}

void Stretch::reduce() {
  g.schedule.getAlone() == 0 ? reduceOneByOne() : reduceSideBySide();
}

void Stretch::mend() {
  e.when((first < tail) & (begin < firstRow), [&] {
    Val from = (begin + first) / path.share;
    Val places = reader.getColumns(e.index(0), g.shape).places;
    State state = reader.mergeAll(part + 1 - from, [&](Val numbers) {
      Val parts = numbers + from;
      return path.ends.load(locateEnd(parts, parts < part, places));
    });
    conclude(reader.getColumns(e.index(0), reader.getTotalShape()), first, {},
             state, e.boolean(false));
  });
}

/// One loop of dispatches makes each pass of the sort of each piece.
void tile::addSegmentKernels(const WalkGeometry &g, const Pieces *pieces) {
  if (g.schedule.getReader() == ReaderKind::SegmentTables)
    return addTableKernels(g);
  Path path(g, pieces);
  Val passes = path.sort ? path.sort->countPasses() : g.e.index(1);
  Val trips = pieces ? passes * pieces->count : passes;
  Val trip = trips.is(1) ? g.e.index(0) : g.plan.query(Query::Iteration);
  std::optional<Piece> piece;
  std::unique_ptr<Geometry> current;
  if (pieces) {
    path.piece = &piece.emplace(pieces->cut(trip / passes));
    current = llvm::cantFail(Geometry::get(piece->problem, g.schedule));
    current->parts = g.parts;
    path.g = static_cast<const WalkGeometry *>(current.get());
    path.firstRow = piece->firstPosition;
  }
  auto add = [&] {
    Val pass = trip % passes, isSorted = eq(pass + 1, passes);
    if (path.sort)
      path.sort->addDispatches(*path.g, pass);
    path.addSearch(isSorted);
    for (auto work : {&Stretch::reduce, &Stretch::mend}) {
      Val runs = work == &Stretch::mend ? isSorted & (g.parts > 1) : isSorted;
      if (!runs.is(0))
        dispatchGroups(*path.g, select(runs, g.parts, 0),
                       [&](Emitter &e, Val group, Val part) {
                         (Stretch(path, e, group, part).*work)();
                       });
    }
  };
  trips.is(1) ? add() : g.plan.addRepeat(trips, add);
}
