// RUN: tile-opt %s --verify-roundtrip | FileCheck %s
// RUN: tile-opt %root/examples/scans.mlir --verify-roundtrip -o /dev/null

// CHECK-LABEL: @scans
func.func @scans(%x: tensor<?x4xf16>, %n: tensor<7xi8>) {
  // CHECK: tile.scan sum %arg0 axis -1 exclusive reverse rounding upward flush_to_zero exact skip_nan : tensor<?x4xf16> -> tensor<?x4xf32>
  %a = tile.scan sum %x axis -1 skip_nan exact flush_to_zero rounding upward reverse exclusive
      : tensor<?x4xf16> -> tensor<?x4xf32>
  // CHECK: tile.scan max %arg1 axis 0 unsigned : tensor<7xi8> -> tensor<7xi8>
  %b = tile.scan max %n axis 0 unsigned : tensor<7xi8> -> tensor<7xi8>
  return
}

// CHECK-LABEL: @segments
func.func @segments(%x: tensor<?x4xf32>, %m: tensor<?x4xi1>, %i: tensor<?xi32>, %n: index) {
  // CHECK: tile.segment_reduce var %arg0 where %arg1 offsets %arg2 exact correction 1 : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xf32>
  %a = tile.segment_reduce var %x where %m offsets %i correction 1 exact
      : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xf32>
  // CHECK: tile.segment_reduce argmax %arg0 ids %arg2 segments %arg3 : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xi64>
  %b = tile.segment_reduce argmax %x ids %i segments %n
      : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xi64>
  // CHECK: tile.segment_spread %0 offsets %arg2 rows %arg3 : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xf32>
  %c = tile.segment_spread %a offsets %i rows %n : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xf32>
  // CHECK: tile.segment_spread %1 ids %arg2 : tensor<?x4xi64>, tensor<?xi32> -> tensor<?x4xi64>
  %d = tile.segment_spread %b ids %i : tensor<?x4xi64>, tensor<?xi32> -> tensor<?x4xi64>
  return
}
