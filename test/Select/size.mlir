// RUN: tile-opt %s --tile-attach-target=backend=cpu --tile-fuse --tile-select | grep -n '' | FileCheck %s
// RUN: tile-opt %s --tile-attach-target=backend=cuda --tile-fuse --tile-select | grep -n '' | FileCheck %s
// RUN: tile-opt %s --tile-attach-target=backend=vulkan --tile-fuse --tile-select | grep -n '' | FileCheck %s
// RUN: tile-opt %s --tile-attach-target=backend=webgpu --tile-fuse --tile-select | grep -n '' | FileCheck %s

// With all its variants, a dynamic row sum fits on one screen.
// CHECK: #tile.schedule
// CHECK-NOT: {{^}}40:
func.func @rows(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}
