//===- Executor.cpp - Runs blocks, warps and divergent paths --------------===//

#include "ptxsim/Executor.h"

#include "ptxsim/Text.h"

#include <algorithm>
#include <utility>

namespace tile::ptxsim {

/// The instructions that a warp may issue before the next has its turn, so
/// that one can spin on a flag that another sets.
static constexpr int64_t kTurn = 1 << 12;

/// What a register holds before it is written: a NaN and a wild address.
static constexpr uint64_t kUndefined = 0x7ffbad007fdb7fad;

void Executor::run() {
  if (!memory.allocate()) {
    launch.fault = {FaultKind::OutOfMemory,
                    "the host has no memory for a block's shared variables"};
    return;
  }
  createWarps();
  const Dim3 &grid = launch.shape.grid;
  uint32_t numClusters = grid[0] * grid[1] * grid[2] / kernel.clusterSize;
  for (uint32_t i = 0; i < numClusters && !launch.fault; ++i) {
    firstBlock =
        permute(i, numClusters, launch.options.seed) * kernel.clusterSize;
    runCluster();
    launch.counters.blocks += kernel.clusterSize;
  }
}

void Executor::createWarps() {
  unsigned numThreads = launch.getNumThreads();
  unsigned perBlock = (numThreads + kWarpSize - 1) / kWarpSize;
  allWarps.resize(size_t{perBlock} * kernel.clusterSize);
  Lanes undefined;
  undefined.fill(kUndefined);
  registerFile.assign(allWarps.size() * kernel.numRegisters, undefined);
  predicateFile.resize(allWarps.size() * kernel.numPredicates);

  for (unsigned i = 0; i < allWarps.size(); ++i) {
    WarpState &warp = allWarps[i];
    warp.executor = this;
    warp.index = i % perBlock;
    warp.registers = &registerFile[i * kernel.numRegisters];
    warp.predicates = &predicateFile[i * kernel.numPredicates];
    warp.present =
        kAllLanes >>
        (kWarpSize - std::min(numThreads - warp.index * kWarpSize, kWarpSize));
    warp.registers[kZeroRegister].fill(0);
    warp.predicates[kTruePredicate] = kAllLanes;
    for (const auto &[reg, preset] : kernel.presets)
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        warp.registers[reg][lane] = evaluate(preset, warp.getThread(lane));
  }
  for (const auto &[reg, preset] : kernel.presets)
    if (preset.kind == Preset::BlockId)
      blockIds.emplace_back(reg, preset.index);
}

uint64_t Executor::evaluate(const Preset &preset, unsigned thread) const {
  const Shape &shape = launch.shape;
  switch (preset.kind) {
  case Preset::Constant:
  case Preset::BlockId:
    break;
  case Preset::GlobalAddress:
    return launch.globalVariables[preset.index] + preset.value;
  case Preset::ThreadId:
    return delinearise(thread, shape.block)[preset.index];
  case Preset::BlockSize:
    return shape.block[preset.index];
  case Preset::GridSize:
    return shape.grid[preset.index];
  case Preset::LaneId:
    return thread % kWarpSize;
  case Preset::WarpId:
    return thread / kWarpSize;
  case Preset::Lanes: {
    LaneMask own = getLaneBit(thread % kWarpSize), lower = own - 1;
    return (preset.index & 1 ? lower : 0) | (preset.index & 2 ? own : 0) |
           (preset.index & 4 ? ~(own | lower) : 0);
  }
  case Preset::DynamicSharedBytes:
    return shape.dynamicSharedBytes;
  }
  return preset.value;
}

void Executor::WarpState::enqueue(Path path) {
  if (!path.lanes)
    return;
  for (Path &other : paths) {
    if (other.pc == path.pc && std::max(other.state, Path::AwaitingLanes) ==
                                   std::max(path.state, Path::AwaitingLanes)) {
      other.lanes |= path.lanes;
      // The newcomers may be the lanes that the others were waiting for.
      if (other.state == Path::AwaitingLanes)
        other.state = Path::Ready;
      return;
    }
  }
  paths.push_back(path);
}

void Executor::switchTo(unsigned rank) {
  size_t count = allWarps.size() / kernel.clusterSize;
  warps = std::span(allWarps).subspan(rank * count, count);
  launch.block = firstBlock + rank;
  ordering.switchTo(rank);
  memory.switchTo(rank);
}

void Executor::beginBlock() {
  ordering.beginBlock(launch.block, launch.getNumThreads());
  memory.beginBlock();
  Dim3 id = delinearise(launch.block, launch.shape.grid);
  for (WarpState &warp : warps) {
    for (auto [reg, dimension] : blockIds)
      warp.registers[reg].fill(id[dimension]);
    warp.alive = warp.present;
    warp.arrived = warp.cleared = 0;
    warp.enqueue({0, warp.present});
  }
}

void Executor::runCluster() {
  uint32_t size = kernel.clusterSize;
  for (unsigned rank = 0; rank < size; ++rank) {
    switchTo(rank);
    beginBlock();
  }
  uint64_t start = launch.counters.issuedInstructions;
  while (!launch.fault) {
    bool progressed = false;
    for (unsigned i = 0; i < size; ++i) {
      switchTo(permute(i, size, launch.options.seed * (2 * firstBlock + 1)));
      progressed |= runBlock();
    }
    auto alive = std::ranges::find_if(
        allWarps, [](const WarpState &warp) { return !warp.paths.empty(); });
    if (alive == allWarps.end() || launch.fault)
      return;
    auto stop = [&](FaultKind kind, const std::string &message) {
      switchTo((alive - allWarps.begin()) / warps.size());
      const Path &path = alive->paths.front();
      report(kind, kernel.code[path.pc],
             alive->getThread(getFirstLane(path.lanes)), message);
    };
    uint64_t limit = launch.options.maxInstructionsPerBlock;
    if ((launch.counters.issuedInstructions - start) / kWarpSize / size > limit)
      stop(FaultKind::Timeout, concat("the block is still running after ",
                                      limit, " warp instructions"));
    else if (!progressed && !completeClusterBarrier())
      stop(FaultKind::DivergentBarrier,
           "divergent barrier: a thread of the cluster can never arrive");
  }
}

bool Executor::runBlock() {
  bool progressed = false, awaitsCluster = false, isAlive = false;
  for (unsigned i = 0; i < warps.size(); ++i) {
    WarpState &warp = warps[permute(
        i, warps.size(), launch.options.seed * (2 * launch.block + 1))];
    progressed |= runWarp(warp);
    isAlive |= !warp.paths.empty();
    awaitsCluster |= std::ranges::count(warp.paths, Path::AwaitingCluster,
                                        &Path::state) != 0;
  }
  if (progressed || awaitsCluster || !isAlive || !checkBarrier())
    return progressed;
  releaseBarrier();
  return true;
}

/// It waits until nothing else can run, which is the order most likely to show
/// a race.
bool Executor::completeClusterBarrier() {
  if (std::ranges::any_of(allWarps, [](const WarpState &warp) {
        return (warp.alive & ~warp.arrived) != 0;
      }))
    return false;
  ordering.completeClusterBarrier();
  for (WarpState &warp : allWarps) {
    warp.cleared = std::exchange(warp.arrived, 0);
    for (Path &path : warp.paths)
      if (path.state == Path::AwaitingCluster)
        path.state = Path::Ready;
  }
  return true;
}

bool Executor::runWarp(WarpState &warp) {
  int64_t turn = kTurn;
  bool progressed = false;
  while (turn > 0 && !launch.fault) {
    Path *first = nullptr;
    uint32_t firstRank = UINT32_MAX, secondRank = UINT32_MAX;
    for (Path &path : warp.paths) {
      if (path.state != Path::Ready)
        continue;
      uint32_t rank = kernel.code[path.pc].rank;
      secondRank = std::min(secondRank, std::max(rank, firstRank));
      if (rank < firstRank) {
        first = &path;
        firstRank = rank;
      }
    }
    if (!first)
      break;
    Path path = std::exchange(*first, warp.paths.back());
    warp.paths.pop_back();
    runPath(warp, path, secondRank, turn);
    progressed = true;
  }
  return progressed;
}

void Executor::runPath(WarpState &warp, Path path, uint32_t rankLimit,
                       int64_t &turn) {
  Counters &counters = launch.counters;
  const unsigned pathSize = std::popcount(path.lanes);
  auto count = [&](LaneMask lanes) {
    --turn;
    ++launch.issues[path.pc];
    counters.issuedInstructions += kWarpSize;
    counters.activeInstructions +=
        lanes == path.lanes ? pathSize : std::popcount(lanes);
  };

  do {
    const Instruction &instruction = kernel.code[path.pc];
    LaneMask lanes = path.lanes & warp.test(instruction.guard);
    Path rest = {path.pc + 1, path.lanes & ~lanes};
    bool isHeld =
        instruction.flow == Flow::ClusterWait && (lanes & ~warp.cleared);
    if (!lanes || (instruction.flow != Flow::WarpSync && !isHeld))
      count(lanes);
    if (!lanes) {
      ++path.pc;
      continue;
    }

    switch (instruction.flow) {
    case Flow::Next:
      instruction.run(warp, instruction, lanes);
      ++path.pc;
      continue;
    case Flow::Branch:
      if (instruction.sources[0] != kZeroRegister) {
        branchIndirectly(warp, instruction, lanes);
        break;
      }
      path.pc = kernel.targets[instruction.firstTarget];
      if (!rest.lanes)
        continue;
      warp.enqueue({path.pc, lanes});
      break;
    case Flow::WarpSync: {
      LaneMask done = runWarpSync(warp, instruction, lanes);
      if (done)
        count(done);
      if (done == lanes) {
        ++path.pc;
        continue;
      }
      rest.lanes |= done;
      warp.enqueue({path.pc, lanes & ~done, Path::AwaitingLanes});
      break;
    }
    case Flow::Barrier:
    case Flow::AlignedBarrier:
      warp.enqueue({path.pc, lanes, Path::AtBarrier});
      break;
    case Flow::ClusterArrive:
      if (LaneMask again = lanes & (warp.arrived | warp.cleared))
        report(
            FaultKind::DivergentBarrier, instruction,
            warp.getThread(getFirstLane(again)),
            "it arrives at the cluster's barrier again before it has waited");
      warp.arrived |= lanes;
      if (instruction.access.releases)
        ordering.releaseToCluster(warp.index, lanes);
      ++path.pc;
      continue;
    case Flow::ClusterWait:
      if (isHeld) {
        warp.enqueue({path.pc, lanes, Path::AwaitingCluster});
        break;
      }
      warp.cleared &= ~lanes;
      ordering.acquireFromCluster(warp.index, lanes);
      ++path.pc;
      continue;
    case Flow::Exit:
      warp.alive &= ~lanes;
      for (Path &other : warp.paths)
        if (other.state == Path::AwaitingLanes)
          other.state = Path::Ready;
      break;
    }
    return warp.enqueue(rest);
  } while (kernel.code[path.pc].rank < rankLimit && turn > 0 && !launch.fault);
  warp.enqueue(path);
}

void Executor::branchIndirectly(WarpState &warp, const Instruction &instruction,
                                LaneMask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    auto index =
        static_cast<uint32_t>(warp.registers[instruction.sources[0]][lane]);
    if (index < instruction.numTargets)
      warp.enqueue(
          {kernel.targets[instruction.firstTarget + index], getLaneBit(lane)});
    else
      report(
          FaultKind::OutOfBounds, instruction, warp.getThread(lane),
          concat("branch to target ", index, " of ", instruction.numTargets));
  });
}

LaneMask Executor::runWarpSync(WarpState &warp, const Instruction &instruction,
                               LaneMask lanes) {
  const Lanes &masks = warp.registers[instruction.members];
  LaneMask done = 0;
  while (lanes) {
    auto members = static_cast<LaneMask>(masks[getFirstLane(lanes)]);
    LaneMask group = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      group |= LaneMask(static_cast<LaneMask>(masks[lane]) == members) << lane;
    group &= lanes;
    lanes &= ~group;
    if (LaneMask outsiders = group & ~members) {
      report(FaultKind::InactiveLane, instruction,
             warp.getThread(getFirstLane(outsiders)),
             concat("the lane is not in its member mask ", toHex(members)));
    } else if (group == (members & warp.alive)) {
      instruction.run(warp, instruction, group);
      done |= group;
    }
  }
  return done;
}

bool Executor::checkBarrier() {
  const Instruction *first = nullptr;
  unsigned firstThread = 0;
  uint32_t firstNumber = 0;
  for (const WarpState &warp : warps) {
    for (const Path &path : warp.paths) {
      if (path.state != Path::AwaitingLanes)
        continue;
      const Instruction &instruction = kernel.code[path.pc];
      unsigned lane = getFirstLane(path.lanes);
      auto members =
          static_cast<LaneMask>(warp.registers[instruction.members][lane]);
      report(FaultKind::InactiveLane, instruction, warp.getThread(lane),
             concat("not every lane of the member mask ", toHex(members),
                    " arrives with that mask; lanes ", toHex(path.lanes),
                    " are here"));
    }
    for (const Path &path : warp.paths) {
      const Instruction &instruction = kernel.code[path.pc];
      unsigned lane = getFirstLane(path.lanes);
      auto number =
          static_cast<uint32_t>(warp.registers[instruction.sources[0]][lane]);
      if (!first) {
        first = &instruction;
        firstThread = warp.getThread(lane);
        firstNumber = number;
      }
      bool mayDiffer = first->flow == Flow::Barrier &&
                       instruction.flow == Flow::Barrier &&
                       first->mode.variant == instruction.mode.variant;
      if (number != firstNumber || (first != &instruction && !mayDiffer))
        report(FaultKind::DivergentBarrier, instruction, warp.getThread(lane),
               concat("divergent barrier: ",
                      launch.describeThread(launch.block, firstThread),
                      " waits at another, on line ", first->line));
    }
  }
  if (first && first->flow == Flow::AlignedBarrier)
    for (const WarpState &warp : warps)
      if (LaneMask exited = warp.present & ~warp.alive)
        report(FaultKind::DivergentBarrier, *first, firstThread,
               concat("divergent barrier: ",
                      launch.describeThread(
                          launch.block, warp.getThread(getFirstLane(exited))),
                      " exited without reaching it"));
  return !launch.fault;
}

void Executor::releaseBarrier() {
  ordering.synchroniseBlock();
  unsigned arrived = 0, ayes = 0;
  for (const WarpState &warp : warps) {
    for (const Path &path : warp.paths) {
      arrived += std::popcount(path.lanes);
      ayes += std::popcount(path.lanes &
                            warp.test(kernel.code[path.pc].conditions[0]));
    }
  }
  for (WarpState &warp : warps) {
    for (Path &path : warp.paths) {
      const Instruction &instruction = kernel.code[path.pc++];
      path.state = Path::Ready;
      auto reduction = static_cast<BarrierReduction>(instruction.mode.variant);
      if (reduction == BarrierReduction::Count) {
        forEachLane(path.lanes, [&](unsigned lane) {
          warp.registers[instruction.results[0]][lane] = ayes;
        });
      } else if (reduction != BarrierReduction::None) {
        bool holds =
            reduction == BarrierReduction::All ? ayes == arrived : ayes;
        warp.setPredicate(instruction.predicateResults[0], path.lanes,
                          holds ? kAllLanes : 0);
      }
    }
  }
}

} // namespace tile::ptxsim
