//===- Resident.cpp - Data that stays on a device, and its timing ---------===//

#include "Resident.h"
#include "Sources.h"
#include "Stopwatch.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Runtime/Support.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

using namespace tile::runtime;
using namespace nanobind::literals;

namespace tile::python {
namespace {

struct Tensor {
  Device device;
  DeviceTensor value;
  bool isUnsigned = false;
};

struct Recorded {
  Launch launch;
  std::vector<Tensor> results;
};

using Extents = std::vector<int64_t>;
using Bytes =
    nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

} // namespace

static nb::dict describe(const DeviceInfo &info) {
  nb::dict facts;
  nb::list features;
  for (Feature feature : info.features)
    features.append(toString(feature));
  facts["id"] = info.id;
  facts["name"] = info.name;
  facts["target"] = info.target;
  facts["is_software"] = info.isSoftware;
  facts["features"] = features;
  facts["multiprocessors"] = info.multiprocessors;
  facts["cache_bytes"] = info.lastLevelCacheBytes;
  facts["max_workgroup_size"] = info.maxWorkgroupSize;
  facts["max_binding_bytes"] = info.maxBindingBytes;
  return facts;
}

static nb::dict listDrivers() {
  nb::dict drivers;
  for (const auto &[name, devices] : listDevices()) {
    nb::list found;
    for (const DeviceInfo &info : devices.value_or(std::vector<DeviceInfo>()))
      found.append(describe(info));
    drivers[name.c_str()] = devices ? found : nb::cast(devices.error().message);
  }
  return drivers;
}

static Tensor upload(const Reducer &owner, const Bytes &bytes,
                     std::string_view type, Extents shape, Extents strides,
                     int64_t offset) {
  const Device &device = owner.getDevice();
  auto [element, isUnsigned] = parseType(type);
  Buffer buffer = take(device.allocate(static_cast<int64_t>(bytes.size())));
  take(device.write(buffer, 0,
                    std::as_bytes(std::span(bytes.data(), bytes.size()))));
  return {device,
          {buffer, {element, offset, std::move(shape), std::move(strides)}},
          isUnsigned};
}

static nb::bytes read(const Tensor &tensor) {
  HostView view = take(tensor.device.view(tensor.value));
  return nb::bytes(view.bytes.data(), view.bytes.size());
}

static nb::object share(const Tensor &tensor) {
  const DeviceInfo &info = tensor.device.getInfo();
  if (!info.usesHostMemory && info.target != "cuda")
    raise(unsupported(info.id, " has no addresses").value());
  return Output(tensor.device, tensor.value,
                Shape::of(tensor.value.layout, tensor.isUnsigned),
                info.usesHostMemory)
      .give(/*asNumPy=*/false);
}

/// Its results start as NaN or -1, so an element that nothing writes is wrong.
static Recorded record(const LoadedEntry &entry,
                       const std::vector<std::variant<Tensor, int64_t>> &inputs,
                       Grid grid) {
  const Device &device = entry.getDevice();
  std::vector<Argument> arguments;
  for (const auto &input : inputs)
    if (const auto *tensor = std::get_if<Tensor>(&input))
      arguments.emplace_back(tensor->value);
    else
      arguments.emplace_back(Scalar{
          ElementType::I64, static_cast<uint64_t>(std::get<int64_t>(input))});
  std::vector<Tensor> results;
  for (Layout &layout : entry.inferResults(arguments)) {
    DeviceTensor result = take(device.allocate(std::move(layout)));
    take(device.write(result.buffer, 0,
                      std::vector(result.buffer.getSize(), std::byte{0xff})));
    arguments.emplace_back(result);
    results.push_back({device, std::move(result)});
  }
  return {entry.record(arguments, grid), std::move(results)};
}

static void prepare(const LoadedEntry &entry, std::string_view type,
                    Extents shape) {
  std::vector<ArgumentInfo> arguments = {
      take(View::of(Layout::dense(parseType(type).element, std::move(shape))))};
  entry.plan(arguments);
}

static nb::list listDispatches(const Recorded &recorded) {
  const Program &program = recorded.launch.getProgram();
  nb::list dispatches;
  for (const PlannedStep &step : recorded.launch.getPlan().steps)
    for (const PlannedDispatch &dispatch : step.dispatches) {
      const Kernel &kernel = program.kernels[dispatch.kernel];
      const std::string &code = program.modules[kernel.module].code;
      nb::dict facts;
      facts["schedule"] = step.schedule;
      facts["attribute"] = step.attribute;
      facts["kernel"] = kernel.name;
      facts["code"] = nb::bytes(code.data(), code.size());
      facts["threads"] = kernel.workgroupSize;
      facts["workgroup_memory"] = kernel.workgroupMemoryBytes;
      facts["grid"] = dispatch.grid;
      dispatches.append(facts);
    }
  return dispatches;
}

/// By the device's clock. On the CPU it is by the host's, with a wait for each.
static double timeLaunches(const Reducer &owner,
                           const std::vector<const Recorded *> &batch) {
  const Device &device = owner.getDevice();
  std::vector<Launch> launches;
  launches.reserve(batch.size());
  for (const Recorded *recorded : batch)
    launches.push_back(recorded->launch);
  if (!device.getInfo().usesHostMemory)
    return take(take(device.submit(launches, {.timed = true})).wait()).seconds;
  tools::Stopwatch watch;
  for (const Launch &launch : launches)
    take(take(device.submit(launch)).wait());
  return watch.getSeconds();
}

static nb::list takeCounters() {
  nb::list launches;
  for (const ptxsim::Counters &counters : ptxsim::takeLaunchCounters()) {
    nb::dict facts;
    facts["memory_bytes"] =
        ptxsim::kSectorBytes *
        (counters.loads.memorySectors + counters.stores.memorySectors);
    facts["issues_by_line"] = counters.issuesByLine;
    launches.append(facts);
  }
  return launches;
}

void bindResident(nb::module_ &module, nb::class_<Reducer> &device,
                  nb::class_<LoadedEntry> &entry) {
  nb::call_guard<WithoutGil> withoutGil;
  module.def("list_drivers", listDrivers);
  module.def("take_simulator_calls", ptxsim::takeDriverCalls);
  module.def("take_simulator_counters", takeCounters);
  nb::class_<Tensor>(module, "Tensor")
      .def("read", read)
      .def("share", share)
      .def_prop_ro("address", [](const Tensor &tensor) {
        return reinterpret_cast<uintptr_t>(tensor.value.buffer.getAddress());
      });
  nb::class_<Recorded>(module, "Launch")
      .def_ro("results", &Recorded::results)
      .def_prop_ro("dispatches", listDispatches)
      .def_prop_ro("scratch_bytes", [](const Recorded &recorded) {
        return recorded.launch.getPlan().getScratchBytes();
      });
  entry.def("prepare", prepare, withoutGil).def("record", record, withoutGil);
  device
      .def_prop_ro("info",
                   [](const Reducer &owner) {
                     return describe(owner.getDevice().getInfo());
                   })
      .def("upload", upload, withoutGil)
      .def(
          "run",
          [](const Reducer &owner, const Recorded &recorded) {
            take(take(owner.getDevice().submit(recorded.launch)).wait());
          },
          withoutGil)
      .def("time", timeLaunches, withoutGil);
}

} // namespace tile::python
