//===- Stepwise.h - Running dispatches one at a time ------------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_STEPWISE_H
#define TILE_RUNTIME_LIB_STEPWISE_H

#include "Driver.h"

namespace tile::runtime {

/// Whether they bind paged memory, or their progress is asked for.
bool needsSteps(std::span<const Driver::Command> commands,
                const SubmitOptions &options);

/// Copies what each command binds of paged memory to the device, runs it and
/// waits. Nothing may be in flight. The fence that it gives is done.
Result<std::unique_ptr<Driver::Fence>>
runStepwise(Driver &driver, std::span<Driver::Command> commands,
            const SubmitOptions &options);

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_STEPWISE_H
