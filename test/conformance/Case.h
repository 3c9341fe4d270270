//===- Case.h - The table of cases ------------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_CASE_H
#define TILE_TEST_CONFORMANCE_CASE_H

#include "Data.h"
#include "tile/Dialect/TileAttrs.h"
#include "tile/Runtime/LaunchPlan.h"
#include "tile/Runtime/Support.h"

#include <map>

namespace tile::conformance {

using runtime::concat;

/// What a case needs that some device doesn't have yet.
enum class Need {
  Exact,
  DirectedRounding,
  FlushToZero,
  Subnormals,
  Softmax,
  VectorElements,
};

/// What the compiler and the runtime are told about the device.
enum class Description {
  Actual,
  NoSubgroups,
  NoDeviceOrdering,
  /// Without `f64`, `i64`, `storage8` and `storage16`. Vulkan only.
  OnlyWords,
  /// The 132 multiprocessors of an H100.
  Large,
  /// Compiled for every device of its back end.
  Portable,
  /// The same, run with no optional feature. Vulkan only.
  PortableBaseline,
  /// Compiled for the oldest architecture. CUDA only.
  Sm75,
};

struct Case {
  /// Unique. The part before the first slash is its group.
  std::string name;
  /// A module whose one entry is `@main`.
  std::string program;
  std::vector<Data> inputs;

  /// The outputs, worked out by hand. Without them the reference is asked.
  std::vector<Data> stated = {};
  /// For a result that depends on the order of rounding: a module whose `@main`
  /// takes the inputs, and returns the least and the greatest acceptable
  /// values as `f64`. The reference runs it.
  std::string limits = {};
  /// The inputs are invalid, and the message matches this regular expression.
  std::string error = {};

  std::set<Need> needs = {};
  Schedule schedule = Schedule::Auto;
  Description description = Description::Actual;
  runtime::Grid grid = {1, 1, 1};
  View resultView = {};
  /// Submitted without waiting in between. All must give the same bits.
  int launches = 1;
  /// Whether naming the device's limit on loop trips is a right answer too.
  bool probesLoopLimit = false;
  /// For a hand-written kernel that gives a thread more elements, with their
  /// addresses, than there are registers.
  bool maySpill = false;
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
void addCustomCases(Table &table);
void addDescriptionCases(Table &table);
void addFaultCases(Table &table);
void addKernelCases(Table &table);
void addNumericCases(Table &table);
void addProgramCases(Table &table);
void addShapeCases(Table &table);
void addStatedCases(Table &table);
void addTypeCases(Table &table);

Table getTable();

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_CASE_H
