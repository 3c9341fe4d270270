//===- CudaApi.cpp - Loading NVIDIA's library -----------------------------===//

#include "CudaDriver.h"
#include "tile/Runtime/Support.h"

#include <dlfcn.h>

namespace tile::runtime::cuda {

Result<Api> loadSystemApi() {
  // It is never closed, since it starts threads that outlive its contexts.
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return fail(ErrorCode::Unavailable,
                concat("no NVIDIA driver was found (", dlerror(), ')'));
  Api api;
#define TILE_CUDA_LOAD(member, symbol, parameters)                             \
  api.member =                                                                 \
      reinterpret_cast<decltype(api.member)>(dlsym(library, #symbol));         \
  if (!api.member)                                                             \
    return fail(ErrorCode::Unavailable, "the NVIDIA driver lacks " #symbol);
  TILE_CUDA_CALLS(TILE_CUDA_LOAD)
#undef TILE_CUDA_LOAD
  return api;
}

} // namespace tile::runtime::cuda
