//===- Stopwatch.h - Elapsed time on the host's clock -----------*- C++ -*-===//

#ifndef TILE_TOOLS_COMMON_STOPWATCH_H
#define TILE_TOOLS_COMMON_STOPWATCH_H

#include <chrono>

namespace tile::tools {

class Stopwatch {
public:
  double getSeconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

} // namespace tile::tools

#endif // TILE_TOOLS_COMMON_STOPWATCH_H
