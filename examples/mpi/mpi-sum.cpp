//===- mpi-sum.cpp - One exact sum, over any number of MPI ranks ----------===//
//
//   tile-compile examples/mpi/sum.mlir --target=cpu -o sum.tile
//   mpirun -n 3 mpi-sum sum.tile cpu
//
//===----------------------------------------------------------------------===//

#include "tile/Runtime/CpuDriver.h"
#include "tile/Runtime/Device.h"
#include "tile/Runtime/ExactSums.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <mpi.h>
#include <sstream>

using namespace tile::runtime;

constexpr int64_t kLength = 300000;
constexpr uint64_t kSeed = 2024;

/// The bits of an element. The first third of the array reaches 2^100, and the
/// last cancels it. What lies between is under 1.
static uint32_t getElement(int64_t index) {
  if (index >= kLength / 3 * 2)
    return getElement(kLength - 1 - index) ^ 0x80000000;
  uint64_t random = (kSeed + index) * 0x9e3779b97f4a7c15;
  random = (random ^ random >> 32) * 0x9e3779b97f4a7c15 >> 16;
  uint32_t exponent = (random >> 32) % (index < kLength / 3 ? 227 : 127);
  return (random & 0x807fffff) | exponent << 23;
}

static Result<ExactSums> sumShare(const char *path, const char *deviceName,
                                  int64_t begin, int64_t end) {
  std::ostringstream file;
  if (!(file << std::ifstream(path, std::ios::binary).rdbuf()))
    return invalid("can't read '", path, "'");
  TILE_ASSIGN(Program program, deserialize(file.str()));
  TILE_ASSIGN(Device device, Device::open(deviceName));
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));

  TILE_ASSIGN(HostTensor share, HostTensor::allocate(Layout::dense(
                                    ElementType::F32, {end - begin})));
  for (int64_t i = begin; i < end; ++i) {
    uint32_t bits = getElement(i);
    std::memcpy(&share.bytes[(i - begin) * sizeof(bits)], &bits, sizeof(bits));
  }
  TILE_ASSIGN(auto results, run(device, executable, "state", {&share, 1}));
  if (results.size() != 1)
    return invalid("expected one result, got ", results.size());
  return ExactSums::create(ElementType::F32, results[0]);
}

static Status sumAll(const char *path, const char *deviceName) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  TILE_ASSIGN(ExactSums sum, sumShare(path, deviceName, kLength * rank / ranks,
                                      kLength * (rank + 1) / ranks));

  std::span<int64_t> words = sum.getWords();
  MPI_Allreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()),
                MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);

  TILE_ASSIGN(HostTensor rounded, sum.round());
  uint32_t bits = 0;
  std::memcpy(&bits, rounded.bytes.data(), sizeof(bits));
  if (rank == 0)
    std::printf("0x%08x %.9g\n", bits, std::bit_cast<float>(bits));
  return {};
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  registerCpuDriver();
  Status status = argc == 3 ? sumAll(argv[1], argv[2])
                            : invalid("expected a program and a device");
  if (!status) {
    std::fprintf(stderr, "mpi-sum: %s\n", status.error().message.c_str());
    // The other ranks may be waiting for this one.
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
