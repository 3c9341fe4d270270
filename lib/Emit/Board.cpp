//===- Board.cpp - Where a scan's parts wait for each other ---------------===//

#include "Emit/Board.h"
#include "Emit/Dispatches.h"
#include "Support/Bits.h"

using namespace mlir;
using namespace tile;

/// All the levels together have fewer entries than twice the parts.
constexpr int64_t kEntriesPerPart = 2;

Board::Board(const ScanGeometry &g, Val slots, const Combiner &combiner)
    : g(g), combiner(combiner), radix(std::max<int64_t>(g.lanes, 32)),
      pitch(select(g.parts > 1, slots * g.parts * kEntriesPerPart, 0)) {
  for (Type type : combiner.getTypes())
    numWords += getNumWords(type);
  Val size = pitch * (numWords * g.linesPerSlot);
  g.plan.requireIndexable(size, g.indexBits);
  g.plan.requireIndexable(g.groups * g.parts, 32);
  words = g.plan.allocate(g.e.getI64Type(), size).buffer;
  counter = g.plan.allocate(g.e.getI32Type(), g.e.index(1)).buffer;
}

void Board::addClearing() const {
  dispatchItems(g.plan, pitch * (numWords * g.linesPerSlot), g.indexBits,
                [&](Val items, Val mask) {
                  Emitter &e = items.getEmitter();
                  auto zeros = [&](Type type) {
                    return e.integer(items.withElements(type), 0);
                  };
                  scatter(zeros(e.getI64Type()), words, items, mask);
                  scatter(zeros(e.getI32Type()), counter, items, items < 1);
                });
}

Val Board::claim(Val id) const {
  Emitter &e = id.getEmitter();
  return e.when(g.parts > 1, id, [&]() -> Vals {
    return {e.emit<ClaimOp>(e.i32(1), counter, e.index(0)).zext(id.getType())};
  })[0];
}

Val Board::locate(Val group, Val entries, Val places) const {
  return (entries + group * (g.parts * kEntriesPerPart)) * g.slots + places;
}

void Board::publish(const ScanReader &reader, Val group, Val entry, Val place,
                    const State &total) const {
  Val index = locate(group, entry,
                     reader.getColumns(place, reader.getTotalShape()).places);
  for (Val value : total)
    for (Val word : toWords(value)) {
      PublishOp::create(word.getEmitter(), word, words, index, Value());
      index = index + pitch;
    }
}

State Board::lookBack(const ScanReader &reader, Val group, Val part, Val place,
                      const State &total) const {
  Emitter &e = part.getEmitter();
  auto await = [&](Val index, Val mask) {
    SmallVector<int64_t> shape(index.getShape());
    shape.append(g.linesPerSlot > 1, g.linesPerSlot);
    Type tile = RankedTensorType::get(shape, e.getI32Type());
    return llvm::map_to_vector<4>(combiner.getTypes(), [&](Type type) {
      Vals own;
      for (int64_t i = 0; i < getNumWords(type); ++i, index = index + pitch)
        own.push_back(e.emit<AwaitOp>(tile, words, index, mask));
      return fromWords(own, type);
    });
  };
  Val levels = g.e.index(1);
  for (int64_t block = radix; block < kMaxCount32; block *= radix)
    levels = levels + select(g.parts > block, g.e.index(1), 0);

  // The loop also carries the part's entry within its level, where that level
  // starts, its entries, and whether the part is the last of that entry.
  Vals carried = reader.getNeutral(reader.getTotalShape());
  carried.append({part, e.index(0), e(Value(g.parts)), e.boolean(true)});
  carried = e.loop(e.index(0), levels, 1, carried, [&](Val, Vals before) {
    Val isLast = before.pop_back_val(), count = before.pop_back_val(),
        start = before.pop_back_val(), entry = before.pop_back_val();
    Val rank = entry % radix, first = start + entry - rank;
    State earlier =
        reader.mergeInOrder(place, rank, [&](Val ranks, Val places, Val mask) {
          return await(locate(group, ranks + first, places), mask);
        });
    before = combiner.merge(earlier, before);
    isLast = isLast & eq(rank, radix - 1);
    e.when(isLast, [&] {
      publish(reader, group, start + count + entry / radix, place,
              combiner.merge(before, total));
    });
    before.append({entry / radix, start + count, count / radix, isLast});
    return before;
  });
  carried.pop_back_n(4);
  return carried;
}
