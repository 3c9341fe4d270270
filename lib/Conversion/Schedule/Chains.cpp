//===- Chains.cpp - Reduce, broadcast and reduce, in one kernel -----------===//

#include "Conversion/Schedule/Chains.h"

using namespace mlir;
using namespace tile;

/// Each adds its code to every variant's kernel.
constexpr size_t kMaxStages = 6;

/// All that it reads, with the axes of its inputs. Null strides are unused.
static std::vector<Tensor> getReads(const Problem &problem) {
  std::vector<Tensor> reads;
  for (const Stage &stage : problem.stages) {
    for (unsigned source : stage.sources)
      reads.push_back(problem.inputs[source]);
    for (Tensor late : stage.lateInputs) {
      for (auto [axis, goes] : llvm::enumerate(problem.isReduced))
        if (goes)
          late.strides.insert(late.strides.begin() + axis, Val());
      reads.push_back(late);
    }
  }
  return reads;
}

/// Whether `read` gives each line that line's element of `output`.
static bool staysInLine(const Problem &chain, const Tensor &output,
                        const Tensor &read) {
  const Val *written = output.strides.begin();
  for (auto [goes, size, stride] :
       llvm::zip_equal(chain.isReduced, chain.sizes, read.strides)) {
    bool isRight = goes ? !stride || stride.is(0) : isSame(stride, *written++);
    if (!isRight && !size.is(1))
      return false;
  }
  return read.bases.empty() && isSame(read.offset, output.offset);
}

/// Whether one kernel, or each of a split's, binds few enough.
static bool fitsBuffers(const Problem &chain, const Problem &next,
                        TargetAttr target) {
  DenseSet<Value> buffers;
  for (const Problem *problem : {&chain, &next})
    for (std::vector<Tensor> reads = getReads(*problem);
         const Tensor &tensor :
         llvm::concat<const Tensor>(reads, problem->inputs, problem->outputs))
      if (tensor.buffer)
        buffers.insert(tensor.buffer);
  return buffers.size() <= target.getMaxBuffers();
}

/// Empty if there is none.
static StringRef findObstacle(const Problem &chain, const Problem &next,
                              const Shapes &shapes, TargetAttr target) {
  if (chain.isBulky() || next.isBulky())
    return "an exact sum is finished first";
  if (!shapes.areEqual(chain.sizes, next.sizes))
    return "its shape is another, or may be";
  bool needsResults = false;
  for (const Tensor &read : getReads(next)) {
    for (const Stage &stage : chain.stages)
      for (unsigned destination : stage.destinations)
        if (read.buffer == chain.inputs[destination].buffer)
          return "it reads a whole tensor that is stored there";
    if (!next.stages[0].reductions.empty() && next.isReduced != chain.isReduced)
      return "it reduces other axes";
    for (const Tensor &output : chain.outputs) {
      if (read.buffer != output.buffer)
        continue;
      if (!staysInLine(chain, output, read))
        return "it reads the results of other lines";
      needsResults = true;
    }
  }
  if (!needsResults || !fitsBuffers(chain, next, target))
    return "a kernel can't bind the buffers of both";
  return chain.stages.size() < kMaxStages ? "" : "the kernel would be too long";
}

static void append(Problem &chain, const Problem &next) {
  Stage &stage = chain.stages.emplace_back(next.stages[0]);
  for (unsigned &input :
       llvm::concat<unsigned>(stage.sources, stage.destinations))
    input = chain.addInput(next.inputs[input]);
  for (unsigned &output : stage.outputs)
    output += chain.outputs.size();
  chain.outputs.append(next.outputs);
  chain.fusedOps.insert_range(next.fusedOps);
}

std::vector<Problem> tile::formChains(std::vector<Problem> problems,
                                      const Shapes &shapes, TargetAttr target,
                                      bool fuses) {
  std::vector<Problem> chains;
  for (Problem &problem : problems) {
    if (!chains.empty())
      problem.whyApart =
          fuses ? findObstacle(chains.back(), problem, shapes, target)
                : "fusion is off";
    if (chains.empty() || !problem.whyApart.empty())
      chains.push_back(std::move(problem));
    else
      append(chains.back(), problem);
  }
  DenseSet<Value> readLater;
  for (Problem &chain : llvm::reverse(chains)) {
    for (const Tensor &output : chain.outputs)
      if (chain.stages.size() > 1 && output.buffer.getDefiningOp<ScratchOp>() &&
          !readLater.contains(output.buffer))
        chain.ownBuffers.insert(output.buffer);
    for (const Tensor &read : getReads(chain))
      readLater.insert(read.buffer);
    if (chain.isRedone)
      readLater.insert(chain.outputs[0].buffer);
  }
  return chains;
}
