// RUN: tile-opt %s --tile-schedule | FileCheck %s

// A binding holds these bytes, but a 32-bit index doesn't count them.
// CHECK-NOT: tile.check limit %false
// CHECK: pieces: {}
module attributes {tile.target = #tile.target<backend = "vulkan", binding_bytes = 4294967295>} {
  func.func @bytes(%x: tensor<3000000000xi8>) -> tensor<i8> {
    %r = tile.reduce max %x : tensor<3000000000xi8> -> tensor<i8>
    return %r : tensor<i8>
  }
}
