//===- Ceiling.cpp - How fast a device can read at all --------------------===//

#include "Ceiling.h"
#include "Measure.h"
#include "Source.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <cstring>
#include <random>

using namespace tile::runtime;

namespace tile::bench {

std::span<const Stream> getStreams() {
  static constexpr Stream streams[] = {
      {128, 4, 16}, {256, 4, 4},   {256, 8, 16},
      {512, 4, 8},  {32, 4, 2048}, {32, 1, 4096, /*isChunked=*/true}};
  return streams;
}

int64_t getCeilingBytes(Size size) {
  return size == Size::Gpu ? 1 << 30 : 64 << 20;
}

std::string Stream::describe() const {
  return concat(threads, " threads, ", countOf(loads, "load"), " in flight, ",
                trips, " trips", isChunked ? ", chunked" : "");
}

std::string Stream::toMlir(int64_t bytes) const {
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

static uint32_t addWords(std::span<const std::byte> bytes) {
  uint32_t sum = 0;
  for (size_t at = 0; at < bytes.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], 4);
    sum += word;
  }
  return sum;
}

Result<Ceiling> measureCeiling(const Device &device, Size size,
                               unsigned samples) {
  const DeviceInfo &info = device.getInfo();
  int64_t bytes = std::min<int64_t>(
      getCeilingBytes(size), std::bit_floor<uint64_t>(info.maxBindingBytes));
  TILE_ASSIGN(HostTensor input, HostTensor::allocate(Layout::dense(
                                    ElementType::I32, {bytes / 4})));
  std::mt19937_64 random; // NOLINT(bugprone-random-generator-seed): repeatable
  for (int64_t at = 0; at < bytes; at += 8) {
    uint64_t bits = random();
    std::memcpy(&input.bytes[at], &bits, 8);
  }
  uint32_t expected = addWords(input.bytes);
  int64_t mostWorkgroups = 0;
  for (const Stream &stream : getStreams())
    mostWorkgroups = std::max(mostWorkgroups, stream.getWorkgroups(bytes));
  TILE_ASSIGN(
      Rotation rotation,
      Rotation::create(device, input,
                       Layout::dense(ElementType::I32, {mostWorkgroups})));

  Ceiling best;
  for (const Stream &stream : getStreams()) {
    if (stream.threads > info.maxWorkgroupSize)
      continue;
    int64_t workgroups = stream.getWorkgroups(bytes);
    auto check = [&](const HostTensor &sums) -> Status {
      if (addWords(std::span(sums.bytes).first(4 * workgroups)) != expected)
        return fail(ErrorCode::DeviceFailure,
                    concat("wrong result with ", stream.describe()));
      return {};
    };
    TILE_ASSIGN(auto source,
                tools::Source::parseGenerated(stream.toMlir(bytes)));
    TILE_ASSIGN(Program program,
                source->compileFor(info, "stream", Schedule::Auto));
    TILE_ASSIGN(Measurement measured,
                measure(device, std::move(program), {workgroups, 1, 1},
                        rotation, check, samples));
    double rate = static_cast<double>(bytes) / measured.seconds;
    if (rate > best.bytesPerSecond)
      best = {rate, stream};
  }
  return best;
}

} // namespace tile::bench
