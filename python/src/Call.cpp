//===- Call.cpp - One call's results and scratch memory -------------------===//

#include "Call.h"
#include "Stopwatch.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace tile::runtime;

namespace tile::python {

Call::Call(Device device, nb::handle library, bool asNumPy)
    : device(std::move(device)), asNumPy(asNumPy) {
  if (library.is_none())
    return;
  this->library = library;
  stream = std::bit_cast<void *>(nb::cast<uintptr_t>(library.attr("stream")));
}

DeviceTensor Call::bind(Borrowed &array) {
  (array.isOnHost() ? hasHostArrays : hasCudaArrays) = true;
  borrowed.push_back(array.array);
  return array.bind(device);
}

/// As NumPy, PyTorch and CuPy all name it.
static std::string getTypeName(ElementType type, bool isUnsigned) {
  if (type == ElementType::I1)
    return "bool";
  return concat(type == ElementType::BF16 ? "bfloat"
                : isFloat(type)           ? "float"
                : isUnsigned              ? "uint"
                                          : "int",
                8 * getByteWidth(type));
}

std::pair<nb::object, uintptr_t> Call::allocate(const Shown &shown) {
  const auto &[layout, isUnsigned] = shown;
  return nb::cast<std::pair<nb::object, uintptr_t>>(library.attr("allocate")(
      layout.sizes, layout.strides, getTypeName(layout.type, isUnsigned)));
}

DeviceTensor Call::addResult(Layout dense, Shown shown) {
  if (!library || asNumPy)
    return tensors
        .emplace_back(take(device.allocate(std::move(dense))), std::move(shown))
        .first;
  uintptr_t address = 0;
  {
    nb::gil_scoped_acquire gil;
    std::tie(arrays.emplace_back(), address) = allocate(shown);
  }
  return take(device.adoptTensor(address, std::move(dense)));
}

Printout Call::runAndWait(const Launch &launch, QuickPlan *quick) {
  if (!quick)
    return take(take(device.submit(launch)).wait()).printout;
  tools::Stopwatch watch;
  Printout printout =
      *quick == &launch.getPlan()
          ? runAndWait(launch, nullptr)
          : computeInterruptibly([device = device, launch, held = borrowed](
                                     const std::stop_token &stop) {
              return take(take(device.submit(launch, {.stop = stop})).wait())
                  .printout;
            });
  *quick = watch.getSeconds() < 0.1 ? &launch.getPlan() : nullptr;
  return printout;
}

Printout Call::run(const Launch &launch, bool prints, QuickPlan *quick) {
  if (library && !prints && !hasHostArrays) {
    uintptr_t address = 0;
    if (int64_t bytes = launch.getWorkspaceBytes(); bytes > 0) {
      nb::gil_scoped_acquire gil;
      std::tie(workspace, address) =
          allocate({Layout::dense(ElementType::I8, {bytes})});
    }
    take(device.enqueue(launch, stream, address));
    return {};
  }
  if (library) {
    nb::gil_scoped_acquire gil;
    library.attr("wait")();
  }
  Printout printout = runAndWait(launch, quick);
  for (auto &[tensor, shown] : std::exchange(tensors, {}))
    outputs.emplace_back(device, tensor, std::move(shown),
                         asNumPy || !hasCudaArrays);
  return printout;
}

nb::object Call::giveResult(size_t index) {
  return arrays.empty() ? std::move(outputs[index]).give(asNumPy)
                        : arrays[index];
}

} // namespace tile::python
