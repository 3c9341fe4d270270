//===- CudaState.cpp - What the simulator's CUDA calls share --------------===//

#include "ptxsim/CudaState.h"

#include "ptxsim/Text.h"

#include <utility>

namespace tile::ptxsim {

Driver &getDriver() {
  // Never destroyed, as a device in a static variable may outlive it.
  static auto *driver = new Driver;
  return *driver;
}

ThreadState &getThread() {
  // The same goes for the main thread's thread-local variables, so the state
  // hangs off a plain pointer that is cleared along with its owner.
  static thread_local ThreadState *state = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(state, nullptr); }
  };
  static thread_local Owner owner;
  if (!state)
    state = new ThreadState;
  return *state;
}

Code refuse(Code code, std::string message) {
  getThread().lastError = std::move(message);
  return code;
}

Code refuseHandle(const char *what) {
  return refuse(Code::InvalidValue, concat("invalid ", what));
}

Code refuse(const Fault &fault) {
  switch (fault.kind) {
  case FaultKind::InvalidArgument:
    return refuse(Code::InvalidValue, fault.message);
  case FaultKind::InvalidPtx:
  case FaultKind::TargetTooNew:
    return refuse(Code::InvalidPtx, fault.message);
  case FaultKind::UnknownKernel:
    return refuse(Code::NotFound, fault.message);
  case FaultKind::OutOfMemory:
    return refuse(Code::OutOfMemory, fault.message);
  case FaultKind::OutOfBounds:
  case FaultKind::Misaligned:
    return refuse(Code::IllegalAddress, fault.message);
  default:
    return refuse(Code::LaunchFailed, fault.message);
  }
}

Code toCode(const Expected<void> &result) {
  return result ? Code::Success : refuse(result.error());
}

} // namespace tile::ptxsim
