//===- cub-time.cpp - Times CUB on the benchmark cases --------------------===//

#include "Calls.h"
#include "Jobs.h"
#include "Samples.h"
#include "Workload.h"

using namespace tile::bench;
using namespace tile::runtime;
using namespace tile::tools;
namespace cl = llvm::cl;

namespace {

struct Options {
  Option<std::string> size{"size", cl::init("gpu"), cl::value_desc("NAME"),
                           cl::desc("gpu (default), small or scaled")};
  SamplesOption samples;
  ListOption jobs{cl::Positional, cl::desc("[CASE:cub]...")};
};

Status check(cudaError_t error, std::string_view doing) {
  if (error == cudaSuccess)
    return {};
  return fail(ErrorCode::DeviceFailure,
              concat(doing, " failed: ", cudaGetErrorString(error)));
}

using Memory = std::unique_ptr<void, decltype(&cudaFree)>;
using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

Result<Memory> allocate(size_t bytes) {
  void *memory = nullptr;
  TILE_TRY(check(cudaMalloc(&memory, bytes), "allocating"));
  return Memory(memory, cudaFree);
}

Result<Event> createEvent() {
  cudaEvent_t event = nullptr;
  TILE_TRY(check(cudaEventCreate(&event), "creating an event"));
  return Event(event, cudaEventDestroy);
}

Status upload(const Memory &memory, std::span<const std::byte> bytes) {
  return check(cudaMemcpy(memory.get(), bytes.data(), bytes.size(),
                          cudaMemcpyHostToDevice),
               "writing to the device");
}

Result<DeviceInfo> describeCurrentDevice() {
  cudaDeviceProp properties = {};
  if (cudaError_t error = cudaGetDeviceProperties(&properties, 0))
    return fail(ErrorCode::Unavailable, cudaGetErrorString(error));
  return DeviceInfo{.name = concat(properties.name, ", CUB ", getCubVersion()),
                    .target = "cuda",
                    // Only the simulator has no cache.
                    .isSoftware = properties.l2CacheSize == 0,
                    .multiprocessors = properties.multiProcessorCount,
                    .lastLevelCacheBytes = properties.l2CacheSize};
}

Result<std::vector<CubCall>> findCalls(const Case &benchmark) {
  // Its reproducible sum would lose every small term.
  if (benchmark.terms == Terms::Cancelling || benchmark.isUnrounded)
    return unsupported("no such call");
  const Reduction &reduction = benchmark.reduction;
  // The axes must be a run of one sort, and then a run of the other.
  size_t rank = reduction.shape.size();
  MatrixReduction matrix = {
      .operation = concat(reduction.exact ? "exact " : "", reduction.kind, ' ',
                          toString(reduction.type.element)),
      .rows = 1,
      .columns = 1,
      .isByRow = reduction.isReduced(rank - 1)};
  bool isMatrix = true;
  for (size_t d = 0; d < rank; ++d) {
    bool isColumn = reduction.isReduced(d) == matrix.isByRow;
    isMatrix &= isColumn || matrix.columns == 1;
    (isColumn ? matrix.columns : matrix.rows) *= reduction.shape[d];
  }
  if (!isMatrix || reduction.isComposed() ||
      (!matrix.isByRow && matrix.columns > kMaxCubColumns))
    return unsupported("no such call");
  // A single column lies in memory as a single row does.
  if (!matrix.isByRow && matrix.columns == 1) {
    std::swap(matrix.rows, matrix.columns);
    matrix.isByRow = true;
  }

  std::vector<CubCall> calls = getCubCalls(matrix);
  if (calls.empty())
    return fail(ErrorCode::Unavailable,
                concat("Calls.cu lacks this ", matrix.operation));
  return calls;
}

/// The `Copies` of a case's input and result.
struct Rotation {
  std::vector<Memory> inputs;
  std::vector<Memory> results;
  int64_t inputOffset;
};

Result<double> timeCall(const CubCall &call, const Workload &workload,
                        const Rotation &rotation, unsigned samples) {
  size_t scratchBytes = 0;
  auto enqueue = [&](void *scratch, size_t index) {
    size_t copy = index % rotation.inputs.size();
    auto *input = static_cast<std::byte *>(rotation.inputs[copy].get());
    return check(call.enqueue(scratch, scratchBytes,
                              input + rotation.inputOffset,
                              rotation.results[copy].get()),
                 "the call");
  };
  TILE_TRY(enqueue(nullptr, 0));
  // CUB loads the padding of its own structs, which the simulator would report
  // if nothing had written it.
  std::vector<std::byte> zeros(std::max<size_t>(scratchBytes, 1));
  TILE_ASSIGN(Memory scratch, allocate(zeros.size()));
  TILE_TRY(upload(scratch, zeros));
  TILE_ASSIGN(Event start, createEvent());
  TILE_ASSIGN(Event end, createEvent());
  auto timeBatch = [&](int64_t first, int64_t count) -> Result<double> {
    TILE_TRY(check(cudaEventRecord(start.get()), "recording an event"));
    for (int64_t i = first; i < first + count; ++i)
      TILE_TRY(enqueue(scratch.get(), i));
    TILE_TRY(check(cudaEventRecord(end.get()), "recording an event"));
    TILE_TRY(check(cudaEventSynchronize(end.get()), "running the kernels"));
    float milliseconds = 0;
    TILE_TRY(check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()),
                   "reading the time"));
    return milliseconds * 1e-3;
  };

  std::vector<std::byte> result(workload.expected.bytes.size(), kPoison);
  TILE_TRY(upload(rotation.results[0], result));
  TILE_TRY(timeBatch(0, 1));
  TILE_TRY(check(cudaMemcpy(result.data(), rotation.results[0].get(),
                            result.size(), cudaMemcpyDeviceToHost),
                 "reading from the device"));
  TILE_TRY(workload.check(result, call.tolerance));
  return takeMedian(timeBatch, samples);
}

Result<Measurement> timeFastestCall(const Case &benchmark,
                                    const DeviceInfo &device,
                                    unsigned samples) {
  TILE_ASSIGN(std::vector<CubCall> calls, findCalls(benchmark));
  TILE_ASSIGN(Workload workload, Workload::create(benchmark));
  Copies copies = Copies::toOverflow(device.lastLevelCacheBytes,
                                     std::ssize(workload.input.bytes));
  Rotation rotation = {.inputOffset = benchmark.offset *
                                      getByteWidth(workload.input.layout.type)};
  while (std::ssize(rotation.inputs) < copies.count) {
    TILE_ASSIGN(Memory input, allocate(workload.input.bytes.size()));
    TILE_ASSIGN(Memory result, allocate(workload.expected.bytes.size()));
    TILE_TRY(upload(input, workload.input.bytes));
    rotation.inputs.push_back(std::move(input));
    rotation.results.push_back(std::move(result));
  }

  Measurement best;
  for (const CubCall &call : calls) {
    TILE_ASSIGN(
        double seconds,
        withContext(call.name, timeCall(call, workload, rotation, samples)));
    if (best.schedule.empty() || seconds < best.seconds)
      best = {seconds, benchmark.getBytes(), call.name, copies.fitInCache};
  }
  return best;
}

Status runCommand(const Options &options) {
  TILE_ASSIGN(Size size, parseSize(options.size));
  TILE_TRY(options.samples.check());
  Result<DeviceInfo> device = describeCurrentDevice();
  auto run = [&](const std::string &job) -> Result<Measurement> {
    TILE_ASSIGN(Case benchmark, getJobCase(size, job));
    return timeFastestCall(benchmark, *device, options.samples);
  };
  return runJobs(device, {options.jobs.begin(), options.jobs.end()}, run);
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  return runTool(argc, argv, "Times CUB on benchmark cases, and prints JSON",
                 [&] { return runCommand(options); });
}
