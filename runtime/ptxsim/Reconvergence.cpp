//===- Reconvergence.cpp - The order in which divergent paths run ---------===//
//
// Ranks are a topological order of the control flow without its back edges,
// in which a loop's body comes before its exits. Running the lowest rank first
// makes lanes that reach a join, or leave a loop, wait there for the others.
//
//===----------------------------------------------------------------------===//

#include "ptxsim/Module.h"

#include <queue>

namespace tile::ptxsim {

using Edges = std::vector<std::vector<uint32_t>>;

namespace {
/// The reachable control flow between instructions.
struct ControlFlow {
  Edges successors;
  Edges predecessors;
  /// For each loop header, the sources of its back edges, which the other two
  /// graphs leave out.
  Edges latches;
};
} // namespace

/// Successor number `n` of an instruction, if it has so many.
static std::optional<uint32_t> getSuccessor(const Kernel &kernel, uint32_t pc,
                                            uint32_t n) {
  const Instruction &instruction = kernel.code[pc];
  if (n < instruction.numTargets)
    return kernel.targets[instruction.firstTarget + n];
  bool fallsThrough =
      instruction.guard.predicate != kTruePredicate || instruction.guard.flip ||
      (instruction.flow != Flow::Branch && instruction.flow != Flow::Exit);
  if (n == instruction.numTargets && fallsThrough)
    return pc + 1;
  return std::nullopt;
}

static ControlFlow analyse(const Kernel &kernel) {
  size_t size = kernel.code.size();
  ControlFlow flow = {Edges(size), Edges(size), Edges(size)};
  enum class State : uint8_t { New, OnStack, Done };
  std::vector<State> states(size, State::New);
  std::vector<std::pair<uint32_t, uint32_t>> stack = {{0, 0}};
  states[0] = State::OnStack;
  while (!stack.empty()) {
    uint32_t pc = stack.back().first;
    std::optional<uint32_t> next =
        getSuccessor(kernel, pc, stack.back().second++);
    if (!next) {
      states[pc] = State::Done;
      stack.pop_back();
    } else if (states[*next] == State::OnStack) {
      flow.latches[*next].push_back(pc);
    } else {
      flow.successors[pc].push_back(*next);
      flow.predecessors[*next].push_back(pc);
      if (states[*next] == State::New) {
        states[*next] = State::OnStack;
        stack.emplace_back(*next, 0);
      }
    }
  }
  return flow;
}

static std::vector<uint32_t> getLoopDepths(const ControlFlow &flow) {
  size_t size = flow.latches.size();
  std::vector<uint32_t> depths(size);
  std::vector<size_t> lastHeader(size, size);
  for (size_t header = 0; header < size; ++header) {
    std::vector<uint32_t> pending = flow.latches[header];
    while (!pending.empty()) {
      uint32_t pc = pending.back();
      pending.pop_back();
      if (lastHeader[pc] == header)
        continue;
      lastHeader[pc] = header;
      ++depths[pc];
      if (pc != header)
        for (uint32_t predecessor : flow.predecessors[pc])
          pending.push_back(predecessor);
    }
  }
  return depths;
}

void rankInstructions(Kernel &kernel) {
  ControlFlow flow = analyse(kernel);
  std::vector<uint32_t> depths = getLoopDepths(flow);
  auto isLater = [&](uint32_t a, uint32_t b) {
    return depths[a] != depths[b] ? depths[a] < depths[b] : a > b;
  };
  std::priority_queue<uint32_t, std::vector<uint32_t>, decltype(isLater)> ready(
      isLater);
  std::vector<size_t> arrivals(kernel.code.size());
  ready.push(0);
  for (uint32_t rank = 0; !ready.empty(); ++rank) {
    uint32_t pc = ready.top();
    ready.pop();
    kernel.code[pc].rank = rank;
    for (uint32_t next : flow.successors[pc])
      if (++arrivals[next] == flow.predecessors[next].size())
        ready.push(next);
  }
}

} // namespace tile::ptxsim
