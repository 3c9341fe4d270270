//===- NpyFuzzer.cpp - Any bytes, as a .npy file --------------------------===//

#include "tile/Runtime/TensorIO.h"

#include <cassert>
#include <sstream>

using namespace tile::runtime;

static Result<std::string> rewrite(std::string file,
                                   std::optional<DataType> type) {
  std::istringstream stream(std::move(file));
  return readNpy(stream, "file", type).and_then(encodeNpy);
}

/// What is read must be written as a file that is read as the same.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  for (std::optional<DataType> type :
       {std::optional<DataType>(), {DataType{ElementType::BF16}}}) {
    Result<std::string> file = rewrite({data, size}, type);
    assert(!file || rewrite(*file, type).value_or("") == *file);
  }
  return 0;
}
