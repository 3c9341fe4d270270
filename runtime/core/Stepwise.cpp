//===- Stepwise.cpp - Running dispatches one at a time --------------------===//

#include "Stepwise.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

namespace tile::runtime {
namespace {

/// Device memory that stands in for one of a command's ranges.
class Page {
public:
  Status standIn(Driver &driver, Driver::Range &range) {
    // The range is rounded up to whole words.
    std::span bytes = range.memory->paged->subspan(range.offset);
    bytes = bytes.first(std::min(range.size, std::ssize(bytes)));
    if (!memory || range.size > capacity) {
      *this = {};
      TILE_ASSIGN(memory, driver.allocate(std::max<int64_t>(range.size, 4)));
      capacity = range.size;
    }
    if (!bytes.empty() &&
        (bytes.data() != held.data() || bytes.size() > held.size())) {
      TILE_TRY(driver.write(*memory, 0, bytes));
      held = bytes;
    }
    range = {memory.get(), 0, range.size};
    return {};
  }

private:
  std::unique_ptr<Driver::Memory> memory;
  int64_t capacity = 0;
  std::span<const std::byte> held;
};

/// A dispatch takes about as long as its memory takes to read.
double weigh(const Driver::Command &command) {
  double bytes = 1;
  for (const Driver::Range &range : command.buffers)
    bytes += static_cast<double>(range.size);
  return bytes;
}

} // namespace

bool needsSteps(std::span<const Driver::Command> commands,
                const SubmitOptions &options) {
  return options.onProgress ||
         std::ranges::any_of(commands, [](const Driver::Command &command) {
           return std::ranges::any_of(command.buffers, [](Driver::Range range) {
             return range.memory->paged.has_value();
           });
         });
}

Result<std::unique_ptr<Driver::Fence>>
runStepwise(Driver &driver, std::span<Driver::Command> commands,
            const SubmitOptions &options) {
  double total = 0, done = 0;
  for (const Driver::Command &command : commands)
    total += weigh(command);
  auto all = std::make_unique<Driver::DoneFence>();
  std::vector<Page> pages;
  for (Driver::Command &command : commands) {
    pages.resize(std::max(pages.size(), command.buffers.size()));
    for (size_t i = 0; i < command.buffers.size(); ++i)
      if (command.buffers[i].memory->paged)
        TILE_TRY(pages[i].standIn(driver, command.buffers[i]));
    std::function<void(double)> report = [&](double share) {
      options.onProgress((done + share * weigh(command)) / total);
    };
    command.onProgress = options.onProgress ? &report : nullptr;
    TILE_ASSIGN(auto fence, driver.submit({&command, 1}, options.timed));
    TILE_ASSIGN(SubmissionReport step,
                fence ? fence->wait() : SubmissionReport());
    all->report.seconds += step.seconds;
    std::ranges::move(step.notes, std::back_inserter(all->report.notes));
    if (options.onProgress)
      report(1);
    done += weigh(command);
  }
  return all;
}

} // namespace tile::runtime
