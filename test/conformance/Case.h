//===- Case.h - The table of cases ------------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_CASE_H
#define TILE_TEST_CONFORMANCE_CASE_H

#include "Data.h"
#include "Keywords.h"
#include "tile/Runtime/Device.h"
#include "tile/Runtime/Support.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

namespace tile::conformance {

using runtime::concat;

/// What the compiler and the runtime are told about the device.
enum class Description {
  Actual,
  NoSubgroups,
  NoDeviceOrdering,
  /// Without `f64`, `i64`, `storage8` and `storage16`.
  OnlyWords,
  /// The 132 multiprocessors of an H100.
  Large,
  /// Compiled for every device of its back end.
  Portable,
  /// The same, run with no optional feature.
  PortableBaseline,
  /// Compiled for CUDA's oldest architecture.
  Sm75,
  /// A processor with no optional instruction set.
  Baseline,
  /// Scheduled for AVX-512's vectors, in the processor's own instructions.
  WideVectors,
};

struct Case {
  /// Unique. The part before the first slash is its group.
  std::string name;
  /// A module whose one entry is `@main`, or `@primal` if the case is of its
  /// adjoint.
  std::string program;
  std::vector<Data> inputs;

  /// The outputs, worked out by hand. Without them the reference is asked.
  /// What a kernel prints is one more output, the last, of the text's bytes.
  std::vector<Data> stated = {};
  /// For a result that depends on the order of rounding: a module whose `@main`
  /// takes the inputs, and returns the least and the greatest acceptable
  /// values as `f64`. The reference runs it.
  std::string limits = {};
  /// Another module with the same results, which the reference then runs.
  std::string equivalent = {};
  /// The inputs are invalid, and the message matches this regular expression.
  std::string error = {};
  /// The inputs are invalid, but only the reference can tell.
  bool isUnchecked = false;

  /// Whether a NaN must have the expected bits, as only an exact sum's must.
  bool fixesNaNs = false;
  Schedule schedule = Schedule::Auto;
  /// The parameters of a `#tile.schedule`, which then replaces that.
  std::string attribute = {};
  /// Whether saying that the attribute doesn't suit is a right answer too.
  bool mayRefuseAttribute = false;
  bool fuses = true;
  Description description = Description::Actual;
  /// The parameters of a `#tile.tuning`. Without any, the target's own holds.
  std::string tuning = {};
  /// The back ends on which it means anything, with spaces between, or all.
  std::string onlyOn = {};
  runtime::Grid grid = {1, 1, 1};
  View resultView = {};
  /// Submitted without waiting in between. All must give the same bits.
  int launches = 1;
  /// Whether naming the device's limit on loop trips is a right answer too.
  bool probesLoopLimit = false;
  /// For a kernel or a tuning that gives a thread more elements, with their
  /// addresses, than there are registers.
  bool maySpill = false;
  /// If set, each float may differ from what is expected by `relative` times
  /// its magnitude, and by `absolute`.
  struct Tolerance {
    double relative, absolute = 0;
  };
  std::optional<Tolerance> tolerance = {};

  bool appliesTo(std::string_view backend) const;
  /// As the compiler takes it.
  std::string getSchedule() const;
  /// Cases with equal keys share one compilation.
  std::string getBuildKey() const;
  /// The module whose outputs the case is judged by, or null if it has no need
  /// of the reference.
  const std::string *getReferenceProgram() const;
};

using Table = std::vector<Case>;

constexpr ElementType kIntegerTypes[] = {ElementType::I1, ElementType::I8,
                                         ElementType::I16, ElementType::I32,
                                         ElementType::I64};
constexpr ElementType kFloatTypes[] = {ElementType::F16, ElementType::BF16,
                                       ElementType::F32, ElementType::F64};
constexpr Schedule kForcedSchedules[] = {Schedule::Thread, Schedule::Subgroup,
                                         Schedule::Block, Schedule::Split};

/// Replaces every `$name` in a program.
std::string substitute(std::string text,
                       const std::map<std::string, std::string> &values);

/// One for each file in cases/.
void addAtomicCases(Table &table);
void addCustomCases(Table &table);
void addDescriptionCases(Table &table);
void addExactCases(Table &table);
void addFaultCases(Table &table);
void addFusionCases(Table &table);
void addGradientCases(Table &table);
void addIndexCases(Table &table);
void addJoinCases(Table &table);
void addKernelCases(Table &table);
void addLinalgCases(Table &table);
void addMaskCases(Table &table);
void addChainCases(Table &table);
void addNumericCases(Table &table);
void addOddShapeCases(Table &table);
void addPieceCases(Table &table);
void addPrintCases(Table &table);
void addProgramCases(Table &table);
void addRandomCases(Table &table);
void addReaderCases(Table &table);
void addScanCases(Table &table);
void addSegmentCases(Table &table);
void addShapeCases(Table &table);
void addStatedCases(Table &table);
void addStatisticCases(Table &table);
void addStripCases(Table &table);
void addTuningCases(Table &table);
void addTypeCases(Table &table);
void addViewCases(Table &table);
void addVectorCases(Table &table);

Table getTable();
/// More of the `random` group than the table has.
Table makeRandomKernels(uint64_t firstSeed, uint64_t count);
/// The same for `graphs`, each with fusion on and off.
Table makeRandomGraphs(uint64_t firstSeed, uint64_t count);
/// The same for `imports`, which are graphs in linalg.
Table makeRandomImports(uint64_t firstSeed, uint64_t count);
/// The same for `ops`.
Table makeRandomOps(uint64_t firstSeed, uint64_t count);
/// The same for `walks`, which are scans and segments.
Table makeRandomWalks(uint64_t firstSeed, uint64_t count);
/// The same for `edited`, each for a GPU and for a CPU.
Table makeRandomSchedules(uint64_t firstSeed, uint64_t count);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_CASE_H
