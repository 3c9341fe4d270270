//===- Select.cpp - Schedules for each `tile.fused` -----------------------===//

#include "Plan/FunctionPlan.h"
#include "Select/Chooser.h"
#include "mlir/AsmParser/AsmParser.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_SELECTPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {
struct SelectPass : tile::impl::SelectPassBase<SelectPass> {
  using Base::Base;
  void runOnOperation() override;
  LogicalResult select(FusedOp op, const Problem &problem);

  /// What the option asks for, if anything.
  std::optional<Mapping> forced;
  ScheduleAttr given;
};
} // namespace

LogicalResult SelectPass::select(FusedOp op, const Problem &problem) {
  if (given) {
    op.setSchedulesAttr(ArrayAttr::get(&getContext(), given));
  } else if (forced || !op.getSchedules()) {
    // Mappings are ways to share out reductions.
    Choices choices{problem.stages[0].reductions.empty() ? std::nullopt
                                                         : forced};
    (problem.scan                        ? chooseScan
     : problem.segments                  ? chooseSegments
     : !problem.getTarget().hasThreads() ? chooseStrips
                                         : chooseThreads)(problem, choices);
    op.setSchedulesAttr(ArrayAttr::get(&getContext(), choices.list));
    return success();
  }
  for (auto [number, s] :
       llvm::enumerate(op.getSchedulesAttr().getAsRange<ScheduleAttr>()))
    if (llvm::Error error = Geometry::get(problem, s).takeError())
      return op.emitOpError("can't have schedule ")
             << number << ": " << llvm::toString(std::move(error));
  return success();
}

void SelectPass::runOnOperation() {
  StringRef text = schedule;
  forced = symbolizeMapping(text);
  given = text.starts_with('#') ? dyn_cast_if_present<ScheduleAttr>(
                                      parseAttribute(text, &getContext()))
                                : nullptr;
  if (!forced && !given && text != "auto") {
    emitError(getOperation().getLoc(),
              text.starts_with("#tile.schedule") ? "malformed" : "unknown")
        << " schedule '" << text
        << "'; expected auto, thread, subgroup, block, split or a "
           "#tile.schedule";
    return signalPassFailure();
  }
  auto selectAll = [&](func::FuncOp function, TargetAttr target) {
    return FunctionPlan(function, target)
        .forEachProblem([&](FusedOp op, const Problem &problem) {
          return select(op, problem);
        });
  };
  if (failed(forEachEntry(getOperation(), selectAll)))
    signalPassFailure();
}
