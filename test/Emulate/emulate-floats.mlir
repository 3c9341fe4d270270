// RUN: tile-opt %s --tile-emulate-floats -split-input-file -verify-diagnostics | FileCheck %s

module attributes {tile.target = #tile.target<backend = "cuda", arch = 90, native = narrow_types|rounding_modes|float_min_max>} {
  gpu.module @kernels {
    // CHECK-LABEL: @native
    // CHECK-NEXT: tile.addf {{.*}} rounding upward flush_to_zero
    // CHECK-NEXT: arith.maximumf
    // CHECK-NEXT: arith.truncf
    gpu.func @native(%a: f32, %b: f32) -> f16 {
      %s = tile.addf %a, %b rounding upward flush_to_zero : f32
      %m = arith.maximumf %s, %a : f32
      %h = tile.truncf %m : f32 to f16
      gpu.return %h : f16
    }

    // A product is rounded first and flushed afterwards.
    // CHECK-LABEL: @product
    // CHECK: %[[P:.*]] = tile.mulf %{{.*}}, %{{.*}} rounding upward : f32
    // CHECK: arith.bitcast %[[P]]
    gpu.func @product(%a: f32, %b: f32) -> f32 {
      %p = tile.mulf %a, %b rounding upward flush_to_zero : f32
      gpu.return %p : f32
    }

    // CHECK-LABEL: @directed_narrowing
    // CHECK-NOT: truncf
    // CHECK: arith.bitcast {{.*}} i16 to bf16
    gpu.func @directed_narrowing(%a: f32) -> bf16 {
      %h = arith.truncf %a downward : f32 to bf16
      gpu.return %h : bf16
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  gpu.module @kernels {
    // CHECK-LABEL: @keys
    // CHECK-NOT: arith.{{minimumf|cmpf}}
    // CHECK: arith.cmpi slt
    gpu.func @keys(%a: f32, %b: f32) -> f32 {
      %m = arith.minimumf %a, %b : f32
      gpu.return %m : f32
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  gpu.module @kernels {
    // CHECK-LABEL: @on_bits
    // CHECK-NOT: {{addf|mulf}}
    // CHECK: gpu.return
    gpu.func @on_bits(%a: f32, %b: f32) -> f32 {
      %s = tile.addf %a, %b rounding toward_zero : f32
      %p = tile.mulf %s, %b : f32
      gpu.return %p : f32
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "cpu", native = narrow_types|rounding_control, index_bits = 64, vector_bytes = 32>} {
  gpu.module @kernels {
    // CHECK-LABEL: @one_mode
    // CHECK-SAME: tile.rounding = 3
    // CHECK: tile.addf {{.*}} rounding upward
    gpu.func @one_mode(%a: vector<8xf32>) -> vector<8xf32> {
      %n = arith.negf %a : vector<8xf32>
      %s = tile.addf %a, %n rounding upward : vector<8xf32>
      gpu.return %s : vector<8xf32>
    }

    // CHECK-LABEL: @two_modes
    // CHECK-NOT: rounding
    // CHECK: gpu.return
    gpu.func @two_modes(%a: vector<8xf32>) -> vector<8xf32> {
      %p = arith.mulf %a, %a : vector<8xf32>
      %s = tile.addf %a, %p rounding upward : vector<8xf32>
      gpu.return %s : vector<8xf32>
    }
  }
}
