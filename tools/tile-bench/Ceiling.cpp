//===- Ceiling.cpp - How fast a device can read at all --------------------===//

#include "Ceiling.h"
#include "Measure.h"
#include "Parallel.h"
#include "tile/Runtime/Support.h"

#include <cstring>

using namespace tile::runtime;

namespace tile::bench {

std::span<const Stream> getStreams() {
  static constexpr Stream streams[] = {
      {128, 4, 16}, {256, 4, 4},   {256, 8, 16},
      {512, 4, 8},  {32, 4, 2048}, {32, 1, 4096, /*isChunked=*/true}};
  return streams;
}

int64_t getCeilingBytes(Size size) {
  constexpr int64_t bytes[] = {1 << 30, 64 << 20, (1 << 30) / kScale};
  return bytes[static_cast<int>(size)];
}

std::string Stream::describe() const {
  return concat(threads, " threads, ", countOf(loads, "load"), " in flight, ",
                trips, " trips", isChunked ? ", chunked" : "");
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

Result<Measurement> measureCeiling(const Device &device, int64_t bytes,
                                   const StreamProgram &getProgram,
                                   unsigned samples) {
  TILE_ASSIGN(HostTensor input, HostTensor::allocate(Layout::dense(
                                    ElementType::I32, {bytes / 4})));
  forEachPiece(bytes / 8, 1 << 18, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      uint64_t bits = getRandomBits(/*seed=*/0, i);
      std::memcpy(&input.bytes[8 * i], &bits, 8);
    }
  });
  uint32_t expected = addWords(input.bytes);
  std::span<const Stream> streams = getStreams();
  int64_t mostWorkgroups = 0;
  for (const Stream &stream : streams)
    mostWorkgroups = std::max(mostWorkgroups, stream.getWorkgroups(bytes));
  TILE_ASSIGN(
      Rotation rotation,
      Rotation::create(device, input,
                       Layout::dense(ElementType::I32, {mostWorkgroups})));

  Result<Measurement> best = unsupported("the device can run no stream");
  for (size_t index = 0; index < streams.size(); ++index) {
    const Stream &stream = streams[index];
    int64_t workgroups = stream.getWorkgroups(bytes);
    auto check = [&](std::span<const std::byte> sums) -> Status {
      if (addWords(sums.first(4 * workgroups)) != expected)
        return fail(ErrorCode::DeviceFailure,
                    concat("wrong result with ", stream.describe()));
      return {};
    };
    Result<Measurement> measured =
        getProgram(index).and_then([&](Program program) {
          return measure(device, std::move(program), {workgroups, 1, 1},
                         rotation, check, samples);
        });
    if (!measured && measured.error().code != ErrorCode::Unsupported)
      return measured;
    if (!best || (measured && measured->seconds < best->seconds))
      best = measured.map([&](const Measurement &fastest) {
        return Measurement{fastest.seconds, bytes, stream.describe()};
      });
  }
  return best;
}

} // namespace tile::bench
