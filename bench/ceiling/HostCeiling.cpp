//===- HostCeiling.cpp - How fast the CPU can read or copy at all ---------===//
//
// Plain loops on plain threads. They share nothing with Tile's kernels or its
// thread pool, so they can judge both. The harness loads this with ctypes.
//
//===----------------------------------------------------------------------===//

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <thread>
#include <vector>

namespace {

using Line = uint64_t __attribute__((vector_size(64), may_alias));

/// Threads take pieces as they finish, so a slow core holds up no other. Each
/// number of streams divides a piece into parts that are no power of two apart,
/// and so don't compete for the same sets of a cache.
constexpr int64_t kPieceLines = 24 * 1365;

template <int streams>
[[gnu::always_inline]] inline uint64_t addStreams(const Line *piece) {
  constexpr int64_t length = kPieceLines / streams;
  Line sum = {};
  for (int64_t i = 0; i < length; ++i)
    for (int stream = 0; stream < streams; ++stream)
      sum += piece[stream * length + i];
  uint64_t total = 0;
  for (int lane = 0; lane < 8; ++lane)
    total += sum[lane];
  return total;
}

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
uint64_t addPiece(const void *piece, int streams) {
  const auto *lines = static_cast<const Line *>(piece);
  switch (streams) {
  case 1:
    return addStreams<1>(lines);
  case 2:
    return addStreams<2>(lines);
  case 3:
    return addStreams<3>(lines);
  case 4:
    return addStreams<4>(lines);
  default:
    return addStreams<8>(lines);
  }
}

/// What the threads share while they go through one window.
struct Pass {
  std::atomic<int64_t> nextPiece = 0;
  std::atomic<int> started = 0, finished = 0;
  std::atomic<uint64_t> sum = 0;
};

/// It doesn't sleep, as the time to wake would be counted.
void meet(std::atomic<int> &arrived, int threads) {
  for (++arrived; arrived < threads;)
    std::this_thread::yield();
}

} // namespace

extern "C" {

int64_t ceilingGetPieceBytes() { return sizeof(Line) * kPieceLines; }

/// Goes through `count` windows of `pieces` pieces, which start at multiples of
/// 64 bytes, and gives the seconds for each. It copies them to `to`, or if that
/// is null, adds their words into `sums`, in 1, 2, 3, 4 or 8 `streams` a
/// thread.
void ceilingRun(const char *const *from, char *const *to, int count,
                int64_t pieces, int threads, int streams, double *seconds,
                uint64_t *sums) {
  std::vector<Pass> passes(count);
  int64_t bytes = ceilingGetPieceBytes();
  auto work = [&](bool keepsTime) {
    for (int window = 0; window < count; ++window) {
      Pass &pass = passes[window];
      meet(pass.started, threads);
      auto start = std::chrono::steady_clock::now();
      for (int64_t at = 0; (at = pass.nextPiece++) < pieces;)
        if (to)
          std::memcpy(to[window] + at * bytes, from[window] + at * bytes,
                      bytes);
        else
          pass.sum += addPiece(from[window] + at * bytes, streams);
      meet(pass.finished, threads);
      std::chrono::duration<double> spent =
          std::chrono::steady_clock::now() - start;
      if (keepsTime) {
        seconds[window] = spent.count();
        sums[window] = pass.sum;
      }
    }
  };
  std::vector<std::jthread> others;
  while (std::ssize(others) + 1 < threads)
    others.emplace_back(work, false);
  work(true);
}

} // extern "C"
