//===- Drivers.cpp - The drivers there are, and their devices -------------===//

#include "cuda/CudaDriver.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Runtime/Support.h"
#include "vulkan/VulkanDriver.h"
#include "webgpu/WebGpuDriver.h"

#include <atomic>
#include <charconv>

namespace tile::runtime {
namespace {

DriverFactory getAbsentCpu() {
  auto absent = [](const auto &...) {
    return fail(ErrorCode::Unavailable,
                "this program has no CPU driver, which needs LLVM; link "
                "TileCpuDriver and call registerCpuDriver()");
  };
  return {"cpu", absent, absent};
}

constinit std::atomic<DriverFactory (*)()> getCpuFactory = getAbsentCpu;

/// The CUDA driver over the calls that `load` gives.
DriverFactory overCudaApi(std::string_view name, Result<cuda::Api> (*load)()) {
  return {name,
          [=]() -> Result<std::vector<DeviceInfo>> {
            TILE_ASSIGN(cuda::Api api, load());
            return cuda::listDevices(api, name);
          },
          [=](std::optional<int> index,
              const DeviceOptions &options) -> Result<std::unique_ptr<Driver>> {
            TILE_ASSIGN(cuda::Api api, load());
            return cuda::openDevice(api, name, index.value_or(0), options.cuda);
          }};
}

std::vector<DriverFactory> getFactories() {
  return {
      getCpuFactory.load()(),
      overCudaApi("cuda", cuda::loadSystemApi),
      {"vulkan", vulkan::listDevices, vulkan::openDevice},
      {"webgpu", webgpu::listDevices, webgpu::openDevice},
      overCudaApi("cuda-sim",
                  []() -> Result<cuda::Api> { return ptxsim::getCudaApi(); }),
  };
}

Result<std::optional<int>> parseIndex(std::string_view id) {
  size_t colon = id.find(':');
  if (colon == std::string_view::npos)
    return std::optional<int>();
  int index = 0;
  const char *end = id.data() + id.size();
  auto [stop, error] = std::from_chars(id.data() + colon + 1, end, index);
  if (error != std::errc() || stop != end || index < 0)
    return invalid("expected a device's number after the colon in '", id, "'");
  return std::optional(index);
}

} // namespace

void setCpuFactory(DriverFactory (*get)()) { getCpuFactory = get; }

Result<Device> Device::open(std::string_view id, const DeviceOptions &options) {
  if (options.multiprocessors.value_or(1) < 1)
    return invalid("expected at least 1 multiprocessor, got ",
                   *options.multiprocessors);
  if ((options.cuda && !id.starts_with("cuda")) ||
      (options.vulkan && id != "vulkan"))
    return invalid("the application's handles are not for '", id, "'");
  std::vector<std::string_view> names;
  for (const DriverFactory &factory : getFactories()) {
    names.push_back(factory.name);
    if (factory.name != id.substr(0, id.find(':')))
      continue;
    TILE_ASSIGN(std::optional<int> index, parseIndex(id));
    TILE_ASSIGN(
        std::unique_ptr<Driver> driver,
        withContext(concat("can't open ", id), factory.open(index, options)));
    return wrapDriver(std::move(driver), options);
  }
  return invalid("unknown device '", id, "'; the drivers are ",
                 join(names, ", "));
}

std::vector<DriverListing> listDevices() {
  std::vector<DriverListing> listings;
  for (const DriverFactory &factory : getFactories())
    listings.push_back({std::string(factory.name), factory.list()});
  return listings;
}

} // namespace tile::runtime
