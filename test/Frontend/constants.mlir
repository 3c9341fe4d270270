// RUN: tile-run %s --entry=weighted --device=reference --input=3xf32=1,10,100 | FileCheck %s
// RUN: tile-compile %s --entry=weighted --target=cpu -o %t.tile
// RUN: tile-run %t.tile --device=cpu --input=3xf32=1,10,100 | FileCheck %s
// RUN: tile-run %s --entry=listed --device=cpu --input=2xi32=5,6 --input=i32=7 | FileCheck %s --check-prefix=LIST
// RUN: not tile-run %s --entry=short --device=cpu 2>&1 | FileCheck %s --check-prefix=SHORT

// CHECK: f32=401
func.func @weighted(%x: tensor<3xf32>) -> tensor<f32> {
  %w = arith.constant dense_resource<weights> : tensor<3xf32>
  %counts = arith.constant dense_resource<flags> : tensor<3xi1>
  %y = arith.mulf %x, %w : tensor<3xf32>
  %sum = tile.reduce sum %y where %counts : tensor<3xf32> -> tensor<f32>
  return %sum : tensor<f32>
}

// LIST: 2x2xi32=6,7,13,-1
func.func @listed(%x: tensor<2xi32>, %n: i32) -> tensor<2x2xi32> {
  %c1 = arith.constant 1 : index
  %last = arith.constant -1 : i32
  %second = tensor.extract %x[%c1] : tensor<2xi32>
  %both = arith.addi %second, %n : i32
  %list = tensor.from_elements %second, %n, %both, %last : tensor<2x2xi32>
  return %list : tensor<2x2xi32>
}

func.func @short() -> tensor<4xf32> {
  // SHORT: [[@LINE+1]]:8: error: expected the resource to hold a 'tensor<4xf32>', got 12 bytes
  %w = arith.constant dense_resource<weights> : tensor<4xf32>
  return %w : tensor<4xf32>
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F0000004000008040",
      flags: "0x01000000010001"
    }
  }
#-}
