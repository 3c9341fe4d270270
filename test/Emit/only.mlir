// RUN: tile-opt %s --tile-emit=only=1 | FileCheck %s

// The second schedule alone gets a kernel, and the first keeps its guard.
// CHECK: tile.kernel private @tile_rows_block
// CHECK-NOT: tile.kernel
// CHECK: tile.variant "thread" if
// CHECK-NEXT: tile.check limit %false{{.*}}left out of the program
// CHECK: tile.variant "block" if
// CHECK: tile.dispatch @tile_rows_block
module attributes {tile.target = #tile.target<backend = "vulkan">} {
func.func @rows(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [
    #tile.schedule<mapping = thread, reader = rows, threads = 64, when = "length < 9">,
    #tile.schedule<mapping = block, reader = rows, strided = true, threads = 64, lanes = 64>]
  return %r : tensor<?xf32>
}
}
