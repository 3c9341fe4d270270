//===- rows.cpp - Runs a compiled program, with no LLVM -------------------===//
//
//   tile-compile rows.mlir --target=vulkan -o rows.tile
//   rows rows.tile vulkan
//
//===----------------------------------------------------------------------===//

#include "tile/Runtime/Device.h"
#include "tile/Runtime/Support.h"
#include "tile/Runtime/TensorIO.h"

#include <fstream>
#include <iostream>
#include <sstream>

using namespace tile::runtime;

static Result<std::string> sumRows(const char *path, const char *deviceName) {
  std::ostringstream file;
  if (!(file << std::ifstream(path, std::ios::binary).rdbuf()))
    return invalid("can't read '", path, "'");
  TILE_ASSIGN(Program program, deserialize(file.str()));
  TILE_ASSIGN(Device device, Device::open(deviceName));
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));

  TILE_ASSIGN(Array x, parseInlineData("2x3xf32=1,2,3,4,5,6"));
  TILE_ASSIGN(auto results, run(device, executable, "rows", {&x.tensor, 1}));
  return formatInlineData({results[0]});
}

int main(int argc, char **argv) {
  Result<std::string> sums = argc == 3
                                 ? sumRows(argv[1], argv[2])
                                 : invalid("expected a program and a device");
  std::cout << (sums ? *sums : sums.error().message) << '\n';
  return sums ? 0 : 1;
}
