//===- Random.cpp - Kernels that are made from seeds ----------------------===//

#include "random/RandomKernel.h"

using namespace tile;
using namespace tile::conformance;

Table conformance::makeRandomKernels(uint64_t firstSeed, uint64_t count) {
  Table table;
  for (uint64_t i = 0; i < count; ++i)
    table.push_back(RandomKernel::make(firstSeed + i));
  return table;
}

void conformance::addRandomCases(Table &table) {
  // A software driver takes far longer to compile a kernel than Tile does.
  llvm::append_range(table, makeRandomKernels(1, 8));
  for (Case &test : makeRandomKernels(9, 32)) {
    test.onlyOn = "cpu cuda";
    table.push_back(std::move(test));
  }
}
