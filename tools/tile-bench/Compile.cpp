//===- Compile.cpp - The programs of the cases and the ceiling ------------===//

#include "Compile.h"
#include "tile/Runtime/Support.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile::runtime;
using tile::tools::Source;

namespace tile::bench {

std::string toMlir(const Stream &stream, int64_t bytes) {
  auto [threads, loads, trips, isChunked] = stream;
  int64_t lanes = threads * loads;
  return llvm::formatv(R"(!words = memref<{0}xi32>
!runs = tensor<{1}xindex>
!tile = tensor<{1}x4xi32>
tile.kernel @stream(%x: !words, %sums: memref<?xi32>)
    attributes {{workgroup_size = {2} : i32, index_bits = 32 : i32} {{
  %c0 = arith.constant 0 : index
  %share = arith.constant {3} : index
  %end = arith.constant {4} : index
  %step = arith.constant {5} : index
  %spacing = arith.constant dense<{6}> : !runs
  %zero = arith.constant dense<0> : !tile
  %block = tile.block_id x
  %start = arith.muli %block, %share : index
  %iota = tile.iota : !runs
  %lanes = arith.muli %iota, %spacing : !runs
  %total = scf.for %i = %c0 to %end step %step iter_args(%sum = %zero) -> !tile {{
    %base = arith.addi %start, %i : index
    %bases = tensor.splat %base : !runs
    %runs = arith.addi %bases, %lanes : !runs
    %t = tile.gather %x[%runs] : !words, !runs -> !tile
    %next = arith.addi %sum, %t : !tile
    scf.yield %next : !tile
  }
  %s = tile.reduce sum %total : !tile -> tensor<i32>
  %one = tile.reshape %s : tensor<i32> -> tensor<1xi32>
  tile.store %one, %sums[%block] : tensor<1xi32>, memref<?xi32>
  tile.return
}
)",
                       bytes / 4, lanes, threads, lanes * trips,
                       isChunked ? trips : lanes * trips, isChunked ? 1 : lanes,
                       isChunked ? trips : 1);
}

DeviceInfo describeH100() {
  return {.id = "sm_90",
          .name = "a description of an H100 SXM",
          .target = "cuda",
          .features = {Feature::F64, Feature::I64, Feature::Storage8,
                       Feature::Storage16, Feature::DeviceOrdering,
                       Feature::IeeeSpecials, Feature::Subnormals},
          .subgroupSize = 32,
          .computeCapability = 90,
          .multiprocessors = 132,
          .lastLevelCacheBytes = 50 << 20,
          .maxWorkgroupSize = 1024,
          .maxWorkgroupMemoryBytes = 48 << 10,
          .maxGrid = {INT32_MAX, 65535, 65535},
          .maxBuffersPerKernel = 256,
          .maxBindingBytes = INT64_MAX};
}

static Result<Program> compile(const std::string &text, const Target &target,
                               Schedule schedule, llvm::StringRef tuning) {
  TILE_ASSIGN(std::unique_ptr<Source> source, Source::parseGenerated(text));
  if (const auto *device = std::get_if<DeviceInfo>(&target))
    return source->compileFor(*device, {.schedule = schedule}, tuning);

  const auto &[backend, arch] = std::get<PortableTarget>(target);
  auto targets = getPortableTargets(source->getContext(), backend, arch);
  if (!targets)
    return invalid(llvm::toString(targets.takeError()));
  CompileOptions options = {.targets = std::move(*targets),
                            .schedule = schedule};
  TILE_ASSIGN(options.tuning, source->parseTuning(tuning));
  return source->compile(options);
}

Result<Program> compileCase(const Case &benchmark, const Target &target,
                            Schedule schedule, llvm::StringRef tuning) {
  TILE_ASSIGN(std::string text, benchmark.toMlir());
  return compile(text, target, schedule, tuning);
}

Result<Program> compileStream(const Stream &stream, int64_t bytes,
                              const Target &target) {
  std::string text = toMlir(stream, bytes);
  if (const auto *device = std::get_if<DeviceInfo>(&target);
      device && stream.threads > device->maxWorkgroupSize)
    return unsupported("the device's workgroups are too small");
  return compile(text, target, Schedule::Auto, "");
}

} // namespace tile::bench
