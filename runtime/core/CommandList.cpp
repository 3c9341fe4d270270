//===- CommandList.cpp - Launches, as a driver's commands -----------------===//

#include "CommandList.h"
#include "Queue.h"

#include <algorithm>

namespace tile::runtime::detail {

void CommandList::append(const LaunchState &launch,
                         std::span<const Driver::Range> scratch,
                         Driver::Memory *prints, const std::stop_token &stop) {
  auto findRange = [&](const PlannedBinding &binding) {
    Driver::Range range = {prints};
    if (binding.source == Binding::Source::Parameter)
      range.memory = &launch.buffers[binding.index]->getMemory();
    else if (binding.source == Binding::Source::Scratch)
      range = scratch[binding.index];
    else if (binding.source == Binding::Source::Constant)
      range.memory = launch.planned->loaded->constants[binding.index].get();
    return Driver::Range{range.memory, range.offset + binding.byteOffset,
                         binding.byteSize};
  };
  const Planned &planned = *launch.planned;
  uint64_t inputElements = planned.inputElements;
  Driver::History *history = planned.histories.data();
  for (const PlannedStep &step : planned.plan.steps) {
    for (const PlannedDispatch &dispatch : step.dispatches) {
      if (count == commands.size())
        commands.emplace_back();
      Driver::Command &command = commands[count++];
      command.function = planned.loaded->kernels[dispatch.kernel].get();
      command.grid = dispatch.grid;
      command.buffers.resize(dispatch.bindings.size());
      std::ranges::transform(dispatch.bindings, command.buffers.begin(),
                             findRange);
      command.scalars = dispatch.scalars;
      command.inputElements = std::exchange(inputElements, 0);
      command.onProgress = nullptr;
      command.stop = stop;
      command.history = history++;
    }
  }
}

} // namespace tile::runtime::detail
