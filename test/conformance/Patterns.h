//===- Patterns.h - Data that shows a reduction's mistakes ------*- C++ -*-===//
//
// A line is the elements that reduce to one output. Each pattern here has one
// right result in whatever order it is reduced, so it is compared exactly.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_PATTERNS_H
#define TILE_TEST_CONFORMANCE_PATTERNS_H

#include "Data.h"
#include "Keywords.h"

namespace tile::conformance {

struct Place {
  int64_t line;
  int64_t position;
  int64_t length;
};

using Pattern = std::function<uint64_t(ElementType, Place)>;

/// Values among which a dropped, doubled or invented element is seen. What
/// decides the result is first, last, in the middle or anywhere, by turns.
Pattern getTellingPattern(Kind kind, bool isUnsigned);

/// The lines after which `getSpecialPattern` repeats.
constexpr int64_t kSpecialLines = 48;

/// Lines of one value with another first, last or in the middle: NaNs,
/// infinities, zeros of both signs and extreme integers.
Pattern getSpecialPattern();

/// Any finite float whose bits are at most `share` of infinity's.
uint64_t drawFinite(ElementType type, uint64_t line, uint64_t position,
                    double share);

/// Two terms in three have their negations at the line's other end, and hide
/// the rest.
uint64_t drawCancelling(ElementType type, Place place);

/// Each line has a size of its own, from subnormal to the largest. Some are
/// constant, some zero, and some change size halfway.
uint64_t drawAnySize(ElementType type, Place at);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_PATTERNS_H
