"""Reductions and a compiled function, on NumPy arrays."""

import numpy as np
import tilereduce

x = np.arange(6, dtype=np.float32).reshape(2, 3)
print(tilereduce.sum(x, axis=1))
print(tilereduce.argmax(x.T[::-1], axis=0))
print(tilereduce.sum(np.float32([1e30, 42, -1e30]), exact=True))

dot = tilereduce.compile("""
func.func @dot(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<f32> {
  %p = arith.mulf %a, %b : tensor<?xf32>
  %s = tile.reduce sum %p : tensor<?xf32> -> tensor<f32>
  return %s : tensor<f32>
}""")
print(dot(x[0], x[1]))
