//===- CudaDriver.h - NVIDIA devices, over the driver API -------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_CUDA_CUDADRIVER_H
#define TILE_RUNTIME_DRIVERS_CUDA_CUDADRIVER_H

#include "CudaApi.h"
#include "Driver.h"

namespace tile::runtime::cuda {

/// The calls of libcuda.so.1.
Result<Api> loadSystemApi();

/// `name` starts the devices' ids.
Result<std::vector<DeviceInfo>> listDevices(const Api &api,
                                            std::string_view name);
Result<std::unique_ptr<Driver>>
openDevice(const Api &api, std::string_view name, int index,
           const std::optional<CudaHandles> &handles = {});

} // namespace tile::runtime::cuda

#endif // TILE_RUNTIME_DRIVERS_CUDA_CUDADRIVER_H
