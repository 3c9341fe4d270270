//===- Xla.h - Tile's functions, called by XLA ------------------*- C++ -*-===//

#ifndef TILE_PYTHON_XLA_H
#define TILE_PYTHON_XLA_H

#include <nanobind/nanobind.h>

namespace tile::python {

/// For `jax.ffi.register_ffi_target`. A call has the attributes `entry`,
/// `scalars` and `source`. The scalars follow the arrays, and each is an `i64`
/// or the bits of an `f64`.
nanobind::capsule getXlaHandler(bool isForCuda);

} // namespace tile::python

#endif // TILE_PYTHON_XLA_H
