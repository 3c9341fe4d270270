//===- Count.cpp - What a case costs, by the simulator's counters ---------===//

#include "Count.h"
#include "Measure.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Runtime/Support.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile::runtime;

namespace tile::bench {

/// What the scheduler chose, without the sizes that scaling changes.
static Result<std::string> describeChoice(const Case &benchmark,
                                          const Program &program,
                                          const DeviceInfo &device) {
  TILE_ASSIGN(LaunchPlan plan, planCase(benchmark, program, device));
  std::string text;
  for (PlannedStep &step : plan.steps) {
    std::erase_if(step.reason, llvm::isDigit);
    text += concat(step.schedule, " (", step.reason, ')');
    for (const PlannedDispatch &dispatch : step.dispatches) {
      const Kernel &kernel = program.kernels[dispatch.kernel];
      text += concat(", ", kernel.workgroupSize, " threads and ",
                     kernel.workgroupMemoryBytes, " bytes");
    }
  }
  return text;
}

static Result<std::string> countCase(const Device &device, const Case &full,
                                     const Case &scaled, Schedule schedule,
                                     llvm::StringRef tuning) {
  DeviceInfo large = describeH100();
  TILE_ASSIGN(Program original, compileCase(full, large, schedule, tuning));
  TILE_ASSIGN(Program program,
              compileCase(scaled, device.getInfo(), schedule, tuning));
  TILE_ASSIGN(std::string expected, describeChoice(full, original, large));
  TILE_ASSIGN(std::string actual,
              describeChoice(scaled, program, device.getInfo()));
  if (actual != expected)
    return unsupported("scaling changes the schedule from ", expected, " to ",
                       actual);

  TILE_ASSIGN(Workload workload, Workload::create(scaled));
  std::string entry = program.entries[0].name;
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));
  std::vector<HostTensor> inputs;
  inputs.push_back(std::move(workload.input));
  // A kernel takes its result's buffer as an argument.
  if (scaled.tileRows != 0) {
    TILE_ASSIGN(inputs.emplace_back(),
                HostTensor::allocate(scaled.getResult()));
  }
  TILE_ASSIGN(std::vector<HostTensor> results,
              run(device, executable, entry, inputs, scaled.getGrid()));
  std::vector<std::byte> bytes;
  for (const HostTensor &result : results)
    llvm::append_range(bytes, result.bytes);
  TILE_TRY(workload.check(bytes));
  ptxsim::Counters total;
  for (const ptxsim::Counters &launch : ptxsim::takeLaunchCounters())
    total += launch;

  // Partial results count as moved, but not as needed.
  auto perByte = [&](uint64_t sectors) {
    return static_cast<double>(sectors * ptxsim::kSectorBytes) /
           static_cast<double>(scaled.getBytes());
  };
  return llvm::formatv(
      "{0,-8} {1,10:f2} {2,8:f2} {3,12:f2} {4,9}",
      llvm::StringRef(actual).split(' ').first,
      perByte(total.loads.requestSectors + total.stores.requestSectors),
      perByte(total.loads.blockSectors + total.stores.blockSectors),
      static_cast<double>(total.issuedInstructions) /
          static_cast<double>(scaled.getInput().getNumElements()),
      total.bankConflicts);
}

Status countCases(llvm::raw_ostream &out, std::string_view selection,
                  Schedule schedule, llvm::StringRef tuning) {
  TILE_ASSIGN(std::vector<Case> cases, selectCases(Size::Gpu, selection));
  TILE_ASSIGN(std::vector<Case> scaled, selectCases(Size::Scaled, selection));
  TILE_ASSIGN(
      Device device,
      Device::open("cuda-sim", {.multiprocessors =
                                    describeH100().multiprocessors / kScale}));
  constexpr const char *row = "{0,4}  {1,-37} {2}\n";
  out << llvm::formatv(row, "case", "reduction",
                       "schedule by request by block instructions conflicts");
  for (auto [full, small] : llvm::zip_equal(cases, scaled)) {
    TILE_ASSIGN(std::string figures,
                withContext(concat("case ", full.number),
                            countCase(device, full, small, schedule, tuning)));
    std::string name = small.describe();
    if (small.reduction.exact)
      name += concat(' ', small.label);
    out << llvm::formatv(row, full.number, name, figures);
  }
  return {};
}

} // namespace tile::bench
