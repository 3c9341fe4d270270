//===- RandomLaunch.h - Random plans, arguments and devices -----*- C++ -*-===//
//
// Each choice is sensible most of the time, so that a launch gets far enough
// for any one check to be the first that it fails.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_RANDOM_RANDOMLAUNCH_H
#define TILE_TEST_CONFORMANCE_RANDOM_RANDOMLAUNCH_H

#include "Dice.h"
#include "Planning.h"

namespace tile::conformance {

/// A program that passes `verify`, with random graphs for its expressions.
runtime::Program makeRandomProgram(Dice &dice);

/// A device, a grid and the arguments that come before the results.
Call makeRandomCall(Dice &dice, const runtime::Entry &entry);
void addRandomResults(Dice &dice, llvm::ArrayRef<runtime::Layout> results,
                      Call &call);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RANDOM_RANDOMLAUNCH_H
