//===- Drivers.cpp - The drivers there are, and their devices -------------===//

#include "Probe.h"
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
DriverFactory overCudaApi(std::string_view name, Result<cuda::Api> (*load)(),
                          bool isForGpus) {
  return {name,
          [=]() -> Result<std::vector<DeviceInfo>> {
            TILE_ASSIGN(cuda::Api api, load());
            return cuda::listDevices(api, name);
          },
          [=](std::optional<int> index,
              const DeviceOptions &options) -> Result<std::unique_ptr<Driver>> {
            TILE_ASSIGN(cuda::Api api, load());
            return cuda::openDevice(api, name, index.value_or(0), options.cuda);
          },
          isForGpus};
}

std::vector<DriverFactory> getFactories() {
  return {
      getCpuFactory.load()(),
      overCudaApi("cuda", cuda::loadSystemApi, /*isForGpus=*/true),
      {"vulkan", vulkan::listDevices, vulkan::openDevice, /*isForGpus=*/true},
      {"webgpu", webgpu::listDevices, webgpu::openDevice, /*isForGpus=*/true},
      overCudaApi(
          "cuda-sim",
          []() -> Result<cuda::Api> { return ptxsim::getCudaApi(); },
          /*isForGpus=*/false),
  };
}

constexpr unsigned kNever = std::numeric_limits<unsigned>::max();
/// What `countForks` gave when a GPU's driver first answered.
constinit std::atomic<unsigned> forksAtFirstUse = kNever;

/// Makes one of a factory's calls.
template <typename Call>
std::invoke_result_t<Call> start(const DriverFactory &factory,
                                 const Call &call) {
  ForkGuard guard;
  if (factory.isForGpus)
    TILE_TRY(checkGpusAreOwn());
  auto result = call();
  if (factory.isForGpus && result)
    forksAtFirstUse = countForks();
  return result;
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

Status checkGpusAreOwn() {
  if (forksAtFirstUse >= countForks())
    return {};
  return unsupported("a GPU's driver was used before this process was made by "
                     "fork, which it doesn't survive; fork first, or start the "
                     "process with exec, as Python's 'spawn' method does");
}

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
    auto open = [&]() -> Result<std::unique_ptr<Driver>> {
      TILE_ASSIGN(std::unique_ptr<Driver> driver, factory.open(index, options));
      // An application's queue may be in use now.
      if (!options.vulkan)
        TILE_TRY(probeArithmetic(*driver));
      return driver;
    };
    TILE_ASSIGN(std::unique_ptr<Driver> driver,
                withContext(concat("can't open ", id), start(factory, open)));
    return wrapDriver(std::move(driver), options, factory.isForGpus);
  }
  return invalid("unknown device '", id, "'; the drivers are ",
                 join(names, ", "));
}

std::vector<DriverListing> listDevices() {
  std::vector<DriverListing> listings;
  for (const DriverFactory &factory : getFactories())
    listings.push_back(
        {std::string(factory.name), start(factory, factory.list)});
  return listings;
}

} // namespace tile::runtime
