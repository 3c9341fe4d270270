//===- Linked.h - Programs that an application links --------------*- C -*-===//
//
// `tile-compile --emit=object` writes a function for each entry. It takes a
// device, a kernel's grid, the arguments and then the results, which the caller
// allocates. Where a tensor is follows from its `device_type`:
//
//   kDLCPU, kDLCUDAHost      In host memory. Any device but "cpu" copies it,
//                            and waits if it has to copy it back.
//   kDLCUDA, kDLCUDAManaged  In the memory of the CUDA device that is given.
//   kDLExtDev                In the `TileBuffer` that `data` points to.
//
// A device loads the program on the first call, and keeps it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_LINKED_H
#define TILE_C_LINKED_H

#include "tile-c/Runtime.h"

#include <dlpack/dlpack.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)
/// One target's program, in an object file.
typedef struct TileLinkedProgram {
  const char *target;
  const char *bytes;
  size_t size;
  /// For "cpu", the address of each kernel. Otherwise null.
  const void *kernels;
} TileLinkedProgram;
// NOLINTEND(modernize-use-using)

/// What those functions call. `programs` ends with one whose target is null.
/// Each of `arguments` points to a `DLTensor`, or to a scalar.
TileError *tileLinkedCall(const TileDevice *device,
                          const TileLinkedProgram *programs, const char *entry,
                          const void *const *arguments, const int64_t *grid);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_LINKED_H
