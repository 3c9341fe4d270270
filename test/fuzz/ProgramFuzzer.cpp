//===- ProgramFuzzer.cpp - Any bytes, as a program or its manifest --------===//

#include "tile/Runtime/LaunchPlan.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <zlib.h>

using namespace tile::runtime;

/// A file with a right header, which mutations would seldom get past.
static std::string wrap(std::string manifest) {
  const std::string code(64, 'x');
  manifest.resize((manifest.size() + 3) / 4 * 4, ' ');
  std::string file = serialize({}).substr(0, 24) + manifest + code;
  auto put = [&](size_t offset, uint32_t value) {
    std::memcpy(&file[offset], &value, sizeof(value));
  };
  put(16, manifest.size());
  put(20, code.size());
  put(12, crc32_z(0, reinterpret_cast<Bytef *>(&file[16]), file.size() - 16));
  return file;
}

static void plan(const Program &program, const Entry &entry) {
  DeviceInfo device = {.target = program.target,
                       .maxWorkgroupSize = 1024,
                       .maxWorkgroupMemoryBytes = 1 << 16,
                       .maxGrid = {65535, 65535, 65535},
                       .maxBuffersPerKernel = 8,
                       .maxBindingBytes = 1 << 27};
  std::vector<ArgumentInfo> arguments;
  for (const Parameter &parameter : entry.parameters) {
    std::vector<int64_t> sizes = parameter.shape;
    std::ranges::replace(sizes, kDynamic, 3);
    Result<View> view = View::of(Layout::dense(parameter.type, sizes));
    if (!view)
      return;
    if (parameter.role == Parameter::Role::Scalar)
      arguments.emplace_back(Scalar{parameter.type, 5});
    else
      arguments.emplace_back(*view);
  }
  if (Result<LaunchPlan> launch = planLaunch(program, entry, device, arguments))
    assert(!explain(program, *launch).empty());
}

/// What passes must be safe to plan, and to write and read again.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::ignore = deserialize({data, size});
  Result<Program> program = deserialize(wrap({data, size}));
  if (!program)
    return 0;
  assert(deserialize(serialize(*program)));
  for (const Entry &entry : program->entries)
    plan(*program, entry);
  return 0;
}
