//===- Ledger.h - Where the time went ---------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_LEDGER_H
#define TILE_TEST_CONFORMANCE_LEDGER_H

#include "Stopwatch.h"

#include <map>
#include <string>

namespace tile::conformance {

using tools::Stopwatch;

struct Tally {
  int64_t count = 0;
  double seconds = 0;
};

/// By what was done, such as "compiling".
using Ledger = std::map<std::string, Tally>;

/// Calls `body`, and enters the time that it takes.
template <typename Body>
auto timed(Tally &tally, Body body) {
  Stopwatch stopwatch;
  auto result = body();
  ++tally.count;
  tally.seconds += stopwatch.getSeconds();
  return result;
}

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_LEDGER_H
