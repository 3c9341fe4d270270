//===- Geometry.h - A problem's sizes under a schedule ----------*- C++ -*-===//

#ifndef TILE_LIB_READERS_GEOMETRY_H
#define TILE_LIB_READERS_GEOMETRY_H

#include "Plan/Addressing.h"
#include "Plan/Formulas.h"
#include "Support/Limits.h"
#include "llvm/Support/Error.h"

namespace tile {

class Reader;
struct ReaderTask;

/// What the skeleton must know of a reader, as values of the plan. A reader
/// keeps the rest in a subclass.
struct Geometry : Addressing {
  /// The error says why the schedule can't work for the problem or the target.
  static llvm::Expected<std::unique_ptr<Geometry>> get(const Problem &problem,
                                                       ScheduleAttr schedule);
  virtual ~Geometry() = default;

  /// Refuses the schedule unless `holds`, which it returns.
  bool expect(bool holds, const Twine &what);
  /// Keeps to the launches in which that many elements fit in a stash.
  void requireStash(Val elements);
  /// Requires whole units, which start on a boundary.
  void align(int64_t unit);
  /// Gives each slot as many lines, whose results must start on a boundary.
  void setLinesPerSlot(int64_t lines);
  /// Refuses a device that would cut a thread's loops short.
  virtual void requireLoopTrips() const {}

  PlanBuilder &plan;
  Emitter &e;
  ScheduleAttr schedule;
  Formulas formulas;
  std::unique_ptr<Reader> (*createReader)(const ReaderTask &) = nullptr;

  /// The groups of lines, the batches of a line, and the parts that share
  /// those.
  Val groups, batches, parts;
  Val groupsPerWorkgroup;
  /// The most batches that a part may have.
  int64_t maxTrips = kMaxBatches;
  /// A group's states in memory, which are slots of a few lines each.
  Val slots;
  int64_t linesPerSlot = 1;
  /// Whether the lines have no elements.
  Val isEmpty;
  unsigned indexBits, positionBits;
  /// Whether neighbouring threads, and so workgroups, take neighbouring lines.
  bool isAcross;
  /// Whether a group's results are one tile, which can stay in registers.
  bool holdsResults = false;

protected:
  /// `takes` names the parameters of the schedule that the reader has a use
  /// for, apart from those that all do.
  Geometry(const Problem &given, ScheduleAttr schedule, const Twine &takes,
           Arrangement how, int64_t unit);
  /// Expects a workgroup of many threads, whose indices are as wide as the
  /// positions.
  void useThreads(bool sorts);
  /// The same, given a thread's own trips and its merges in each.
  void requireLoopTrips(Val trips, int64_t merges) const;

private:
  std::string takes, refusal;
};

/// The file of each reader defines this for it.
template <ReaderKind>
std::unique_ptr<Geometry> measure(const Problem &problem, ScheduleAttr s);

} // namespace tile

#endif // TILE_LIB_READERS_GEOMETRY_H
