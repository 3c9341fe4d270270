// RUN: tile-run %s --device=cpu --input=3xf32=1,2,3 | FileCheck %s
// RUN: tile-run %s --device=reference --input=3xf32=1,2,3 | FileCheck %s

// StableHLO's lowering sizes a dynamic result so.
// CHECK: 3xf32=1,4,9
func.func @squares(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %shape = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
  %length = tensor.extract %shape[%c0] : tensor<1xindex>
  %empty = tensor.empty(%length) : tensor<?xf32>
  %y = linalg.square ins(%x : tensor<?xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
