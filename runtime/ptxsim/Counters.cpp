//===- Counters.cpp - What a launch cost ----------------------------------===//

#include "ptxsim/Counters.h"

#include "core/FloatEnvironment.h"
#include "ptxsim/Text.h"

#include <cmath>

namespace tile::ptxsim {

static double divide(uint64_t a, uint64_t b) {
  return b ? static_cast<double>(a) / static_cast<double>(b) : 0;
}

double Traffic::getRequestRatio() const {
  return divide(requestSectors * kSectorBytes, bytes);
}

double Traffic::getBlockRatio() const {
  return divide(blockSectors * kSectorBytes, bytes);
}

double Traffic::getMemoryRatio() const {
  return divide(memorySectors * kSectorBytes, bytes);
}

static void accumulate(Traffic &total, const Traffic &part) {
  total.bytes += part.bytes;
  total.requests += part.requests;
  total.requestSectors += part.requestSectors;
  total.blockSectors += part.blockSectors;
  total.memorySectors += part.memorySectors;
}

Counters &Counters::operator+=(const Counters &other) {
  blocks += other.blocks;
  accumulate(loads, other.loads);
  accumulate(stores, other.stores);
  for (size_t i = 0; i < loadsByWidth.size(); ++i)
    loadsByWidth[i] += other.loadsByWidth[i];
  sharedRequests += other.sharedRequests;
  bankConflicts += other.bankConflicts;
  issuedInstructions += other.issuedInstructions;
  activeInstructions += other.activeInstructions;
  return *this;
}

/// Two decimals, whatever the locale.
static std::string formatRatio(double ratio) {
  long long hundredths = std::llround(ratio * 100);
  return concat(hundredths / 100, ".", hundredths / 10 % 10, hundredths % 10);
}

static std::string describe(const char *label, const Traffic &traffic) {
  if (!traffic.bytes)
    return concat(label, ": none");
  return concat(label, ": ", traffic.bytes,
                " bytes needed; sectors moved: ", traffic.requestSectors,
                " by request (", formatRatio(traffic.getRequestRatio()), "x), ",
                traffic.blockSectors, " by block (",
                formatRatio(traffic.getBlockRatio()), "x), ",
                traffic.memorySectors, " past L2 (",
                formatRatio(traffic.getMemoryRatio()), "x)");
}

std::vector<std::string> describe(const Counters &counters, uint64_t elements) {
  runtime::DefaultFloatEnvironment environment;
  std::string widths;
  for (size_t i = counters.loadsByWidth.size(); i-- > 0;)
    if (counters.loadsByWidth[i])
      widths += concat(widths.empty() ? "" : ", ", counters.loadsByWidth[i],
                       " x ", 1 << i, " B");

  std::string instructions =
      concat("instructions: ", counters.issuedInstructions, " issued, ",
             counters.activeInstructions, " active");
  if (uint64_t units = elements ? elements : counters.loads.bytes / 4)
    instructions += concat(
        elements ? "; per element: " : "; per 4 bytes loaded: ",
        formatRatio(divide(counters.issuedInstructions, units)), " issued, ",
        formatRatio(divide(counters.activeInstructions, units)), " active");

  return {describe("global loads", counters.loads),
          describe("global stores", counters.stores),
          concat("load widths: ", widths.empty() ? "none" : widths),
          concat("bank conflicts: ", counters.bankConflicts, " in ",
                 counters.sharedRequests, " shared requests"),
          instructions};
}

} // namespace tile::ptxsim
