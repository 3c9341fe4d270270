//===- Calls.h - The CUB calls that compute a reduction ---------*- C++ -*-===//

#ifndef TILE_BENCH_CUB_CALLS_H
#define TILE_BENCH_CUB_CALLS_H

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tile::bench {

/// A reduction of a dense matrix. A whole tensor is one row.
struct MatrixReduction {
  /// The kind and the input's type, such as "sum f32" or "exact sum f32".
  std::string operation;
  int64_t rows;
  int64_t columns;
  /// Whether each row gives a result, instead of each column.
  bool isByRow;
};

struct CubCall {
  std::string name;
  /// As everywhere in CUB, a null `scratch` only asks for `scratchBytes`.
  std::function<cudaError_t(void *scratch, size_t &scratchBytes,
                            const void *input, void *result)>
      enqueue;
  /// The relative error to allow it.
  double tolerance = 0;
};

/// Wider columns are beyond CUB, whose segments are contiguous. Up to here, a
/// row can be taken as one element.
constexpr int64_t kMaxCubColumns = 4;

/// Each call that might be the fastest. It is empty if none has been written
/// for this operation.
std::vector<CubCall> getCubCalls(const MatrixReduction &reduction);

/// Such as "3.2.0".
std::string getCubVersion();

} // namespace tile::bench

#endif // TILE_BENCH_CUB_CALLS_H
