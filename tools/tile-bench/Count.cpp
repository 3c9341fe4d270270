//===- Count.cpp - What a case costs, by the simulator's counters ---------===//

#include "Count.h"
#include "Workload.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Runtime/Device.h"
#include "tile/Runtime/Support.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile::runtime;

namespace tile::bench {

/// What the scheduler chose, without the sizes that scaling changes.
static std::string describeChoice(const Planned &planned) {
  const auto &[program, plan] = planned;
  std::string text;
  for (PlannedStep step : plan.steps) {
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

static int64_t countBytes(const Layout &layout) {
  return layout.getNumElements() * getByteWidth(layout.type);
}

static Result<std::string> countCase(const Device &device, const Case &full,
                                     const Case &scaled,
                                     const CompileRequest &request) {
  TILE_ASSIGN(Planned original, planCase(full, describeH100(), request));
  TILE_ASSIGN(Planned planned, planCase(scaled, device.getInfo(), request));
  std::string expected = describeChoice(original);
  std::string actual = describeChoice(planned);
  if (actual != expected)
    return unsupported("scaling changes the schedule from ", expected, " to ",
                       actual);

  TILE_ASSIGN(HostTensor input, makeInput(scaled));
  TILE_ASSIGN(Executable executable, device.load(std::move(planned.program)));
  TILE_ASSIGN(std::vector<HostTensor> results,
              run(device, executable, scaled.reduction.kind, {&input, 1}));
  TILE_TRY(checkResult(scaled, results[0]));
  ptxsim::Counters total;
  for (const ptxsim::Counters &launch : ptxsim::takeLaunchCounters())
    total += launch;

  // Partial results count as moved, but not as needed.
  auto perByte = [&](uint64_t sectors) {
    return static_cast<double>(sectors * ptxsim::kSectorBytes) /
           static_cast<double>(countBytes(scaled.getInput()) +
                               countBytes(scaled.getResult()));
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

Status countCases(llvm::raw_ostream &out, std::span<const int64_t> numbers,
                  const CompileRequest &request) {
  TILE_ASSIGN(std::vector<Case> cases, readCases("gpu", numbers));
  TILE_ASSIGN(std::vector<Case> scaled, readCases("scaled", numbers));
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
                            countCase(device, full, small, request)));
    out << llvm::formatv(row, full.number, small.describe(), figures);
  }
  return {};
}

} // namespace tile::bench
