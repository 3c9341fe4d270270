//===- Calls.cu - The CUB calls that compute a reduction ------------------===//
//
// Each instantiation costs nvcc seconds, so there are only those that some
// case needs.
//
//===----------------------------------------------------------------------===//

#include "Calls.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda/iterator>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

static_assert(CUB_VERSION >= 300200, "fixed-size segments need CUB 3.2");

namespace tile::bench {

/// A segment gets one block at most, so a few long rows leave the device idle.
/// Up to this many, reducing each with the whole device is tried too.
static constexpr int64_t kMaxSeparateRows = 256;

struct Widen {
  __device__ float operator()(__nv_bfloat16 value) const { return value; }
};

/// Keeps the position of a segment's extremum, and drops its value.
struct StorePosition {
  template <typename Pair>
  __device__ void operator()(int64_t segment, const Pair &extremum) const {
    positions[segment] = extremum.first;
  }
  int64_t *positions;
};

/// It is as aligned as it can be, so that it is read in wide loads.
template <int width>
struct alignas(4 * (width & -width)) Row {
  __host__ __device__ friend Row operator+(Row left, const Row &right) {
    for (int i = 0; i < width; ++i)
      left.values[i] += right.values[i];
    return left;
  }
  float values[width];
};

/// Gives `call` typed pointers.
template <typename In, typename Out, typename Call>
static CubCall makeCall(std::string name, Call call) {
  return {std::move(name),
          [=](void *scratch, size_t &bytes, const void *input, void *result) {
            // CUB only reads the input, but some of its calls can't take const.
            return call(scratch, bytes,
                        static_cast<In *>(const_cast<void *>(input)),
                        static_cast<Out *>(result));
          }};
}

template <typename T>
static std::vector<CubCall> sumRows(int64_t rows, int length) {
  std::vector<CubCall> calls;
  if (rows > 1)
    calls.push_back(
        makeCall<T, T>("DeviceSegmentedReduce::Sum",
                       [=](void *scratch, size_t &bytes, T *in, T *out) {
                         return cub::DeviceSegmentedReduce::Sum(
                             scratch, bytes, in, out, rows, length);
                       }));
  if (rows <= kMaxSeparateRows)
    calls.push_back(makeCall<T, T>(
        rows > 1 ? "DeviceReduce::Sum per row" : "DeviceReduce::Sum",
        [=](void *scratch, size_t &bytes, T *in, T *out) {
          cudaError_t error = cudaSuccess;
          for (int64_t row = 0; row < rows && error == cudaSuccess; ++row)
            error = cub::DeviceReduce::Sum(scratch, bytes, in + row * length,
                                           out + row, length);
          return error;
        }));
  return calls;
}

static CubCall sumWholeBf16(int length) {
  using T = __nv_bfloat16;
  return makeCall<T, T>("DeviceReduce::TransformReduce",
                        [=](void *scratch, size_t &bytes, T *in, T *out) {
                          return cub::DeviceReduce::TransformReduce(
                              scratch, bytes, in, out, length,
                              cuda::std::plus<>(), Widen(), 0.0f);
                        });
}

/// It is what `DeviceReduce::Sum` dispatches to for `gpu_to_gpu` determinism.
/// That call would allocate its scratch memory within the timing.
static CubCall sumReproducibly(int length) {
  using Dispatch =
      cub::detail::rfa::dispatch_t<float *, float *, uint32_t, float>;
  return makeCall<float, float>(
      "DeviceReduce::Sum, reproducible",
      [=](void *scratch, size_t &bytes, float *in, float *out) {
        return Dispatch::Dispatch(scratch, bytes, in, out, length, 0.0f);
      });
}

template <typename T>
static CubCall maxRows(int64_t rows, int length) {
  return makeCall<T, T>("DeviceSegmentedReduce::Max",
                        [=](void *scratch, size_t &bytes, T *in, T *out) {
                          return cub::DeviceSegmentedReduce::Max(
                              scratch, bytes, in, out, rows, length);
                        });
}

template <typename T>
static CubCall argMaxWhole(int length) {
  return makeCall<T, int64_t>(
      "DeviceReduce::ArgMax",
      [=](void *scratch, size_t &bytes, T *in, int64_t *out) {
        return cub::DeviceReduce::ArgMax(scratch, bytes, in,
                                         cuda::discard_iterator(), out, length);
      });
}

template <typename T>
static CubCall argMaxRows(int64_t rows, int length) {
  return makeCall<T, int64_t>(
      "DeviceSegmentedReduce::ArgMax",
      [=](void *scratch, size_t &bytes, T *in, int64_t *out) {
        return cub::DeviceSegmentedReduce::ArgMax(
            scratch, bytes, in,
            cuda::make_tabulate_output_iterator(StorePosition{out}), rows,
            length);
      });
}

template <int width>
static CubCall sumColumns(int rows) {
  using T = Row<width>;
  return makeCall<T, T>("DeviceReduce::Sum of structs",
                        [=](void *scratch, size_t &bytes, T *in, T *out) {
                          return cub::DeviceReduce::Sum(scratch, bytes, in, out,
                                                        rows);
                        });
}

/// Its order of additions differs from run to run.
static CubCall scanWhole(int length) {
  return makeCall<float, float>(
      "DeviceScan::InclusiveSum",
      [=](void *scratch, size_t &bytes, float *in, float *out) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, length);
      });
}

static CubCall scanCounts(int length) {
  return makeCall<int, int>(
      "DeviceScan::ExclusiveSum",
      [=](void *scratch, size_t &bytes, int *in, int *out) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, length);
      });
}

static CubCall sumRagged(int64_t segments, int length) {
  return makeCall<float, float>(
      "DeviceSegmentedReduce::Sum",
      [=](void *scratch, size_t &bytes, float *in, float *out) {
        const auto *offsets = reinterpret_cast<const int *>(in + length);
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, in, out,
                                               segments, offsets, offsets + 1);
      });
}

std::vector<CubCall> getCubCalls(const MatrixReduction &reduction) {
  const auto &[operation, rows, columns, isByRow] = reduction;
  // An int count gives the kernels 32-bit offsets, with which they are fastest.
  int64_t length = isByRow ? columns : rows;
  if (length > INT32_MAX)
    return {};

  if (!isByRow) {
    if (operation == "sum f32" && columns == 2)
      return {sumColumns<2>(length)};
    if (operation == "sum f32" && columns == 3)
      return {sumColumns<3>(length)};
    if (operation == "sum f32" && columns == 4)
      return {sumColumns<4>(length)};
    return {};
  }
  if (operation == "sum f32")
    return sumRows<float>(rows, length);
  if (operation == "cumsum f32" && rows == 1)
    return {scanWhole(length)};
  if (operation == "exclusive cumsum i32" && rows == 1)
    return {scanCounts(length)};
  if (operation == "sum f32 by offsets")
    return {sumRagged(rows, length)};
  if (operation == "sum f64")
    return sumRows<double>(rows, length);
  if (operation == "exact sum f32" && rows == 1)
    return {sumReproducibly(length)};
  if (operation == "sum bf16" && rows == 1)
    return {sumWholeBf16(length)};
  if (operation == "max f16" && rows > 1)
    return {maxRows<__half>(rows, length)};
  if (operation == "argmax i8" && rows == 1)
    return {argMaxWhole<int8_t>(length)};
  if (operation == "argmax bf16" && rows > 1)
    return {argMaxRows<__nv_bfloat16>(rows, length)};
  return {};
}

std::string getCubVersion() {
  return std::to_string(CUB_MAJOR_VERSION) + '.' +
         std::to_string(CUB_MINOR_VERSION) + '.' +
         std::to_string(CUB_SUBMINOR_VERSION);
}

} // namespace tile::bench
