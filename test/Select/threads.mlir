// RUN: tile-opt %s --tile-fuse --tile-select | tile-opt | FileCheck %s

// With the shape and the device known, what is left is the tuned variant, two for a
// transposed view, and the general one behind them.
module attributes {tile.target = #tile.target<backend = "cuda", arch = 90,
    native = i64|device_ordering|narrow_types, min_subgroup_size = 32,
    max_subgroup_size = 32, max_workgroup_size = 1024, max_grid = 2147483647,
    index_bits = 64, multiprocessors = 132>} {

// CHECK-LABEL: func.func @short_rows
// CHECK: schedules [
// CHECK-NEXT: mapping = thread, reader = rows, threads = 256, vector = 4, unroll = 2, repeats = 2, {{.*}} "rows of 32 bytes are short enough
// CHECK-NEXT: mapping = thread, reader = columns, strided = true, step = 1, threads = 256, vector = 4
// CHECK-NEXT: mapping = thread, reader = columns, strided = true, threads = 256, {{.*}} when = "across_stride < along_stride"
// CHECK-NEXT: mapping = thread, reader = rows, strided = true, threads
// CHECK-NOT: when
// CHECK-NEXT: ]
func.func @short_rows(%x: tensor<100000x8xf32>) -> tensor<100000xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<100000x8xf32> -> tensor<100000xf32>
  return %s : tensor<100000xf32>
}

// CHECK-LABEL: func.func @medium_rows
// CHECK: schedules [
// CHECK-NEXT: mapping = subgroup
func.func @medium_rows(%x: tensor<100000x2000xf32>) -> tensor<100000xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<100000x2000xf32> -> tensor<100000xf32>
  return %s : tensor<100000xf32>
}

// The same rows, but too few of them to fill the device with subgroups.
// CHECK-LABEL: func.func @few_medium_rows
// CHECK: schedules [
// CHECK-NEXT: mapping = block
func.func @few_medium_rows(%x: tensor<200x2000xf32>) -> tensor<200xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<200x2000xf32> -> tensor<200xf32>
  return %s : tensor<200xf32>
}

// CHECK-LABEL: func.func @long_rows
// CHECK: schedules [
// CHECK-NEXT: mapping = block
func.func @long_rows(%x: tensor<1000x100000xf32>) -> tensor<1000xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<1000x100000xf32> -> tensor<1000xf32>
  return %s : tensor<1000xf32>
}

// CHECK-LABEL: func.func @few_long_rows
// CHECK: schedules [
// CHECK-NEXT: mapping = split, {{.*}} parts = "12"
func.func @few_long_rows(%x: tensor<10x100000xf32>) -> tensor<10xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<10x100000xf32> -> tensor<10xf32>
  return %s : tensor<10xf32>
}

// CHECK-LABEL: func.func @many_columns
// CHECK: schedules [
// CHECK-NEXT: mapping = thread
func.func @many_columns(%x: tensor<100x1000000xf32>) -> tensor<1000000xf32> {
  %s = tile.reduce sum %x axis [0] : tensor<100x1000000xf32> -> tensor<1000000xf32>
  return %s : tensor<1000000xf32>
}

// CHECK-LABEL: func.func @few_columns
// CHECK: schedules [
// CHECK-NEXT: mapping = split
func.func @few_columns(%x: tensor<1000000x100xf32>) -> tensor<100xf32> {
  %s = tile.reduce sum %x axis [0] : tensor<1000000x100xf32> -> tensor<100xf32>
  return %s : tensor<100xf32>
}

// There are enough outputs, but threads side by side would be 4 KiB apart.
// CHECK-LABEL: func.func @narrow_columns
// CHECK: schedules [
// CHECK-NEXT: mapping = block
func.func @narrow_columns(%x: tensor<400000x512x2xf32>) -> tensor<400000x2xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<400000x512x2xf32> -> tensor<400000x2xf32>
  return %s : tensor<400000x2xf32>
}

// CHECK-LABEL: func.func @odd_rows
// CHECK: schedules [
// CHECK-NEXT: mapping = subgroup, reader = staged_rows
func.func @odd_rows(%x: tensor<100000x101xf32>) -> tensor<100000xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<100000x101xf32> -> tensor<100000xf32>
  return %s : tensor<100000xf32>
}

// CHECK-LABEL: func.func @odd_columns
// CHECK: schedules [
// CHECK-NEXT: mapping = split, reader = staged_columns
func.func @odd_columns(%x: tensor<10000x1001xf16>) -> tensor<1001xf16> {
  %s = tile.reduce sum %x axis [0] : tensor<10000x1001xf16> -> tensor<1001xf16>
  return %s : tensor<1001xf16>
}

// CHECK-LABEL: func.func @dynamic_columns
// CHECK: mapping = thread
// CHECK: mapping = split, reader = narrow_columns
// CHECK: mapping = block, reader = narrow_columns
func.func @dynamic_columns(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [0] : tensor<?x?xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}

// This target may flush, so a thread with enough terms drafts their sum.
// CHECK-LABEL: func.func @drafted
// CHECK: schedules [
// CHECK-NEXT: drafts = true
func.func @drafted(%x: tensor<1000x100000xbf16>) -> tensor<1000xbf16> {
  %s = tile.reduce sum %x axis [1] : tensor<1000x100000xbf16> -> tensor<1000xbf16>
  return %s : tensor<1000xbf16>
}

// A static shape that needs them gets 64-bit indices in the tuned kernel too.
// CHECK-LABEL: func.func @huge
// CHECK: mapping = split, reader = rows, threads = 256, lanes = 256, vector = 16
// CHECK-NOT: index_bits
func.func @huge(%x: tensor<2147483649xi8>) -> tensor<i64> {
  %s = tile.reduce argmax %x : tensor<2147483649xi8> -> tensor<i64>
  return %s : tensor<i64>
}

// Those for views have 64-bit indices, and so take 2^31 elements too.
// CHECK-LABEL: func.func @dynamic_rows
// CHECK: mapping = thread
// CHECK-COUNT-4: mapping = subgroup
// CHECK: mapping = split
// CHECK: mapping = block
// CHECK: mapping = subgroup, reader = rows, strided = true, step = 1
// CHECK-NOT: index_bits
// CHECK: mapping = block, reader = stretches
// CHECK-NOT: index_bits
// CHECK: mapping = split, reader = rows, strided = true, threads
func.func @dynamic_rows(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}
}
