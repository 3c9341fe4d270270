//===- Call.cpp - One call's results and scratch memory -------------------===//

#include "Call.h"
#include "NumPyApi.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <ctime>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace tile::runtime;

namespace tile::python {

/// Up to here, NumPy's allocator is the cheaper. A larger result gains more
/// from Tile's alignment.
static constexpr int64_t kMostBytesFromNumPy = 4096;

Call::Call(const Device &device, nb::handle library, bool asNumPy)
    : device(device), asNumPy(asNumPy) {
  if (library.is_none())
    return;
  this->library = library;
  stream = std::bit_cast<void *>(nb::cast<uintptr_t>(library.attr("stream")));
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

std::pair<nb::object, uintptr_t> Call::allocate(const Shape &shape) const {
  Layout layout = shape.toLayout();
  return nb::cast<std::pair<nb::object, uintptr_t>>(library.attr("allocate")(
      layout.sizes, layout.strides,
      getTypeName(layout.type, shape.type.isUnsigned)));
}

Call::Result Call::makeResult(const ResultType &type) const {
  Result result = {&type};
  if (library && !asNumPy) {
    uintptr_t address = 0;
    std::tie(result.array, address) = allocate(type.shown);
    result.address = std::bit_cast<std::byte *>(address);
  } else if (asNumPy && device.getInfo().usesHostMemory &&
             type.dense.bufferBytes <= kMostBytesFromNumPy) {
    result.array = numpy::makeArray(type.shown);
    result.address = numpy::getFields(result.array).data;
  }
  return result;
}

Buffer Call::bind(Result &result) const {
  int64_t bytes = result.type->dense.bufferBytes;
  if (!result.array)
    return result.buffer.emplace(take(device.allocate(bytes)));
  if (device.getInfo().usesHostMemory)
    return take(device.wrap({result.address, static_cast<size_t>(bytes)}));
  return take(device.adopt(std::bit_cast<uintptr_t>(result.address), bytes));
}

/// Good to a few milliseconds, for a fraction of the cost of `steady_clock`.
static int64_t readRoughMilliseconds() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

static Printout submitAndWait(const Device &device, const Launch &launch,
                              const SubmitOptions &options = {}) {
  return take(take(device.submit(launch, options)).wait()).printout;
}

Printout Call::runAndWait(const Launch &launch,
                          std::span<const Borrowed> arrays,
                          std::span<const Result> results,
                          QuickPlan *quick) const {
  if (!quick)
    return submitAndWait(device, launch);
  auto keep = [&] {
    std::vector<nb::object> held;
    for (const Borrowed &array : arrays)
      held.push_back(array.getOwner());
    for (const Result &result : results)
      held.push_back(result.array);
    return held;
  };
  int64_t start = readRoughMilliseconds();
  Printout printout =
      *quick == &launch.getPlan()
          ? submitAndWait(device, launch)
          : computeInterruptibly(
                [device = device, launch](const std::stop_token &stop) {
                  return submitAndWait(device, launch, {.stop = stop});
                },
                keep);
  *quick = readRoughMilliseconds() - start < 100 ? &launch.getPlan() : nullptr;
  return printout;
}

Printout Call::run(const Launch &launch, std::span<const Borrowed> arrays,
                   std::span<Result> results, bool prints, QuickPlan *quick) {
  if (library && !prints && std::ranges::none_of(arrays, &Borrowed::isOnHost)) {
    uintptr_t address = 0;
    if (int64_t bytes = launch.getWorkspaceBytes(); bytes > 0) {
      nb::gil_scoped_acquire gil;
      std::tie(workspace, address) =
          allocate({{ElementType::I8}, 1, {bytes}, {1}});
    }
    take(device.enqueue(launch, stream, address));
    return {};
  }
  if (library) {
    nb::gil_scoped_acquire gil;
    library.attr("wait")();
  }
  Printout printout = runAndWait(launch, arrays, results, quick);
  for (Result &result : results)
    if (result.buffer)
      result.output = std::make_unique<Output>(
          device,
          DeviceTensor{*std::exchange(result.buffer, std::nullopt),
                       result.type->dense.layout},
          result.type->shown,
          asNumPy || std::ranges::all_of(arrays, &Borrowed::isOnHost));
  return printout;
}

nb::object Call::give(Result &result) const {
  return result.array ? std::move(result.array)
                      : std::move(*result.output).give(asNumPy);
}

} // namespace tile::python
