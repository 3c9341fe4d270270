//===- Timer.cpp - CUB's calls on one case, for the harness ---------------===//
//
// The harness loads this with ctypes. A function that can fail gives the cause,
// or else null. There is one case at a time.
//
//===----------------------------------------------------------------------===//

#include "Calls.h"

#include <memory>

using namespace tile::bench;

#define TRY(call)                                                              \
  if (cudaError_t error = (call))                                              \
  return cudaGetErrorString(error)

namespace {

struct Free {
  void operator()(void *memory) const { cudaFree(memory); }
};
using Memory = std::unique_ptr<void, Free>;

struct Trial {
  std::vector<CubCall> calls;
  /// One for each call.
  std::vector<std::pair<Memory, size_t>> scratch;
  /// Copies, which the launches take in turn.
  std::vector<Memory> inputs, results;
  int64_t inputOffset = 0;
};

/// It is never destroyed, as CUDA's runtime may be gone by then.
Trial &getTrial() {
  static auto *trial = new Trial;
  return *trial;
}

cudaError_t upload(Memory &memory, const void *bytes, size_t size) {
  void *address = nullptr;
  cudaError_t error = cudaMalloc(&address, size);
  memory.reset(address);
  return error ? error
               : cudaMemcpy(address, bytes, size, cudaMemcpyHostToDevice);
}

cudaError_t enqueue(int call, int64_t launch) {
  Trial &trial = getTrial();
  auto &[scratch, bytes] = trial.scratch[call];
  size_t copy = launch % trial.inputs.size();
  return trial.calls[call].enqueue(
      scratch.get(), bytes,
      static_cast<char *>(trial.inputs[copy].get()) + trial.inputOffset,
      trial.results[copy].get());
}

} // namespace

extern "C" {

const char *cubDescribe(const char **version) {
  static const std::string text = getCubVersion();
  cudaDeviceProp properties = {};
  TRY(cudaGetDeviceProperties(&properties, 0));
  *version = text.c_str();
  return nullptr;
}

/// Starts a case, and gives the number of calls that compute it.
int cubFindCalls(const char *operation, int64_t rows, int64_t columns,
                 int isByRow) {
  getTrial() = {getCubCalls({operation, rows, columns, isByRow != 0})};
  return static_cast<int>(getTrial().calls.size());
}

const char *cubGetName(int call) { return getTrial().calls[call].name.c_str(); }

const char *cubUpload(const void *input, int64_t inputBytes, int64_t offset,
                      int64_t resultBytes, int64_t copies) {
  Trial &trial = getTrial();
  trial.inputOffset = offset;
  std::vector<char> poison(resultBytes, -1);
  for (int64_t i = 0; i < copies; ++i) {
    TRY(upload(trial.inputs.emplace_back(), input, inputBytes));
    TRY(upload(trial.results.emplace_back(), poison.data(), resultBytes));
  }
  for (int call = 0; call < std::ssize(trial.calls); ++call) {
    auto &[scratch, bytes] = trial.scratch.emplace_back();
    TRY(enqueue(call, 0));
    // CUB loads the padding of its own structs, which the simulator would
    // report if nothing had written it.
    std::vector<char> zeros(bytes + 1);
    TRY(upload(scratch, zeros.data(), zeros.size()));
  }
  return nullptr;
}

const char *cubTime(int call, int64_t first, int64_t count, double *seconds) {
  static cudaEvent_t start = nullptr, end = nullptr;
  if (!end) {
    TRY(cudaEventCreate(&start));
    TRY(cudaEventCreate(&end));
  }
  TRY(cudaEventRecord(start));
  for (int64_t launch = first; launch < first + count; ++launch)
    TRY(enqueue(call, launch));
  TRY(cudaEventRecord(end));
  TRY(cudaEventSynchronize(end));
  float milliseconds = 0;
  TRY(cudaEventElapsedTime(&milliseconds, start, end));
  *seconds = milliseconds * 1e-3;
  return nullptr;
}

/// Exchanges the first copy's result with `bytes`.
const char *cubSwapResult(char *bytes, int64_t size) {
  std::vector<char> given(bytes, bytes + size);
  void *result = getTrial().results[0].get();
  TRY(cudaMemcpy(bytes, result, size, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy(result, given.data(), size, cudaMemcpyHostToDevice));
  return nullptr;
}

} // extern "C"
