// RUN: tile-compile %s --target=cpu --entry=upward --arch=avx512 --emit=llvm -o - \
// RUN:   | FileCheck %s --check-prefix=UPWARD
// RUN: tile-compile %s --target=cpu --entry=bytes --arch=neon --emit=llvm -o - \
// RUN:   | FileCheck %s --check-prefix=BYTES
// RUN: not tile-compile %s --target=cpu --arch=sm_90 -o %t 2>&1 | FileCheck %s --check-prefix=ARCH
// ARCH: error: {{.*}}expected the architecture avx512, avx2, sse2 or neon, got 'sm_90'

// UPWARD: @llvm.set.rounding(i32 2)
// UPWARD: @llvm.experimental.constrained.fadd.v16f32
// UPWARD: @llvm.set.rounding(i32 1)
// UPWARD: "target-cpu"="x86-64-v4"
func.func @upward(%x: tensor<?xf32>) -> tensor<f32> {
  %r = tile.reduce sum %x rounding upward : tensor<?xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// BYTES: target triple = "aarch64
// BYTES: @llvm.smax.v16i8
// Without this order, AArch64 may merge partial results before they arrive. No
// run on x86-64 would show that, even under an emulator.
// BYTES: atomicrmw add {{.*}} acq_rel
func.func @bytes(%x: tensor<?xi8>) -> tensor<i64> {
  %r = tile.reduce argmax %x : tensor<?xi8> -> tensor<i64>
  return %r : tensor<i64>
}

// The rest run, with this processor's instructions and with the fewest.
// RUN: tile-compile %s --target=cpu -o %t.best
// RUN: tile-compile %s --target=cpu --arch=%baseline_arch -o %t.least
// RUN: bash %S/Inputs/host.sh %t.best | FileCheck %S/Inputs/host.sh
// RUN: bash %S/Inputs/host.sh %t.least | FileCheck %S/Inputs/host.sh

func.func @divide(%x: tensor<3xi32>, %y: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>) {
  %q = arith.floordivsi %x, %y : tensor<3xi32>
  %r = arith.remsi %x, %y : tensor<3xi32>
  return %q, %r : tensor<3xi32>, tensor<3xi32>
}

func.func @narrow(%x: tensor<3xf64>, %n: tensor<3xi32>)
    -> (tensor<3xf16>, tensor<3xbf16>, tensor<3xf64>) {
  %h = arith.truncf %x : tensor<3xf64> to tensor<3xf16>
  %b = arith.sitofp %n : tensor<3xi32> to tensor<3xbf16>
  %square = arith.mulf %h, %h : tensor<3xf16>
  %wide = arith.extf %square : tensor<3xf16> to tensor<3xf64>
  return %h, %b, %wide : tensor<3xf16>, tensor<3xbf16>, tensor<3xf64>
}

func.func @library(%x: tensor<2xf32>, %h: tensor<2xf16>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf16>, tensor<2xi1>) {
  %l = math.log1p %x : tensor<2xf32>
  %e = math.exp %x : tensor<2xf32>
  %c = math.cbrt %h : tensor<2xf16>
  %i = math.isinf %h : tensor<2xf16>
  return %l, %e, %c, %i : tensor<2xf32>, tensor<2xf32>, tensor<2xf16>, tensor<2xi1>
}

tile.kernel @stray(%x: memref<?xi32>, %at: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %words = tile.load %at[%c0] : memref<4xi64> -> tensor<4xi64>
  %i = arith.index_cast %words : tensor<4xi64> to tensor<4xindex>
  %t = tile.gather %x[%i] : memref<?xi32>, tensor<4xindex> -> tensor<4xi32>
  %twice = arith.addi %t, %t : tensor<4xi32>
  tile.scatter %twice, %x[%i] : tensor<4xi32>, memref<?xi32>, tensor<4xindex>
  tile.return
}

func.func @from_long(%n: tensor<2xi64>) -> tensor<2xf64> {
  %b = arith.sitofp %n : tensor<2xi64> to tensor<2xbf16>
  %wide = arith.extf %b : tensor<2xbf16> to tensor<2xf64>
  return %wide : tensor<2xf64>
}

func.func @rows(%x: tensor<?x?xf32>) -> tensor<f32> {
  %p = tile.reduce prod %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  %s = tile.reduce sum %p : tensor<?xf32> -> tensor<f32>
  return %s : tensor<f32>
}

tile.kernel @far(%x: memref<?xi32>, %at: index) {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%at] : memref<?xi32> -> tensor<4xi32>
  %lanes = tile.iota : tensor<4xi32>
  tile.store %t, %x[%c0] : tensor<4xi32>, memref<?xi32>
  tile.store %lanes, %x[%at] : tensor<4xi32>, memref<?xi32>
  tile.return
}

// The loop never ends if one operand is zero.
func.func @multiples(%x: tensor<2x3xi32>) -> (tensor<3xi32>, tensor<2xi32>) {
  %columns = tile.reduce custom %x axis [0] identity [1 : i32] : tensor<2x3xi32> -> tensor<3xi32> {
  ^bb0(%a: i32, %b: i32):
    %lcm:2 = scf.while (%p = %a, %q = %b) : (i32, i32) -> (i32, i32) {
      %differ = arith.cmpi ne, %p, %q : i32
      scf.condition(%differ) %p, %q : i32, i32
    } do {
    ^bb0(%p: i32, %q: i32):
      %lags = arith.cmpi slt, %p, %q : i32
      %p_next = arith.addi %p, %a : i32
      %q_next = arith.addi %q, %b : i32
      %r = arith.select %lags, %p_next, %p : i32
      %s = arith.select %lags, %q, %q_next : i32
      scf.yield %r, %s : i32, i32
    }
    tile.yield %lcm#0 : i32
  }
  %rows = tile.reduce custom %x axis [1] identity [1 : i32] : tensor<2x3xi32> -> tensor<2xi32> {
  ^bb0(%a: i32, %b: i32):
    %lcm:2 = scf.while (%p = %a, %q = %b) : (i32, i32) -> (i32, i32) {
      %differ = arith.cmpi ne, %p, %q : i32
      scf.condition(%differ) %p, %q : i32, i32
    } do {
    ^bb0(%p: i32, %q: i32):
      %lags = arith.cmpi slt, %p, %q : i32
      %p_next = arith.addi %p, %a : i32
      %q_next = arith.addi %q, %b : i32
      %r = arith.select %lags, %p_next, %p : i32
      %s = arith.select %lags, %q, %q_next : i32
      scf.yield %r, %s : i32, i32
    }
    tile.yield %lcm#0 : i32
  }
  return %columns, %rows : tensor<3xi32>, tensor<2xi32>
}
