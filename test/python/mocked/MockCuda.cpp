//===- MockCuda.cpp - libcuda.so.1, over the simulator --------------------===//
//
// With it the `cuda` device runs as it would on a machine with two cards, which
// here share the simulator's memory.
//
//===----------------------------------------------------------------------===//

#include "ptxsim/CudaDriver.h"

using namespace tile;
using namespace tile::runtime::cuda;

static int lastOrdinal = 0;

static const Api &getApi() {
  static const Api api = [] {
    Api mock = ptxsim::getCudaApi();
    mock.deviceGetCount = [](int *count) {
      *count = 2;
      return Code::Success;
    };
    mock.deviceGet = [](DeviceHandle *device, int ordinal) {
      *device = lastOrdinal = ordinal;
      return Code::Success;
    };
    return mock;
  }();
  return api;
}

// NOLINTBEGIN(*-identifier-naming, bugprone-macro-parentheses)
extern "C" {

// The loader binds each symbol to whatever its resolver gives.
#define TILE_EXPORT(member, symbol, parameters)                                \
  [[gnu::used]] static auto resolve_##symbol() { return getApi().member; }     \
  [[gnu::ifunc("resolve_" #symbol)]] Code symbol parameters;
TILE_CUDA_CALLS(TILE_EXPORT)

int mockGetLastOrdinal() { return lastOrdinal; }

/// Their names, between spaces.
const char *mockTakeCalls() {
  static std::string names;
  names.clear();
  for (std::string_view name : ptxsim::takeDriverCalls())
    names.append(name).push_back(' ');
  return names.c_str();
}

static std::shared_ptr<const ptxsim::Graph> graph;

Code mockBeginCapture(Stream stream) { return ptxsim::beginCapture(stream); }
Code mockEndCapture(Stream stream) { return ptxsim::endCapture(stream, graph); }
Code mockLaunchGraph() { return ptxsim::launchGraph(*graph); }

} // extern "C"
// NOLINTEND(*-identifier-naming, bugprone-macro-parentheses)
