//===- Calls.h - The CUB calls that compute a reduction ---------*- C++ -*-===//

#ifndef TILE_BENCH_CUB_CALLS_H
#define TILE_BENCH_CUB_CALLS_H

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tile::bench {

/// A reduction of a dense matrix. A whole tensor is one row. With offsets,
/// `rows` counts the segments and `columns` the elements, which 32-bit offsets
/// follow.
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
};

/// Each call that might be the fastest. CUB's segments are contiguous, so
/// it has none for more than four columns, up to which a row is one element.
std::vector<CubCall> getCubCalls(const MatrixReduction &reduction);

/// Such as "3.2.0".
std::string getCubVersion();

} // namespace tile::bench

#endif // TILE_BENCH_CUB_CALLS_H
