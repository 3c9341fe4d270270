//===- Simulator.h - A GPU that interprets PTX and checks it ----*- C++ -*-===//

#ifndef TILE_PTXSIM_SIMULATOR_H
#define TILE_PTXSIM_SIMULATOR_H

#include "ptxsim/Counters.h"
#include "ptxsim/Options.h"

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace tile::ptxsim {

/// These belong to the simulator, and last until their module is unloaded.
struct LoadedModule;
struct LoadedKernel;

/// Every call completes before it returns, and a fault leaves the simulator
/// usable. It is not thread-safe. docs/simulator.md says what it checks.
class Simulator {
public:
  explicit Simulator(const Options &options = {});
  ~Simulator();

  /// The memory starts uninitialised.
  Expected<uint64_t> allocate(uint64_t bytes);
  Expected<void> free(uint64_t address);
  Expected<void> write(uint64_t address, std::span<const std::byte> bytes);
  /// Fails if the first or last byte was never written. Any other such byte
  /// reads as 0x7b.
  Expected<void> read(uint64_t address, std::span<std::byte> bytes);

  Expected<LoadedModule *> loadModule(std::string_view ptx);
  void unloadModule(LoadedModule *module);
  Expected<LoadedKernel *> findKernel(LoadedModule *module,
                                      std::string_view name);
  static std::vector<size_t> getParameterSizes(const LoadedKernel *kernel);

  /// Each argument points to the value of one parameter.
  Expected<Counters> launch(LoadedKernel *kernel, const Shape &shape,
                            std::span<const void *const> arguments);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_SIMULATOR_H
