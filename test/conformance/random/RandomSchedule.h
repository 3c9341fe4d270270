//===- RandomSchedule.h - Schedules as a user might edit them ---*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_RANDOM_RANDOMSCHEDULE_H
#define TILE_TEST_CONFORMANCE_RANDOM_RANDOMSCHEDULE_H

#include "Case.h"

namespace tile::conformance {

/// A reduction or a function, with a schedule that must be right or be refused.
Case makeRandomSchedule(uint64_t seed, bool isForStrips);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RANDOM_RANDOMSCHEDULE_H
