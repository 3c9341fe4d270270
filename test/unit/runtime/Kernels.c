//===- Kernels.c - Kernels for the CPU driver's tests ---------------------===//

#include <math.h>
#include <stdint.h>
#include <string.h>

#define KERNEL(name)                                                           \
  void name(void *const *buffers, const int64_t *scalars, void *memory,        \
            int64_t x, int64_t y, int64_t z)

// As in Add.wgsl.
KERNEL(add) {
  const uint32_t *left = buffers[0], *right = buffers[1];
  uint32_t *out = buffers[2];
  out[x] = left[x] + right[x] + scalars[0] + (scalars[1] >> 32);
}

// The rest take one buffer of words, and the grid's extents as scalars.

// Adds the digits of its position to its own word.
KERNEL(position) {
  int32_t *out = buffers[0];
  out[(z * scalars[1] + y) * scalars[0] + x] += 1 + x + 1000 * y + 1000000 * z;
}

// Calls libm and libc, and reads a constant table.
KERNEL(library) {
  static const float table[] = {1, 8, 27, 64};
  int32_t *out = buffers[0];
  memset(out + 1, 0xff, out[0]);
  out[0] = cbrtf(table[out[0] / 4]) + 0.5f;
}

// Whether a NaN keeps its payload, and a half can be infinite.
static int keepsSpecials(void) {
  volatile float nan = __builtin_nanf("5"), one = 1;
  float sum = nan + one;
  uint32_t bits;
  memcpy(&bits, &sum, sizeof(bits));
#if defined(__aarch64__)
  volatile float infinite = INFINITY;
  volatile __fp16 half = infinite;
  if (half != infinite)
    return 0;
#endif
  return bits == 0x7fc00005;
}

// Word 0 counts the workgroups that have arrived, and each waits for all, so
// they finish only if each has a thread. Each then leaves a bit for every thing
// that is as it should be.
KERNEL(meet) {
  int32_t *out = buffers[0];
  volatile int64_t *own = memory;
  own[0] = own[8191] = x;
  __atomic_fetch_add(out, 1, __ATOMIC_ACQ_REL);
  while (__atomic_load_n(out, __ATOMIC_ACQUIRE) < scalars[0]) {
  }
  volatile float one = 1, tiny = 0x1p-30f, least = 0x1p-149f, zero = 0;
  volatile float twice = least + least, infinite = one / zero;
  out[1 + x] = (one + tiny == 1 && one - tiny == 1) |
               (twice * 0x1p100f == 0x1p-48f) << 1 | (infinite > one) << 2 |
               (own[0] == x && own[8191] == x) << 3 |
               ((uintptr_t)memory % 64 == 0) << 4 | keepsSpecials() << 5;
}

// Each counts its runs, from word 2 on. If word 0 isn't 0, the first takes that
// many trips, and the others wait for each other in word 1.
KERNEL(dawdle) {
  int32_t *out = buffers[0];
  ++out[2 + x];
  for (volatile int32_t trip = 0; x == 0 && trip < out[0]; ++trip) {
  }
  if (x == 0 || out[0] == 0)
    return;
  __atomic_fetch_add(out + 1, 1, __ATOMIC_ACQ_REL);
  while (__atomic_load_n(out + 1, __ATOMIC_ACQUIRE) < scalars[0] - 1) {
  }
}

const int notAFunction = 1;

#ifdef TILE_UNRESOLVED
void notInTheCLibrary(void);
KERNEL(unresolved) { notInTheCLibrary(); }
#endif
