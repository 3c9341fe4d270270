// RUN: tile-opt %s --tile-attach-target='backend=cpu arch=avx2' --tile-fuse --tile-select | FileCheck %s

// CHECK-LABEL: func.func @short_rows
// CHECK: mapping = thread, reader = strip_short_rows, lanes = 4, vector = 8, repeats = 8, streams = 4, direct = true
func.func @short_rows(%x: tensor<1000000x3xf32>) -> tensor<1000000xf32> {
  %r = tile.reduce sum %x axis [1] : tensor<1000000x3xf32> -> tensor<1000000xf32>
  return %r : tensor<1000000xf32>
}

// CHECK-LABEL: func.func @rows
// CHECK: mapping = thread, reader = strip_rows
func.func @rows(%x: tensor<1000x500xf32>) -> tensor<1000xf32> {
  %r = tile.reduce sum %x axis [1] : tensor<1000x500xf32> -> tensor<1000xf32>
  return %r : tensor<1000xf32>
}

// CHECK-LABEL: func.func @long_rows
// CHECK: mapping = split, reader = strip_long_rows, {{.*}} parts = "15"
func.func @long_rows(%x: tensor<2x1000000xf32>) -> tensor<2xf32> {
  %r = tile.reduce sum %x axis [1] : tensor<2x1000000xf32> -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// A channel of an image has a step, and one element can settle an `or`.
// CHECK-LABEL: func.func @any
// CHECK: reader = strip_long_rows, vector = 32, {{.*}} stops = true
// CHECK: reader = strip_long_rows, strided = true, step = 3
func.func @any(%x: tensor<?xi1>) -> tensor<i1> {
  %r = tile.reduce or %x : tensor<?xi1> -> tensor<i1>
  return %r : tensor<i1>
}

// One kernel serves with and without a split, and none asks about the threads.
// CHECK-LABEL: func.func @columns
// CHECK: mapping = thread, reader = strip_columns, {{.*}} parts = "min(
// CHECK-NOT: multiprocessors
func.func @columns(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = tile.reduce sum %x axis [0] : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
