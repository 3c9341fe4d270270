//===- Call.h - One call's results and scratch memory -----------*- C++ -*-===//
//
// On the CUDA arrays of PyTorch or CuPy a call behaves as their own do: its
// memory is from their allocator, its kernels go to their stream, and it
// doesn't wait. Any other call uses Tile's memory and queue, and waits.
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

/// It is made and destroyed with the GIL, and takes it when it needs it.
class Call {
public:
  /// `library` is a `CudaArray` of `_cuda.py`, or None. `asNumPy` asks for
  /// results in host memory, whatever the arguments.
  Call(runtime::Device device, nb::handle library, bool asNumPy);

  runtime::DeviceTensor bind(Borrowed &array);
  /// Memory for the next result, which is `dense`.
  runtime::DeviceTensor addResult(runtime::Layout dense, Shown shown);
  /// Gives what the launch printed, if it `prints`. Ctrl-C interrupts it,
  /// unless `quick` is null or holds its plan.
  runtime::Printout run(const runtime::Launch &launch, bool prints,
                        QuickPlan *quick);

  /// After `run`, and with the GIL.
  nb::object giveResult(size_t index);

private:
  /// An array from the library's allocator, and its address.
  std::pair<nb::object, uintptr_t> allocate(const Shown &shown);
  runtime::Printout runAndWait(const runtime::Launch &launch, QuickPlan *quick);

  runtime::Device device;
  nb::handle library;
  void *stream = nullptr;
  bool asNumPy;
  std::vector<nb::ndarray<nb::ro>> borrowed;
  bool hasHostArrays = false, hasCudaArrays = false;
  /// The results are either the library's arrays, or else Tile's tensors.
  std::vector<nb::object> arrays;
  std::vector<std::pair<runtime::DeviceTensor, Shown>> tensors;
  std::vector<Output> outputs;
  nb::object workspace;
};

} // namespace tile::python

#endif // TILE_PYTHON_CALL_H
