//===- Strip.h - A line of states in memory ---------------------*- C++ -*-===//

#ifndef TILE_LIB_READERS_STRIPS_STRIP_H
#define TILE_LIB_READERS_STRIPS_STRIP_H

#include "Readers/Reader.h"

namespace tile {

/// It is accessed in whole vectors, so it has room for one past its end.
class Strip {
public:
  /// It starts at `first` in `buffers`, which hold one component each.
  Strip(const Combiner &combiner, int64_t lanes, Vals buffers, Val first)
      : e(first.getEmitter()), combiner(combiner), lanes(lanes),
        buffers(std::move(buffers)), first(first) {}

  State load(Val place, int64_t count) const;
  void store(Val place, const State &state) const;
  void merge(Val place, const State &state) const;

  /// These take the first `count` states.
  void clear(Val count) const;
  void merge(const Strip &from, Val count) const;
  /// Merges `rows` rows of `width` states into the first. The positions in each
  /// row are one short of those in the row before.
  void fold(Val rows, Val width, int64_t maxRows) const;

private:
  Emitter &e;
  const Combiner &combiner;
  int64_t lanes;
  Vals buffers;
  Val first;
};

/// The state in the first `count` places of its last axis, and the neutral one
/// in the rest.
State keepFirst(const Combiner &combiner, const State &state, Val count);
/// The reverse.
State dropFirst(const Combiner &combiner, const State &state, Val count);

} // namespace tile

#endif // TILE_LIB_READERS_STRIPS_STRIP_H
