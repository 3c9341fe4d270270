//===- SyncOps.cpp - Shuffles, votes and barriers -------------------------===//
//
// The executor runs a `Flow::WarpSync` handler once for each group of lanes
// that name the same members, when all of them that are alive have arrived.
//
//===----------------------------------------------------------------------===//

#include "ptxsim/Arithmetic.h"
#include "ptxsim/Decoder.h"
#include "ptxsim/Executor.h"
#include "ptxsim/Text.h"

namespace tile::ptxsim {

namespace {
enum Shuffle : uint8_t { Up, Down, Butterfly, Index };
enum Vote : uint8_t { All, Any, Uniform, Ballot };
} // namespace

static void runShuffle(Warp &warp, const Instruction &instruction,
                       LaneMask lanes) {
  // A copy, as the result may be the same register.
  const Lanes values = warp.registers[instruction.sources[0]];
  const Lanes &operands = warp.registers[instruction.sources[1]];
  const Lanes &controls = warp.registers[instruction.sources[2]];
  Lanes &result = warp.registers[instruction.results[0]];
  const uint8_t shuffle = instruction.mode.variant;
  LaneMask inRange = 0;
  for (LaneMask rest = lanes; rest; rest &= rest - 1) {
    int lane = getFirstLane(rest);
    int operand = operands[lane] & 31;
    int segment = controls[lane] >> 8 & 31;
    int first = lane & segment;
    int bound = first | (controls[lane] & 31 & ~segment);
    int source = shuffle == Up          ? lane - operand
                 : shuffle == Down      ? lane + operand
                 : shuffle == Butterfly ? lane ^ operand
                                        : first | (operand & ~segment);
    if (shuffle == Up ? source >= bound : source <= bound)
      inRange |= getLaneBit(lane);
    else
      source = lane;
    if (!hasLane(lanes, source))
      return warp.executor->report(
          FaultKind::InactiveLane, instruction, warp.getThread(lane),
          concat("shuffle reads lane ", source, ", which is inactive"));
    result[lane] = values[source];
  }
  warp.setPredicate(instruction.predicateResults[0], lanes, inRange);
}

static void decodeShuffle(Decoder &d) {
  d.expectOneOf("sync");
  d.mode.variant = d.expectOneOf("up down bfly idx");
  Type type = d.expectType("b32");
  const Operand &results = d.takeOperand(
      d.peekOperand().form == Operand::Pair ? Operand::Pair : Operand::Scalar);
  d.instruction.results[0] = d.toResult(results.values[0], type);
  d.instruction.predicateResults[0] = d.toPredicateResult(results.values[1]);
  for (unsigned i = 0; i < 3; ++i)
    d.source(type);
  d.members();
  d.instruction.run = runShuffle;
}

static void broadcast(Warp &warp, const Instruction &instruction,
                      LaneMask lanes, uint64_t value) {
  Lanes &result = warp.registers[instruction.results[0]];
  forEachLane(lanes, [&](unsigned lane) { result[lane] = value; });
}

static void runVote(Warp &warp, const Instruction &instruction,
                    LaneMask lanes) {
  LaneMask ayes = warp.test(instruction.conditions[0]) & lanes;
  uint8_t vote = instruction.mode.variant;
  if (vote == Ballot)
    return broadcast(warp, instruction, lanes, ayes);
  bool holds =
      vote == Any ? ayes != 0 : ayes == lanes || (vote == Uniform && !ayes);
  warp.setPredicate(instruction.predicateResults[0], lanes, holds ? lanes : 0);
}

static void decodeVote(Decoder &d) {
  d.expectOneOf("sync");
  d.mode.variant = d.expectOneOf("all any uni ballot");
  if (d.mode.variant == Ballot) {
    d.result(d.expectType("b32"));
  } else {
    d.expectType("pred");
    d.predicateResult();
  }
  d.condition();
  d.members();
  d.instruction.run = runVote;
}

template <auto op>
static void runReduce(Warp &warp, const Instruction &instruction,
                      LaneMask lanes) {
  const Lanes &values = warp.registers[instruction.sources[0]];
  uint64_t total = values[getFirstLane(lanes)];
  forEachLane(lanes & (lanes - 1), [&](unsigned lane) {
    total = op(instruction.mode, total, values[lane]);
  });
  broadcast(warp, instruction, lanes, total);
}

static void decodeReduce(Decoder &d) {
  static constexpr std::array kHandlers = {
      runReduce<addIntegers>, runReduce<minInteger>, runReduce<maxInteger>,
      runReduce<andBits>,     runReduce<orBits>,     runReduce<xorBits>};
  d.requireTarget(80);
  d.expectOneOf("sync");
  unsigned operation = d.expectOneOf("add min max and or xor");
  d.mode.type = d.expectType(operation < 3 ? "u32 s32" : "b32");
  d.uniformOperands(1);
  d.members();
  d.instruction.run = kHandlers[operation];
}

static void runActiveMask(Warp &warp, const Instruction &instruction,
                          LaneMask lanes) {
  broadcast(warp, instruction, lanes, lanes);
}

static void decodeActiveMask(Decoder &d) {
  d.result(d.expectType("b32"));
  d.instruction.run = runActiveMask;
}

static void runWarpBarrier(Warp &warp, const Instruction &, LaneMask lanes) {
  warp.executor->getOrdering().synchroniseWarp(warp.index, lanes);
}

static void decodeBarrier(Decoder &d) {
  bool isAligned = d.getOpcode() == "bar";
  if (isAligned && d.accept("warp")) {
    d.expectOneOf("sync");
    d.members();
    d.instruction.run = runWarpBarrier;
    return;
  }
  if (!isAligned && d.accept("cluster")) {
    d.requireTarget(90);
    bool waits = d.expectOneOf("arrive wait");
    d.instruction.flow = waits ? Flow::ClusterWait : Flow::ClusterArrive;
    d.instruction.access.releases = !waits && !d.accept("relaxed");
    if (waits || d.instruction.access.releases)
      d.accept(waits ? "acquire" : "release");
    return;
  }
  d.accept("cta");
  isAligned = isAligned || d.accept("aligned");
  d.instruction.flow = isAligned ? Flow::AlignedBarrier : Flow::Barrier;

  bool reduces = d.expectOneOf("sync red");
  if (reduces) {
    d.mode.variant = 1 + d.expectOneOf("popc and or");
    if (BarrierReduction(d.mode.variant) == BarrierReduction::Count) {
      d.result(d.expectType("u32"));
    } else {
      d.expectType("pred");
      d.predicateResult();
    }
  }
  d.source(kB32);
  if (d.hasOperand() && d.peekOperand().values[0].kind != Value::Predicate)
    d.fail("barriers for part of a block are not supported");
  if (reduces)
    d.condition();
}

static void runTrap(Warp &warp, const Instruction &instruction,
                    LaneMask lanes) {
  warp.executor->report(FaultKind::Trap, instruction,
                        warp.getThread(getFirstLane(lanes)), "trap");
}

static void decodeTrap(Decoder &d) { d.instruction.run = runTrap; }

/// The ISA lets a sleep take no time.
static void decodeSleep(Decoder &d) {
  d.source(d.expectType("u32"));
  d.instruction.run = [](Warp &, const Instruction &, LaneMask) {};
}

std::span<const Opcode> getSyncOpcodes() {
  static constexpr Opcode kOpcodes[] = {
      {"shfl", decodeShuffle}, {"vote", decodeVote},
      {"redux", decodeReduce}, {"activemask", decodeActiveMask},
      {"bar", decodeBarrier},  {"barrier", decodeBarrier},
      {"trap", decodeTrap},    {"nanosleep", decodeSleep},
  };
  return kOpcodes;
}

} // namespace tile::ptxsim
