// RUN: tile-opt %s --tile-attach-target=backend=webgpu --tile-schedule | FileCheck %s --implicit-check-not=tile.step

!all = tensor<64x64xf32>
!line = tensor<64xf32>

// CHECK-LABEL: tile.plan @dot
// CHECK: tile.step "sum, argmax over axes [1]\0A  fused: arith.mulf, arith.addf"
func.func @dot(%x: !all, %y: !all, %bias: !line) -> (!line, tensor<64xi32>) {
  %p = arith.mulf %x, %y : !all
  %s = tile.reduce sum %p axis [1] : !all -> !line
  %r = arith.addf %s, %bias : !line
  %i = tile.reduce argmax %y axis [1] : !all -> tensor<64xi32>
  return %r, %i : !line, tensor<64xi32>
}

// CHECK-LABEL: tile.plan @views
// CHECK-NOT: tile.scratch
// CHECK: tile.step "sum over axes [0]\0A  fused: tensor.extract_slice, tile.transpose, tile.reshape, math.exp"
func.func @views(%x: tensor<4096xf32>) -> !line {
  %e = math.exp %x : tensor<4096xf32>
  %m = tile.reshape %e : tensor<4096xf32> -> !all
  %t = tile.transpose %m [1, 0] : !all -> !all
  %c = tensor.extract_slice %t[1, 0] [20, 64] [3, 1] : !all to tensor<20x64xf32>
  %s = tile.reduce sum %c axis [0] : tensor<20x64xf32> -> !line
  return %s : !line
}

// CHECK-LABEL: tile.plan @kept_too
// CHECK: tile.step "sum over axes [1], element-wise result\0A
func.func @kept_too(%x: !all) -> (!all, !line) {
  %p = arith.mulf %x, %x : !all
  %s = tile.reduce sum %p axis [1] : !all -> !line
  return %p, %s : !all, !line
}

// CHECK-LABEL: tile.plan @other_axes
// CHECK: tile.step "sum over axes [1]"
// CHECK: tile.step "sum over axes [0]\0A  not fused with the step before: it reduces other axes"
func.func @other_axes(%x: !all) -> (!line, !line) {
  %r = tile.reduce sum %x axis [1] : !all -> !line
  %c = tile.reduce sum %x axis [0] : !all -> !line
  return %r, %c : !line, !line
}

// CHECK-LABEL: tile.plan @other_lines
// CHECK: tile.step "sum over axes [1]\0A  fused: tile.reshape"
// CHECK: tile.step "element-wise result{{.*}}: it reads the results of other lines"
func.func @other_lines(%x: !all) -> !all {
  %r = tile.reduce sum %x axis [1] : !all -> !line
  %row = tile.reshape %r : !line -> tensor<1x64xf32>
  %b = tile.broadcast %row : tensor<1x64xf32> -> !all
  %y = arith.divf %x, %b : !all
  return %y : !all
}

// Nothing makes these extents equal.
// CHECK-LABEL: tile.plan @unrelated
// CHECK: tile.step "min over axes [0]"
// CHECK: tile.step "max over axes [0]{{.*}}: its shape is another, or may be"
func.func @unrelated(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<f32>, tensor<f32>) {
  %a = tile.reduce min %x : tensor<?xf32> -> tensor<f32>
  %b = tile.reduce max %y : tensor<?xf32> -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}

// Digits need no redo, so work on their result is done at once.
// CHECK-LABEL: tile.plan @exact
// CHECK: tile.step "exact sum over axes [1]{{.*}}math.sqrt
// CHECK-NOT: tile.step
func.func @exact(%x: !all) -> !line {
  %s = tile.reduce sum %x axis [1] exact : !all -> !line
  %r = math.sqrt %s : !line
  return %r : !line
}
