//===- Kernels.cu - CUDA C++ for nvcc to compile and the simulator to run -===//

#include <cub/block/block_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void

KERNEL cubSum(const float4 *values, int count, float *sums) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage storage;
  float sum = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256)
    sum += values[i].x + values[i].y + values[i].z + values[i].w;
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

/// The other algorithm, on a struct, in a block with a partial warp.
KERNEL cubArgMax(const double *values, int count, int *index) {
  using Pair = cub::KeyValuePair<int, double>;
  using Reduce = cub::BlockReduce<Pair, 100, cub::BLOCK_REDUCE_RAKING>;
  __shared__ Reduce::TempStorage storage;
  int i = threadIdx.x;
  Pair best = Reduce(storage).Reduce(Pair(i, i < count ? values[i] : 0),
                                     cub::ArgMax(), count);
  if (i == 0)
    *index = best.key;
}

/// The last block to finish adds up the blocks' sums.
KERNEL fencedSum(const int *values, int *partials, unsigned *ticket, int *total,
                 bool fences) {
  using Reduce = cub::BlockReduce<int, 64>;
  __shared__ Reduce::TempStorage storage;
  int sum = Reduce(storage).Sum(values[blockIdx.x * 64 + threadIdx.x]);
  bool isLast = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = sum;
    if (fences)
      __threadfence();
    isLast = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(isLast))
    return;
  sum =
      Reduce(storage).Sum(threadIdx.x < gridDim.x ? partials[threadIdx.x] : 0);
  if (threadIdx.x == 0)
    *total = sum;
}

/// Of a 32 by 32 matrix, through rows of `pitch` words.
KERNEL transpose(const int *from, int *to, int pitch) {
  extern __shared__ int tile[];
  tile[threadIdx.y * pitch + threadIdx.x] =
      from[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  to[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x * pitch + threadIdx.y];
}

__device__ __noinline__ int countCollatzSteps(unsigned long long n) {
  int steps = 0;
  for (; n != 1; ++steps)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

KERNEL collatz(int *steps) {
  steps[threadIdx.x] = countCollatzSteps(threadIdx.x + 1);
}

/// The library's routines lean on bit tricks, tables, local arrays and calls.
template <typename T>
__device__ void applyMath(const T *values, T *results) {
  T x = values[threadIdx.x];
  T *out = results + threadIdx.x * 8;
  out[0] = sin(x);
  out[1] = exp(-x);
  out[2] = log(x);
  out[3] = pow(x, T(0.3));
  out[4] = tanh(x);
  out[5] = erf(x);
  out[6] = cbrt(x);
  out[7] = fmod(x, T(0.7));
}

KERNEL mathSingle(const float *values, float *results) {
  applyMath(values, results);
}

KERNEL mathDouble(const double *values, double *results) {
  applyMath(values, results);
}

KERNEL halves(const float2 *values, float2 *results) {
  __half2 h = __float22half2_rn(values[threadIdx.x]);
  h = __hmax2(__hfma2(h, h, h), __shfl_xor_sync(~0u, h, 1));
  __nv_bfloat162 b = __float22bfloat162_rn(__half22float2(h));
  results[threadIdx.x] = __bfloat1622float2(__hneg2(b));
}
