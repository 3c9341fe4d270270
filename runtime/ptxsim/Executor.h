//===- Executor.h - Runs blocks, warps and divergent paths ------*- C++ -*-===//
//
// A few blocks are resident: those of a cluster, or several if they may wait
// for each other, or else one. They and their warps take turns, and a warp runs
// one instruction at a time for all the lanes of a path.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PTXSIM_EXECUTOR_H
#define TILE_PTXSIM_EXECUTOR_H

#include "ptxsim/MemorySystem.h"
#include "ptxsim/Warp.h"

namespace tile::ptxsim {

class Executor {
public:
  /// `registerFile` is scratch, which saves mapping fresh pages each launch.
  Executor(Launch &launch, std::vector<Lanes> &registerFile);

  /// Leaves the counters, and any fault, in the launch.
  void run();

  MemorySystem &getMemory() { return memory; }
  Ordering &getOrdering() { return ordering; }
  void report(FaultKind kind, const Instruction &instruction, unsigned thread,
              const std::string &message) {
    launch.report(kind, instruction, thread, message);
  }

private:
  /// Lanes of a warp that are at the same instruction.
  struct Path {
    enum State : uint8_t { Ready, AwaitingLanes, AtBarrier, AwaitingCluster };
    uint32_t pc;
    LaneMask lanes;
    State state = Ready;
  };

  struct WarpState : Warp {
    /// The lanes that the block has.
    LaneMask present = 0;
    LaneMask alive = 0;
    /// Those that have arrived at the cluster's barrier and not yet waited:
    /// while it is open, and once it has completed.
    LaneMask arrived = 0, cleared = 0;
    std::vector<Path> paths;
    /// Whether it has polled since it last went back to a loop's start.
    bool hasPolled = false;

    /// Adds a path, or joins it to one at the same place.
    void enqueue(Path path);
  };

  void createWarps();
  uint64_t evaluate(const Preset &preset, unsigned thread) const;
  void switchTo(unsigned rank);
  void beginBlock();
  /// Starts blocks where others have ended. Returns false if none is left.
  bool refill();
  /// Gives each resident block a turn.
  void runRound();
  bool isDeadlocked();
  /// Reports a fault of the first thread from that block on that is alive.
  void stop(unsigned rank, FaultKind kind, const std::string &message);
  /// Gives each warp a turn. Returns false if the block is stuck or done.
  bool runBlock();
  bool completeClusterBarrier();
  /// Returns false if no path of the warp was ready.
  bool runWarp(WarpState &warp);
  /// Runs until the path stops or splits, reaches `rankLimit`, where another
  /// path is due, or has used up `turn` instructions.
  void runPath(WarpState &warp, Path path, uint32_t rankLimit, int64_t &turn);
  void branchIndirectly(WarpState &warp, const Instruction &instruction,
                        LaneMask lanes);
  /// Runs the groups that are complete, and returns their lanes.
  LaneMask runWarpSync(WarpState &warp, const Instruction &instruction,
                       LaneMask lanes);
  /// Takes a block in which nothing is ready, and some thread waits for others
  /// of the block.
  bool checkBarrier();
  void releaseBarrier();

  Launch &launch;
  const Kernel &kernel;
  std::vector<Lanes> &registerFile;
  std::vector<LaneMask> predicateFile;
  struct Resident {
    uint32_t block = 0;
    uint64_t instructions = 0;
  };
  std::vector<Resident> residents;
  uint32_t numStarted = 0, numRounds = 0;
  /// The rounds since memory or the residents changed, and the registers after
  /// one of those.
  uint32_t numQuietRounds = 0;
  std::vector<Lanes> snapshot;
  /// Those of all the residents, and of the one that is running.
  std::vector<WarpState> allWarps;
  std::span<WarpState> warps;
  /// The presets that change from block to block.
  std::vector<std::pair<Register, uint32_t>> blockIds;
  Ordering ordering;
  MemorySystem memory;
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_EXECUTOR_H
