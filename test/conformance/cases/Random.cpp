//===- Random.cpp - Programs that are made from seeds ---------------------===//

#include "random/RandomGraph.h"
#include "random/RandomKernel.h"
#include "random/RandomOp.h"
#include "random/RandomSchedule.h"

using namespace tile;
using namespace tile::conformance;

Table conformance::makeRandomKernels(uint64_t firstSeed, uint64_t count) {
  Table table;
  for (uint64_t i = 0; i < count; ++i)
    table.push_back(RandomKernel::make(firstSeed + i));
  return table;
}

Table conformance::makeRandomGraphs(uint64_t firstSeed, uint64_t count) {
  Table table;
  for (uint64_t i = 0; i < count; ++i) {
    Case test = table.emplace_back(makeRandomGraph(firstSeed + i));
    test.name += "-unfused";
    test.fuses = false;
    table.push_back(std::move(test));
  }
  return table;
}

Table conformance::makeRandomImports(uint64_t firstSeed, uint64_t count) {
  Table table;
  for (uint64_t i = 0; i < count; ++i)
    table.push_back(makeRandomImport(firstSeed + i));
  return table;
}

Table conformance::makeRandomOps(uint64_t firstSeed, uint64_t count) {
  Table table;
  for (uint64_t i = 0; i < count; ++i)
    table.push_back(makeRandomOp(firstSeed + i));
  return table;
}

Table conformance::makeRandomWalks(uint64_t firstSeed, uint64_t count) {
  Table table;
  for (uint64_t i = 0; i < count; ++i)
    table.push_back(makeRandomWalk(firstSeed + i));
  return table;
}

Table conformance::makeRandomSchedules(uint64_t firstSeed, uint64_t count) {
  Table table;
  for (uint64_t i = 0; i < count; ++i)
    for (bool isForStrips : {false, true})
      table.push_back(makeRandomSchedule(firstSeed + i, isForStrips));
  return table;
}

void conformance::addRandomCases(Table &table) {
  llvm::append_range(table, makeRandomSchedules(1, 40));
  // A software driver takes far longer to compile a kernel than Tile does.
  llvm::append_range(table, makeRandomKernels(1, 8));
  llvm::append_range(table, makeRandomGraphs(1, 6));
  llvm::append_range(table, makeRandomOps(1, 9));
  llvm::append_range(table, makeRandomWalks(1, 6));
  Table more = makeRandomKernels(9, 32);
  llvm::append_range(more, makeRandomGraphs(7, 10));
  llvm::append_range(more, makeRandomImports(100, 8));
  llvm::append_range(more, makeRandomOps(10, 40));
  llvm::append_range(more, makeRandomWalks(7, 24));
  for (Case &test : more) {
    test.onlyOn = "cpu cuda";
    table.push_back(std::move(test));
  }
}
