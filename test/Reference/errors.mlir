// What the interpreter can't run is a diagnostic, and never a crash.

// DEFINE: %{run} = tile-run %s --device=reference

// RUN: not %{run} --entry=divide --input=2xi32=1 --input=2xi32=1,0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIVIDE-1
// DIVIDE-1: errors.mlir:[[#]]:[[#]]: error: division by zero
// RUN: not %{run} --entry=divide --input=2xi32=1 --input=3xi32=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIVIDE-2
// DIVIDE-2: expected operands of one shape, got [2] and [3]
// RUN: not %{run} --entry=divide --input=2xi32=1 --input=2xf32=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIVIDE-3
// DIVIDE-3: {{(argument|input).*}}f32
// RUN: not %{run} --entry=divide --input=2xi32=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIVIDE-4
// DIVIDE-4: 2 {{(argument|input)s.*}}1
func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.divsi %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}

// RUN: not %{run} --entry=unknown_op --input=i32=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN-OP
// UNKNOWN-OP: 'arith.mului_extended' op is not supported by the reference
func.func @unknown_op(%a: i32) -> i32 {
  %low, %high = arith.mului_extended %a, %a : i32
  return %high : i32
}

// RUN: not %{run} --entry=unknown_type --input=i8=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN-TYPE
// UNKNOWN-TYPE: the reference can't hold a value of type 'i128'
func.func @unknown_type(%a: i8) -> i8 {
  %wide = arith.extsi %a : i8 to i128
  return %a : i8
}

// RUN: not %{run} --entry=sizes --input=i64=-1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SIZES-1
// SIZES-1: expected extents of at least 0, got [-1, -1]
// RUN: not %{run} --entry=sizes --input=i64=1099511627776 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SIZES-2
// SIZES-2: is beyond the reference's limit
// RUN: not %{run} --entry=sizes --input=i64=3 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SIZES-3
// SIZES-3: can't arrange 9 elements as 'tensor<?x2xi32>'
func.func @sizes(%n: index) -> i32 {
  %square = tile.iota sizes [%n, %n] : tensor<?x?xi32>
  %pairs = tile.reshape %square : tensor<?x?xi32> -> tensor<?x2xi32>
  %r = tensor.extract %pairs[%n, %n] : tensor<?x2xi32>
  return %r : i32
}

// RUN: not %{run} --entry=step --input=i32=0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STEP
// STEP: expected a positive step, got 0
func.func @step(%n: i32) -> i32 {
  scf.for %i = %n to %n step %n : i32 {
  }
  return %n : i32
}

// RUN: not %{run} --entry=memory --input=4xi32=0 --input=i64=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MEMORY
// MEMORY: writes element 2 twice
tile.kernel @memory(%x: memref<?xi32>, %at: index) {
  %i = tensor.splat %at : tensor<2xindex>
  %t = tile.gather %x[%i] : memref<?xi32>, tensor<2xindex> -> tensor<2x2xi32>
  tile.scatter %t, %x[%i] : tensor<2x2xi32>, memref<?xi32>, tensor<2xindex>
  tile.return
}
