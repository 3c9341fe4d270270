func.func @statistics(%x: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2x1xi32>) {
  %sum = tile.reduce sum %x axis [1] rounding upward exact : tensor<2x3xf32> -> tensor<2xf32>
  %best = tile.reduce argmax %x axis [-1] keepdims skip_nan : tensor<2x3xf32> -> tensor<2x1xi32>
  return %sum, %best : tensor<2xf32>, tensor<2x1xi32>
}

tile.kernel @total(%x: memref<?xi32>, %out: memref<1xi32>) attributes {workgroup_size = 4 : i32} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %block = tile.block_id x
  %first = arith.muli %block, %c4 : index
  %t = tile.load %x[%first] padding %zero : memref<?xi32> -> tensor<4xi32>
  %s = tile.reduce custom %t keepdims identity [0 : i32] : tensor<4xi32> -> tensor<1xi32> {
  ^bb0(%a: i32, %b: i32):
    %both = arith.addi %a, %b : i32
    tile.yield %both : i32
  }
  tile.print "part", %s : tensor<1xi32>
  tile.atomic_add %s, %out[%c0] : tensor<1xi32>, memref<1xi32>
  tile.return
}
