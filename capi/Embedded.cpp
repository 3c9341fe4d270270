//===- Embedded.cpp - Programs within an application's binary -------------===//

#include "Embedded.h"

#include "tile/Runtime/Support.h"

using namespace tile::capi;
using namespace tile::runtime;

Result<Executable> EmbeddedPrograms::load(const Device &device,
                                          std::string_view file,
                                          CpuKernel *const *kernels) {
  // docs/program-format.md has the place of the checksum.
  std::pair key(reinterpret_cast<uintptr_t>(file.data()),
                std::string(file.substr(std::min<size_t>(file.size(), 12), 4)));
  std::scoped_lock lock(mutex);
  if (auto known = loaded.find(key); known != loaded.end())
    return known->second;
  TILE_ASSIGN(Program program, deserialize(file));
  for (size_t i = 0; kernels && i < program.kernels.size(); ++i)
    program.kernels[i].linked = kernels[i];
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));
  return loaded.emplace(std::move(key), std::move(executable)).first->second;
}
