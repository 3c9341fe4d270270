//===- ThreadGeometry.h - Lines, shared among threads -----------*- C++ -*-===//
//
// A workgroup takes one group of lines, and gives each a few threads, its
// *lanes*. They read it in *units*, which are single elements or vectors of up
// to 16 bytes. Where a line may start within a vector, its head and tail, the
// *edges*, are read by the element.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_READERS_THREADS_THREADGEOMETRY_H
#define TILE_LIB_READERS_THREADS_THREADGEOMETRY_H

#include "Readers/Reader.h"

namespace tile {

/// Offsets and strides count vectors, but where a line may start anywhere they
/// count elements.
struct ThreadGeometry : Geometry {
  /// `unit` is the elements that the inputs' offsets count.
  ThreadGeometry(const Problem &given, ScheduleAttr s, const Twine &takes,
                 int64_t unit, Arrangement how = {});

  /// Requires inputs that one head brings to a boundary.
  void alignHeads();
  /// Cuts the last `numInner` kept axes into groups.
  void countGroups(size_t numInner);
  void countBatches(bool peels);
  void requireLoopTrips() const override;
  /// Whether what a draft got wrong is read a unit at a time, so that doing it
  /// takes no more registers than the draft.
  bool rollsRedo() const { return !schedule.getChunked(); }

  /// The lines side by side, and with the repeats.
  int64_t keptThreads, maxGroupSize;
  /// The loop trips that a batch takes.
  int64_t tripsPerBatch = 1;
  /// The lines, or in columns their units, lie in runs. A group is within one.
  Val runLength, groupSize, groupsPerRun;
  /// The threads of a line.
  Val lanes;
  /// The least and most units of a line, and the most elements outside them.
  Val minUnits, maxUnits, maxEdges;
  /// The batches that surely need no mask, and whether more than a few others
  /// may follow them.
  Val fullBatches;
  bool masksMany = false;
  std::optional<int64_t> maxBatches;
};

} // namespace tile

#endif // TILE_LIB_READERS_THREADS_THREADGEOMETRY_H
