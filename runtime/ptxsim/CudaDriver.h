//===- CudaDriver.h - The simulator as a CUDA driver ------------*- C++ -*-===//

#ifndef TILE_PTXSIM_CUDADRIVER_H
#define TILE_PTXSIM_CUDADRIVER_H

#include "drivers/cuda/CudaApi.h"
#include "ptxsim/Counters.h"

#include <memory>

namespace tile::ptxsim {

/// The calls of libcuda, over one simulator for the whole process. Like the
/// real ones they are thread-safe and insist on a current context.
///
/// Work is done by the time its call returns, so a kernel's fault comes from
/// the launch, and `getErrorString` then gives its full message. `init` takes
/// `Options::fromEnvironment`, unless the context is in use.
const runtime::cuda::Api &getCudaApi();

/// The counters of the kernels that this thread has launched through
/// `getCudaApi` since it last asked, oldest first; at most the last 1,024.
std::vector<Counters> takeLaunchCounters();
/// The same for the calls that it has made, by their names in libcuda.
std::vector<std::string_view> takeDriverCalls();

/// What a stream was given during its capture.
struct Graph;

/// As `cuStreamBeginCapture` in its strictest mode, `cuStreamEndCapture` and
/// `cuGraphLaunch`, which applications call and Tile doesn't. They need a
/// current context.
runtime::cuda::Code beginCapture(runtime::cuda::Stream stream);
runtime::cuda::Code endCapture(runtime::cuda::Stream stream,
                               std::shared_ptr<const Graph> &graph);
runtime::cuda::Code launchGraph(const Graph &graph);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_CUDADRIVER_H
