// RUN: tile-opt %s --tile-attach-target='backend=cuda arch=sm_90' | FileCheck %s --check-prefix=HOPPER
// RUN: tile-opt %s --tile-attach-target | FileCheck %s --check-prefix=TURING
// RUN: tile-opt %s --tile-attach-target=backend=vulkan | FileCheck %s --check-prefix=KEPT
// RUN: not tile-opt %s --tile-attach-target=arch=sm_70 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tile-opt %s --tile-attach-target=backend=metal 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: echo | not tile-opt --tile-schedule 2>&1 | FileCheck %s --check-prefix=ABSENT

// HOPPER: backend = "cuda", arch = 90, native = {{.*}}float_min_max
// TURING: backend = "cuda", arch = 75
// TURING-NOT: float_min_max
// KEPT: #tile.target<backend = "vulkan", multiprocessors = 7>
// OLD: error: expected one of the architectures sm_75, {{.*}}, got 'sm_70'
// UNKNOWN: error: expected the target cpu, cuda, vulkan or webgpu, got 'metal'
// ABSENT: error: the module has no 'tile.target'
module attributes {tile.target = #tile.target<backend = "vulkan", multiprocessors = 7>} {
}
