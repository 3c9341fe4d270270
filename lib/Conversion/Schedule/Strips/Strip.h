//===- Strip.h - A line of states in memory ---------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_STRIPS_STRIP_H
#define TILE_LIB_CONVERSION_SCHEDULE_STRIPS_STRIP_H

#include "Conversion/Support/Combiner.h"

namespace tile {

/// It is accessed in whole vectors, so it has room for one past its end.
class Strip {
public:
  /// It starts at `first` in `buffers`, which hold one component each.
  Strip(const Combiner &combiner, int64_t lanes, Vals buffers, Val first)
      : e(first.getEmitter()), combiner(combiner), lanes(lanes),
        buffers(std::move(buffers)), first(first) {}
  /// One in the workgroup's own memory.
  static Strip allocate(Emitter &e, const Combiner &combiner, int64_t lanes,
                        int64_t capacity);

  State load(Val place) const { return load(place, lanes); }
  /// As many as `like` has.
  State load(Val place, const State &like) const;
  void store(Val place, const State &state) const;
  void merge(Val place, const State &state) const;

  /// These take the first `count` states.
  void clear(Val count) const;
  void copy(const Strip &from, Val count) const;
  void merge(const Strip &from, Val count) const;
  /// Merges `rows` rows of `width` states into the first. The positions in each
  /// row are one short of those in the row before.
  void fold(Val rows, Val width, int64_t maxRows) const;

private:
  State load(Val place, int64_t count) const;

  Emitter &e;
  const Combiner &combiner;
  int64_t lanes;
  Vals buffers;
  Val first;
};

/// Asks for the memory that a stream reaches soon after `count` elements from
/// `first`. The more work an element takes, the less a core looks ahead itself.
/// Without `isSoon` it asks for those elements, and only as far as level 2.
void prefetch(mlir::Value buffer, Val first, int64_t count, bool isSoon = true);

/// The state in the first `count` places of its last axis, and the neutral one
/// in the rest.
State keepFirst(const Combiner &combiner, const State &state, Val count);
/// The reverse.
State dropFirst(const Combiner &combiner, const State &state, Val count);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_STRIPS_STRIP_H
