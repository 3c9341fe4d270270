//===- Executable.cpp - From a loaded program to its launches -------------===//

#include "Arguments.h"
#include "Queue.h"
#include "tile/Runtime/Support.h"

namespace tile::runtime {

using detail::LoadedProgram;
using detail::Planned;

static Result<std::shared_ptr<LoadedProgram>> accept(Program program,
                                                     const DeviceInfo &device) {
  TILE_TRY(verify(program));
  if (program.target != device.target)
    return unsupported("the program was compiled for ", program.target,
                       ", but ", device.id, " runs ", device.target);
  TILE_TRY(checkInstructionSets(program, device));
  auto loaded = std::make_shared<LoadedProgram>();
  loaded->modules.resize(program.modules.size());
  loaded->kernels.resize(program.kernels.size());
  loaded->constants.resize(program.constants.size());
  loaded->program = std::move(program);
  return loaded;
}

Result<Executable> Device::load(Program program) const {
  return load(std::move(program), nullptr);
}

Result<Executable> Device::load(Program sketch, VariantCompiler compile) const {
  auto state = std::make_shared<detail::ExecutableState>();
  TILE_ASSIGN(state->loaded, accept(std::move(sketch), getInfo()));
  state->queue = queue;
  state->compile = std::move(compile);
  return Executable(std::move(state));
}

const Program &Executable::getProgram() const { return state->loaded->program; }

Result<std::vector<ArgumentInfo>>
Executable::describe(std::span<const Argument> arguments) const {
  std::vector<ArgumentInfo> infos;
  infos.reserve(arguments.size());
  for (const Argument &argument : arguments) {
    const auto *tensor = std::get_if<DeviceTensor>(&argument);
    if (!tensor) {
      infos.emplace_back(std::get<Scalar>(argument));
      continue;
    }
    detail::BufferState *buffer = tensor->buffer.state.get();
    if (buffer->queueId != state->queue->getId())
      return invalid("the buffer of argument ", infos.size(),
                     " belongs to another device");
    infos.emplace_back(View{tensor->layout, buffer->bytes, buffer,
                            buffer->getMemory().address, buffer->isReadOnly});
  }
  return infos;
}

Result<std::vector<Layout>>
Executable::inferResults(std::string_view name,
                         std::span<const Argument> inputs) const {
  TILE_ASSIGN(const Entry *entry, getProgram().findEntry(name));
  TILE_ASSIGN(std::vector<ArgumentInfo> infos, describe(inputs));
  auto known = state->plans.find(*entry, infos, std::nullopt);
  if (!known)
    return runtime::inferResults(getProgram(), *entry, state->queue->getInfo(),
                                 infos);
  TILE_TRY(checkArguments(*entry, getNumInputs(*entry), infos));
  std::vector<Layout> layouts;
  for (const ArgumentInfo &result :
       std::span(known->arguments).subspan(infos.size())) {
    const Layout &layout = std::get<View>(result).layout;
    layouts.push_back(Layout::dense(layout.type, layout.sizes));
  }
  return layouts;
}

/// The program that has the kernels for a launch.
static Result<std::shared_ptr<LoadedProgram>>
findKernels(detail::ExecutableState &state, const Entry &entry,
            std::span<const ArgumentInfo> arguments, Grid grid) {
  if (!state.compile)
    return state.loaded;
  const DeviceInfo &device = state.queue->getInfo();
  TILE_ASSIGN(std::vector<int64_t> only,
              findMissingVariants(state.loaded->program, entry, device,
                                  arguments, grid));
  if (only.empty())
    return state.loaded;
  std::unique_lock lock(state.mutex);
  if (auto known = state.compiled.find({&entry, only});
      known != state.compiled.end())
    return known->second;
  lock.unlock();
  TILE_ASSIGN(Program program, state.compile(entry.name, only));
  TILE_ASSIGN(auto loaded, accept(std::move(program), device));
  lock.lock();
  return state.compiled.try_emplace({&entry, only}, loaded).first->second;
}

static Result<std::shared_ptr<const Planned>>
getPlan(detail::ExecutableState &state, const Entry &entry,
        std::vector<ArgumentInfo> arguments, Grid grid) {
  if (auto known = state.plans.find(entry, arguments, grid)) {
    TILE_TRY(checkArguments(entry, entry.parameters.size(), arguments));
    return known;
  }
  TILE_ASSIGN(auto loaded, findKernels(state, entry, arguments, grid));
  TILE_ASSIGN(const Entry *own, loaded->program.findEntry(entry.name));
  TILE_ASSIGN(LaunchPlan plan,
              planLaunch(loaded->program, *own, state.queue->getInfo(),
                         arguments, grid));
  TILE_TRY(state.queue->loadKernels(*loaded, plan));
  auto planned = std::make_shared<Planned>(
      Planned{state.queue->getId(), &entry, grid, std::move(arguments),
              std::move(plan), std::move(loaded), own});
  planned->histories.resize(planned->plan.getNumDispatches());
  planned->ranges.resize(planned->arguments.size());
  for (size_t i = 0; i < planned->arguments.size(); ++i) {
    const auto *view = std::get_if<View>(&planned->arguments[i]);
    if (!view)
      continue;
    ++planned->numTensors;
    TILE_ASSIGN(planned->ranges[i], getByteRange(view->layout));
    if (entry.parameters[i].role == Parameter::Role::Input)
      planned->inputElements += view->layout.getNumElements();
  }
  state.plans.add(planned);
  return planned;
}

Result<PlannedLaunch> Executable::plan(std::string_view name,
                                       std::vector<ArgumentInfo> arguments,
                                       Grid grid) const {
  TILE_ASSIGN(const Entry *entry, getProgram().findEntry(name));
  TILE_ASSIGN(auto planned,
              getPlan(*state, *entry, std::move(arguments), grid));
  return PlannedLaunch(std::move(planned));
}

Result<std::shared_ptr<const LaunchPlan>>
Executable::prepare(std::string_view name, std::vector<ArgumentInfo> arguments,
                    Grid grid) const {
  TILE_ASSIGN(PlannedLaunch planned, plan(name, std::move(arguments), grid));
  return std::shared_ptr<const LaunchPlan>(planned.state, &planned.getPlan());
}

Result<Launch> Executable::record(std::string_view name,
                                  std::span<const Argument> arguments,
                                  Grid grid) const {
  TILE_ASSIGN(std::vector<ArgumentInfo> infos, describe(arguments));
  TILE_ASSIGN(PlannedLaunch planned, plan(name, std::move(infos), grid));
  std::vector<Buffer> buffers;
  buffers.reserve(arguments.size());
  for (const Argument &argument : arguments)
    if (const auto *tensor = std::get_if<DeviceTensor>(&argument))
      buffers.push_back(tensor->buffer);
  return planned.bind(buffers);
}

const LaunchPlan &PlannedLaunch::getPlan() const { return state->plan; }

const Program &PlannedLaunch::getProgram() const {
  return state->loaded->program;
}

Result<Launch> PlannedLaunch::bind(std::span<const Buffer> buffers) const {
  const Entry &entry = *state->loadedEntry;
  if (buffers.size() != state->numTensors)
    return invalid("'", entry.name, "' takes ",
                   countOf(static_cast<int64_t>(state->numTensors), "buffer"),
                   ", got ", buffers.size());
  size_t count = state->arguments.size();
  auto launch = std::make_shared<detail::LaunchState>();
  launch->planned = state;
  launch->buffers.resize(count);
  std::array<Place, 4> few;
  std::vector<Place> many(count > few.size() ? count : 0);
  std::span<Place> places =
      many.empty() ? std::span(few).first(count) : std::span(many);
  for (size_t i = 0, next = 0; i < count; ++i) {
    const auto *view = std::get_if<View>(&state->arguments[i]);
    if (!view)
      continue;
    const auto &buffer = launch->buffers[i] = buffers[next++].state;
    if (buffer->queueId != state->queueId)
      return invalid("the buffer of argument ", i,
                     " belongs to another device");
    if (buffer->bytes != view->bufferBytes)
      return invalid(nameArgument(entry, i), ": expected a buffer of ",
                     countOf(view->bufferBytes, "byte"), ", got ",
                     buffer->bytes);
    places[i] = {state->ranges[i], buffer.get(), buffer->getMemory().address,
                 buffer->isReadOnly};
  }
  TILE_TRY(checkPlaces(entry, places));
  return Launch(std::move(launch));
}

} // namespace tile::runtime
