// DEFINE: %{run} = mlir-opt --one-shot-bufferize='bufferize-function-boundaries allow-return-allocs-from-loops' \
// DEFINE:   --convert-linalg-to-loops --expand-strided-metadata --lower-affine \
// DEFINE:   --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// DEFINE:   | mlir-runner --entry-point-result=void \
// DEFINE:     --shared-libs=%llvm_bin/../lib/libmlir_c_runner_utils.so,%llvm_bin/../lib/libmlir_runner_utils.so
// RUN: tile-opt %root/examples/host.mlir --tile-to-linalg | %{run} | FileCheck %s --check-prefix=HOST
// HOST: 150
// RUN: tile-opt %s --tile-to-linalg | %{run} | FileCheck %s

func.func private @printMemrefF32(tensor<*xf32>)

func.func private @show(%x: tensor<?xf32>) {
  %any = tensor.cast %x : tensor<?xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

!all = tensor<?x?xf32>
!line = tensor<?xf32>
func.func private @kinds(%x: !all, %mask: tensor<?x?xi1>) {
  // CHECK: [{{-?}}nan, -1]
  %max = tile.reduce max %x axis [1] : !all -> !line
  call @show(%max) : (!line) -> ()
  // CHECK: [1, 0]
  %at = tile.reduce argmax %x axis [1] skip_nan : !all -> tensor<?xi32>
  %place = arith.sitofp %at : tensor<?xi32> to !line
  call @show(%place) : (!line) -> ()
  // CHECK: [2, {{-?}}nan]
  %mean = tile.reduce mean %x where %mask axis [1] skip_nan : !all -> !line
  call @show(%mean) : (!line) -> ()
  // CHECK: [1.41421, 1.73205]
  %std = tile.reduce std %x axis [1] keepdims correction 1 skip_nan : !all -> tensor<?x1xf32>
  %flat = tile.reshape %std : tensor<?x1xf32> -> !line
  call @show(%flat) : (!line) -> ()
  // CHECK: [0.880797, 0.119203, 0.982014, 0.0179862, {{-?}}nan, {{-?}}nan]
  %shares = tile.softmax %x axis [0] : !all
  %turned = tile.transpose %shares [1, 0] : !all -> !all
  %list = tile.reshape %turned : !all -> !line
  call @show(%list) : (!line) -> ()
  // CHECK: [-1, -3, {{-?}}nan]
  %product = tile.reduce custom %x axis [0] identity [1.0 : f32] : !all -> !line {
  ^bb0(%a: f32, %b: f32):
    %both = tile.mulf %a, %b : f32
    tile.yield %both : f32
  }
  call @show(%product) : (!line) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<[[1.0, 3.0, 0x7FC00000], [-1.0, -1.0, -4.0]]> : tensor<2x3xf32>
  %mask = arith.constant dense<[[true, true, true], [false, false, false]]> : tensor<2x3xi1>
  %dynamic = tensor.cast %x : tensor<2x3xf32> to !all
  %flags = tensor.cast %mask : tensor<2x3xi1> to tensor<?x?xi1>
  call @kinds(%dynamic, %flags) : (!all, tensor<?x?xi1>) -> ()

  // One chain of additions in `f32` would stop at 2^24.
  // CHECK: [2e+07]
  %ones = tile.iota axis 0 : tensor<2x20000000xi8>
  %reals = arith.sitofp %ones : tensor<2x20000000xi8> to tensor<2x20000000xf32>
  %count = tile.reduce sum %reals : tensor<2x20000000xf32> -> tensor<f32>
  %one = tile.reshape %count : tensor<f32> -> tensor<1xf32>
  %shown = tensor.cast %one : tensor<1xf32> to !line
  call @show(%shown) : (!line) -> ()
  return
}
