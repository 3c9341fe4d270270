//===- Fault.h - What the simulator reports ---------------------*- C++ -*-===//

#ifndef TILE_PTXSIM_FAULT_H
#define TILE_PTXSIM_FAULT_H

#include <string>
#include <tl/expected.hpp>

namespace tile::ptxsim {

enum class FaultKind {
  // Found before anything runs.
  InvalidArgument,
  /// The text is malformed, or uses what the simulator doesn't implement.
  InvalidPtx,
  TargetTooNew,
  UnknownKernel,
  OutOfMemory,

  // Found as a kernel runs.
  OutOfBounds,
  Misaligned,
  Uninitialised,
  SharedRace,
  GlobalRace,
  DivergentBarrier,
  /// A shuffle, vote or the like involves a lane that doesn't execute it.
  InactiveLane,
  Trap,
  /// The resident blocks wait for what none of them will write.
  Deadlock,
  Timeout,
};

struct Fault {
  FaultKind kind;
  /// Lower case, without a full stop. It names the PTX line and the thread.
  std::string message;
};

template <typename T>
using Expected = tl::expected<T, Fault>;

inline tl::unexpected<Fault> fail(FaultKind kind, std::string message) {
  return tl::unexpected<Fault>(Fault{kind, std::move(message)});
}

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_FAULT_H
