//===- Call.h - One call's results and scratch memory -----------*- C++ -*-===//
//
// On the CUDA arrays of PyTorch or CuPy a call behaves as their own do: its
// memory is from their allocator, its kernels go to their stream, and it
// doesn't wait. Any other call uses Tile's queue, and waits.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_CALL_H
#define TILE_PYTHON_CALL_H

#include "Arrays.h"
#include "Threads.h"

#include <atomic>

namespace tile::python {

/// The plan of an entry's last launch, if that was over too soon for anyone to
/// interrupt it. It is only ever compared.
using QuickPlan = std::atomic<const runtime::LaunchPlan *>;

/// What is known of a result before a call.
struct ResultType {
  runtime::View dense;
  /// How that memory looks to the caller, with its axes in any order.
  Shape shown;
};

/// It is made and destroyed with the GIL, as are its results. All that it is
/// given must outlive it.
class Call {
public:
  /// Either an array that the caller's library has made, or Tile's memory.
  struct Result {
    const ResultType *type;
    nb::object array = {};
    std::byte *address = nullptr;
    std::optional<runtime::Buffer> buffer = {};
    std::unique_ptr<Output> output = {};
  };

  /// `library` is a `CudaArray` of `_cuda.py`, or None. `asNumPy` asks for
  /// results in host memory, whatever the arguments.
  Call(const runtime::Device &device, nb::handle library, bool asNumPy);

  /// With the GIL.
  Result makeResult(const ResultType &type) const;
  /// This and `run` are for a thread that is `WithoutGil`.
  runtime::Buffer bind(Result &result) const;
  /// Gives what the launch printed, if it `prints`. Ctrl-C interrupts it,
  /// unless `quick` is null or holds its plan.
  runtime::Printout run(const runtime::Launch &launch,
                        std::span<const Borrowed> arrays,
                        std::span<Result> results, bool prints,
                        QuickPlan *quick);
  /// After `run`, and with the GIL.
  nb::object give(Result &result) const;

private:
  /// An array from the library's allocator, and its address.
  std::pair<nb::object, uintptr_t> allocate(const Shape &shape) const;
  runtime::Printout runAndWait(const runtime::Launch &launch,
                               std::span<const Borrowed> arrays,
                               std::span<const Result> results,
                               QuickPlan *quick) const;

  const runtime::Device &device;
  nb::handle library;
  void *stream = nullptr;
  bool asNumPy;
  nb::object workspace;
};

} // namespace tile::python

#endif // TILE_PYTHON_CALL_H
