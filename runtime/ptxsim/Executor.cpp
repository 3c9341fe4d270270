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

/// Of a kernel whose blocks may wait for each other.
static constexpr uint32_t kInterleavedBlocks = 6;

/// Whether it reads what another block may be writing.
static bool polls(const Instruction &instruction) {
  const Access &access = instruction.access;
  return access.reads && !access.writes && access.scope == Scope::Device &&
         access.space != Space::Shared;
}

static uint32_t countBlocks(const Launch &launch) {
  auto [x, y, z] = launch.shape.grid;
  return x * y * z;
}

static uint32_t countResidents(const Launch &launch) {
  const Kernel &kernel = launch.kernel;
  if (kernel.clusterSize > 1 || std::ranges::none_of(kernel.code, polls) ||
      std::ranges::count(kernel.code, Flow::ClusterArrive, &Instruction::flow))
    return kernel.clusterSize;
  return std::min(kInterleavedBlocks, countBlocks(launch));
}

Executor::Executor(Launch &launch, std::vector<Lanes> &registerFile)
    : launch(launch), kernel(launch.kernel), registerFile(registerFile),
      residents(countResidents(launch)), ordering(residents.size()),
      memory(launch, ordering) {}

void Executor::run() {
  if (!memory.allocate(residents.size())) {
    launch.fault = {FaultKind::OutOfMemory,
                    "the host has no memory for a block's shared variables"};
    return;
  }
  createWarps();
  while (!launch.fault && refill())
    runRound();
}

void Executor::createWarps() {
  unsigned numThreads = launch.getNumThreads();
  unsigned perBlock = (numThreads + kWarpSize - 1) / kWarpSize;
  allWarps.resize(perBlock * residents.size());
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
  size_t count = allWarps.size() / residents.size();
  warps = std::span(allWarps).subspan(rank * count, count);
  launch.block = residents[rank].block;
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

bool Executor::refill() {
  uint32_t size = kernel.clusterSize, numClusters = countBlocks(launch) / size;
  size_t count = allWarps.size() / residents.size();
  bool isAnyAlive = false;
  for (unsigned first = 0; first < residents.size(); first += size) {
    bool isAlive = std::ranges::any_of(
        std::span(allWarps).subspan(first * count, size * count),
        &WarpState::alive);
    isAnyAlive |= isAlive || numStarted < numClusters;
    if (isAlive || numStarted == numClusters)
      continue;
    uint32_t cluster = permute(numStarted++, numClusters, launch.options.seed);
    for (unsigned rank = 0; rank < size; ++rank) {
      residents[first + rank] = {cluster * size + rank};
      switchTo(first + rank);
      beginBlock();
    }
    launch.counters.blocks += size;
    numQuietRounds = 0;
  }
  return isAnyAlive;
}

void Executor::stop(unsigned rank, FaultKind kind, const std::string &message) {
  for (const WarpState &warp : std::span(allWarps).subspan(rank * warps.size()))
    if (warp.alive) {
      switchTo((&warp - allWarps.data()) / warps.size());
      const Path &path = warp.paths.front();
      return report(kind, kernel.code[path.pc],
                    warp.getThread(getFirstLane(path.lanes)), message);
    }
}

void Executor::runRound() {
  bool progressed = false;
  uint64_t seed = launch.options.seed * (2 * numRounds++ + 1);
  uint64_t limit = launch.options.maxInstructionsPerBlock;
  for (unsigned i = 0; i < residents.size() && !launch.fault; ++i) {
    unsigned rank = permute(i, residents.size(), seed);
    switchTo(rank);
    uint64_t start = launch.counters.issuedInstructions;
    progressed |= runBlock();
    residents[rank].instructions += launch.counters.issuedInstructions - start;
    if (residents[rank].instructions / kWarpSize > limit && !launch.fault)
      stop(rank, FaultKind::Timeout,
           concat("the block is still running after ", limit,
                  " warp instructions"));
  }
  if (launch.fault)
    return;
  if (!progressed && !completeClusterBarrier())
    stop(0, FaultKind::DivergentBarrier,
         "divergent barrier: a thread of the cluster can never arrive");
  else if (isDeadlocked())
    stop(0, FaultKind::Deadlock,
         "deadlock: it waits for what no running block will write");
}

/// A trip round a loop that changes no register and no memory is followed by
/// the same for ever. That is looked for more and more rarely.
bool Executor::isDeadlocked() {
  constexpr uint32_t patience = 64;
  if (++numQuietRounds < patience)
    return false;
  if (std::has_single_bit(numQuietRounds))
    snapshot = registerFile;
  return std::has_single_bit(numQuietRounds - 1) && snapshot == registerFile;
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
  numQuietRounds = 0;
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
      warp.hasPolled |= polls(instruction);
      if (instruction.access.writes)
        numQuietRounds = 0;
      ++path.pc;
      continue;
    case Flow::Branch:
      if (instruction.sources[0] != kZeroRegister) {
        branchIndirectly(warp, instruction, lanes);
        break;
      }
      path.pc = kernel.targets[instruction.firstTarget];
      // A warp that waits lets the others run before it looks again.
      if (kernel.code[path.pc].rank <= instruction.rank &&
          std::exchange(warp.hasPolled, false))
        turn = 0;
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
  numQuietRounds = 0;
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
