//===- Problem.h - A reduction, and ways to tile it -------------*- C++ -*-===//
//
// Every schedule is one pattern with different numbers. A workgroup takes some
// outputs, and gives each a few threads, its *lanes*. The lanes read the
// output's elements in *units*, which are single elements or 16-byte vectors,
// and in *batches* of several loads each. `thread` has one lane, `subgroup` up
// to 32, `block` up to the workgroup, and `split` shares the batches among
// several workgroups, its *parts*.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_PROBLEM_H
#define TILE_LIB_CONVERSION_SCHEDULE_PROBLEM_H

#include "Conversion/Schedule/PlanBuilder.h"
#include "Conversion/Support/Combiner.h"

namespace tile {

/// One sweep over a problem's elements.
struct Stage {
  llvm::SmallVector<Reduction, 1> reductions;
  /// Which of the problem's inputs it reads, and which it stores elements to.
  llvm::SmallVector<unsigned> sources, destinations;
  /// Turns tiles of the sources into tiles of the reductions' operands, and
  /// then of the destinations.
  std::function<Vals(const Vals &)> produce;
  /// What else goes into its outputs. Their axes are the kept ones.
  llvm::SmallVector<Tensor, 0> lateInputs;
  /// Turns the reductions' results, and then tiles of the late inputs, into
  /// tiles of the outputs.
  std::function<Vals(const Vals &)> consume;
  /// Which of the problem's those are.
  llvm::SmallVector<unsigned> outputs;
};

/// What one step of a plan does. A later stage may read an earlier one's
/// outputs, but each *line* of reduced elements only reads its own.
struct Problem {
  mlir::LocationAttr location;
  Vals sizes;
  llvm::SmallVector<bool> isReduced;
  Val numOutputs, numReduced;
  llvm::SmallVector<Stage, 1> stages;
  /// All that is addressed by the element. The first repeats along no axis.
  llvm::SmallVector<Tensor, 1> inputs;
  /// Their axes are the kept ones.
  llvm::SmallVector<Tensor, 1> outputs;
  /// Those of the outputs that no other step reads.
  llvm::DenseSet<mlir::Value> ownBuffers;
  /// Whether the output is already right, but where it is NaN.
  bool isRedone = false;
  llvm::SetVector<mlir::Operation *> fusedOps;
  /// For `--explain`.
  std::string whyApart;

  void setReducedAxes(PlanBuilder &plan, llvm::ArrayRef<bool> axes);
  /// Gives its place, which it shares with one that is the same.
  unsigned addInput(Tensor tensor);
  /// Orders the inputs and the axes as the tilings expect, once it is complete.
  void followMemory(PlanBuilder &plan);

  /// Whether it only reduces, once, and reads all of each input.
  bool isPlain() const;
  bool isChain() const { return stages.size() > 1; }
  bool isBulky() const;
  /// About how many instructions its fused ops take for an element.
  int64_t estimateWork(TargetAttr target) const;
  /// Whether those take all the time, so that unrolling only multiplies code.
  bool isHeavy(TargetAttr target) const;
  bool anyReduction(llvm::function_ref<bool(const Reduction &)> holds) const;
  /// Whether neighbours along the innermost axis are different elements of it.
  bool hasRuns(const Tensor &input) const;
  /// The most inputs with such runs that a stage loads, and at least one.
  int64_t countStreams() const;
  /// The bytes of the widest element of the full inputs.
  int64_t getElementBytes() const;
  /// Whether all the inputs and outputs are.
  Val isDense() const;
};

/// The width of positions that may be beyond the target's indices.
unsigned countPositionBits(llvm::ArrayRef<Reduction> reductions,
                           TargetAttr target);

/// The buffers that a split of these, or its pieces, bind for themselves, at
/// most.
size_t countSplitBuffers(llvm::ArrayRef<Reduction> reductions,
                         TargetAttr target);

/// Whether any of a tile's floats is a NaN, as a scalar.
Val hasNaN(Val tile);

/// How threads are laid over the input. Those for rows come first.
enum class Mapping {
  /// Neighbouring threads take neighbouring units of one output.
  Rows,
  /// A thread takes a few short, odd rows, which together are whole vectors.
  PackedRows,
  /// Short rows are loaded together into workgroup memory, from which each
  /// thread takes single elements.
  StagedRows,
  /// Neighbouring threads take neighbouring outputs. The elements of a vector
  /// each belong to another.
  Columns,
  /// The same for rows that start anywhere. Vectors are loaded into workgroup
  /// memory, from which each thread takes single elements: its units.
  StagedColumns,
  /// A narrow matrix is read as one stream. A unit is `vector` rows, which are
  /// as many vectors as there are columns.
  NarrowColumns,
};

struct Tiling {
  Schedule schedule = Schedule::Thread;
  Mapping mapping = Mapping::Rows;
  /// Whether it needs dense operands, and so can merge their axes.
  bool isDense = true;
  /// The elements in a load. They lie along the innermost axis.
  int64_t vector = 1;
  /// Whether an output may start anywhere. Its head and tail, the *edges*, are
  /// then read by the element.
  bool peels = false;
  /// Whether each lane takes one stretch of a part's units, as suits a CPU, and
  /// not every so many of them.
  bool isChunked = false;
  /// The rows in a pack.
  int64_t packedRows = 1;
  /// What staged rows fill of workgroup memory.
  int64_t stagedVectors = 0;
  /// If its guard bounds the elements of an output, that bound.
  std::optional<int64_t> maxLength;

  int64_t workgroupSize = 1;
  /// Their product is at most the workgroup's size.
  int64_t lanes = 1, keptThreads = 1;
  /// The units that a lane loads in one batch, for one output.
  int64_t unroll = 1;
  /// The outputs, or in columns the units of outputs, that a thread serves.
  int64_t repeats = 1;
  unsigned indexBits = 32;

  /// The outputs, or their units, that a workgroup serves.
  int64_t getGroupSize() const { return keptThreads * repeats; }
  int64_t getOutputsPerUnit() const {
    return mapping == Mapping::Columns ? vector : 1;
  }
  bool isColumns() const { return mapping >= Mapping::Columns; }
  bool isStaged() const {
    return mapping == Mapping::StagedRows || mapping == Mapping::StagedColumns;
  }
};

/// Axes that one flat, row-major index runs over.
struct Axes {
  Vals sizes;
  /// One list per tensor.
  llvm::SmallVector<Vals, 1> strides;

  /// How far from each tensor's start the flat index is.
  Vals locate(Val index) const;
};

/// Where a problem's elements are.
struct Addressing {
  /// It starts with no axes.
  explicit Addressing(const Problem &problem);
  /// For dense operands, in which neighbouring axes of one role are as one. The
  /// innermost counts in `unit` elements, in the inputs that have runs.
  void addMergedAxes(PlanBuilder &plan, const Problem &problem,
                     int64_t unit = 1);
  /// For any operands. The written axes then match the kept ones.
  void addEachAxis(const Problem &problem);

  Axes kept, reduced, written;
  Vals inputOffsets, outputOffsets;
};

/// A problem's sizes under a tiling. Offsets and strides count vectors, but
/// where an output may start anywhere they count elements.
struct Geometry : Addressing {
  Geometry(PlanBuilder &plan, const Problem &problem, const Tiling &tiling);

  /// Whether the operands' addresses and extents suit the tiling.
  Val isAligned;

  /// The outputs, or in columns their units, lie in runs. A workgroup's group
  /// of them is within one run.
  Val runLength, groupSize, groupsPerRun, groups;
  /// The threads of an output, and the partial results of a workgroup.
  Val lanes, partialsPerGroup;
  /// The least and most units of an output, and the most elements outside them.
  Val minUnits, maxUnits, maxEdges;
  /// The batches of an output, and how many of them surely need no mask.
  Val batches, fullBatches;
  std::optional<int64_t> maxBatches;
};

/// The innermost run of axes that are all kept or all reduced, and along which
/// each input repeats throughout or not at all.
struct InnerRun {
  InnerRun(PlanBuilder &plan, const Problem &problem);

  bool isKept;
  Val length;
  /// Whether each input is one stream in which the outputs' elements start at
  /// even distances, or else has one element for each output.
  bool isRegular;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_PROBLEM_H
