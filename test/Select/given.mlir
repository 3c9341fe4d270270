// RUN: tile-opt %s --tile-attach-target --tile-fuse --tile-select | FileCheck %s --check-prefixes=CHECK,OWN
// RUN: tile-opt %s --tile-attach-target --tile-fuse \
// RUN:   --tile-select='schedule="#tile.schedule<mapping = thread, reader = columns, threads = 32>"' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OPTION

// CHECK-LABEL: @kept
// CHECK: schedules [
// OWN-NEXT: #tile.schedule<mapping = block, reader = rows, threads = 64, lanes = 64, when = "length > 7">
// OPTION-NEXT: #tile.schedule<mapping = thread, reader = columns, threads = 32>
// CHECK-NEXT: ]
func.func @kept(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, lanes = 64, when = "length > 7">]
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @free
// OPTION: schedules [
// OPTION-NEXT: #tile.schedule<mapping = thread, reader = columns, threads = 32>
// OPTION-NEXT: ]
func.func @free(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [0] : tensor<?x?xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}
