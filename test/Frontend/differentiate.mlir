// RUN: tile-opt %s --tile-differentiate -verify-diagnostics | tile-opt | FileCheck %s
// RUN: tile-opt %s --tile-differentiate=entry=sum | FileCheck %s --check-prefix=ONE
// RUN: not tile-opt %s --tile-differentiate=entry=no_float_result 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE

// ONE-NOT: _vjp
// ONE:     @sum_vjp
// ONE-NOT: _vjp
// NONE: error: expected 'no_float_result' to name a function from floats to floats, or a kernel that writes floats

// Only floats have gradients, and a scalar's is a tensor. A result that no
// gradient reaches may come from any op.
// CHECK-LABEL: func.func private @signature_vjp
// CHECK-SAME:  (%{{.*}}: tensor<4xi32>, %{{.*}}: tensor<4xf32>, %{{.*}}: f16, %[[G:.*]]: tensor<4xf32>)
// CHECK-SAME:  -> (tensor<4xf32>, tensor<f16>)
// CHECK-NEXT:  %[[ZERO:.*]] = arith.constant dense<0.0{{.*}}> : tensor<f16>
// CHECK-NEXT:  return %[[G]], %[[ZERO]]
func.func private @signature(%i: tensor<4xi32>, %x: tensor<4xf32>, %s: f16)
    -> (tensor<4xi32>, tensor<4xf32>) {
  %bits = arith.bitcast %x : tensor<4xf32> to tensor<4xi32>
  return %bits, %x : tensor<4xi32>, tensor<4xf32>
}

// CHECK-NOT: @no_float_result_vjp
func.func @no_float_result(%x: tensor<4xf32>) -> tensor<i32> {
  %i = tile.reduce argmax %x : tensor<4xf32> -> tensor<i32>
  return %i : tensor<i32>
}

// CHECK-NOT: @declaration_vjp
func.func private @declaration(f32) -> f32

// CHECK-NOT: @writes_no_floats_vjp
tile.kernel @writes_no_floats(%x: memref<f32>) {
  %t = tile.load %x[] : memref<f32> -> tensor<f32>
  tile.print "x", %t : tensor<f32>
  tile.return
}

// The sums themselves are not computed, even for their shapes.
// CHECK-LABEL: @sum_vjp
// CHECK-SAME:  (%[[X:.*]]: tensor<?x?xf16>, %{{.*}}: tensor<f32>) -> tensor<?x?xf16>
// CHECK-NOT:   tile.reduce
// CHECK:       arith.truncf %{{.*}} : tensor<?xf32> to tensor<?xf16>
// CHECK:       %[[N:.*]] = tensor.dim %[[X]], %c1
// CHECK:       tile.broadcast %{{.*}} sizes [%[[N]]] : tensor<?x1xf16> -> tensor<?x?xf16>
// CHECK-NEXT:  return
func.func @sum(%x: tensor<?x?xf16>) -> tensor<f32> {
  %rows = tile.reduce sum %x axis [1] exact : tensor<?x?xf16> -> tensor<?xf32>
  %all = tile.reduce sum %rows : tensor<?xf32> -> tensor<f32>
  return %all : tensor<f32>
}

// What is computed again keeps its modes.
// CHECK-LABEL: @casts_vjp
// CHECK:       %[[H:.*]] = tile.truncf %{{.*}} rounding upward
// CHECK:       arith.truncf %{{.*}} : tensor<4xf64> to tensor<4xf16>
// CHECK:       arith.mulf %{{.*}}, %[[H]]
// CHECK:       arith.extf %{{.*}} : tensor<4xf16> to tensor<4xf32>
func.func @casts(%x: tensor<4xf32>) -> tensor<4xf64> {
  %h = tile.truncf %x rounding upward : tensor<4xf32> to tensor<4xf16>
  %square = arith.mulf %h, %h : tensor<4xf16>
  %wide = arith.extf %square : tensor<4xf16> to tensor<4xf64>
  return %wide : tensor<4xf64>
}

// An op without a rule is fine where it doesn't vary with a float input.
// CHECK-LABEL: @constant_factor_vjp
// CHECK:       %[[F:.*]] = arith.bitcast
// CHECK:       arith.mulf %{{.*}}, %[[F]]
func.func @constant_factor(%x: tensor<4xf32>, %bits: tensor<4xi32>) -> tensor<4xf32> {
  %factor = arith.bitcast %bits : tensor<4xi32> to tensor<4xf32>
  %y = arith.mulf %x, %factor : tensor<4xf32>
  return %y : tensor<4xf32>
}

// The adjoint writes nothing but gradients, and prints nothing.
// CHECK-LABEL: tile.kernel @accesses_vjp
// CHECK-SAME:  %{{.*}}: index, %{{.*}}: memref<?xi32>, %{{[^:]*}}: memref<?xf32>, %{{[^:]*}}: memref<f32>,
// CHECK-SAME:  %[[DX:[^:]*]]: memref<?xf32>, %[[DY:[^:]*]]: memref<?xf32>, %[[DSUM:[^:]*]]: memref<f32>)
// CHECK-SAME:  workgroup_size = 50
// CHECK:       tile.check {{.*}} "expected the gradient in argument 5 to have extent {} along axis 0, got {}"
// CHECK:       tile.check {{.*}} "expected the gradient in argument 6
// CHECK-NEXT:  tile.load %[[DSUM]][]
// CHECK-NOT:   tile.{{store|print|atomic_add}}
// CHECK:       tile.load %[[DY]][%[[I:.*]]]
// CHECK-NEXT:  %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK-NEXT:  tile.store %[[ZERO]], %[[DY]][%[[I]]]
// CHECK-NEXT:  %[[BOTH:.*]] = arith.addf
// CHECK-NEXT:  tile.atomic_add %[[BOTH]], %[[DX]][%[[I]]]
// CHECK-NEXT:  tile.return
tile.kernel @accesses(%x: memref<?xf32>, %i: index, %ids: memref<?xi32>, %y: memref<?xf32>,
                      %sum: memref<f32>) attributes {workgroup_size = 50 : i32} {
  %t = tile.load %x[%i] : memref<?xf32> -> tensor<8xf32>
  tile.print "t", %t : tensor<8xf32>
  %whole = arith.fptosi %t : tensor<8xf32> to tensor<8xi32>
  tile.store %whole, %ids[%i] : tensor<8xi32>, memref<?xi32>
  tile.store %t, %y[%i] : tensor<8xf32>, memref<?xf32>
  %s = tile.reduce sum %t : tensor<8xf32> -> tensor<f32>
  tile.atomic_add %s, %sum[] : tensor<f32>, memref<f32>
  tile.return
}

// An accumulation reverses as one loop. It sums the gradient of a half in f32.
// CHECK-LABEL: @accumulation_vjp
// CHECK:       scf.for {{.*}} -> (tensor<8xf16>, tensor<8xf32>)
// CHECK-NOT:   scf.for
// CHECK:       tile.return
tile.kernel @accumulation(%x: memref<?xf16>, %n: index, %y: memref<8xf16>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %w = tile.load %x[%c0] : memref<?xf16> -> tensor<8xf16>
  %r = scf.for %i = %c8 to %n step %c8 iter_args(%sum = %w) -> tensor<8xf16> {
    %t = tile.load %x[%i] : memref<?xf16> -> tensor<8xf16>
    %next = math.fma %t, %w, %sum : tensor<8xf16>
    scf.yield %next : tensor<8xf16>
  }
  tile.store %r, %y[%c0] : tensor<8xf16>, memref<8xf16>
  tile.return
}

// A running maximum is found, its ties are counted, and they get their shares.
// CHECK-LABEL:   @running_maximum_vjp
// CHECK-COUNT-3: scf.for
// CHECK-NOT:     scf.for
// CHECK:         tile.return
tile.kernel @running_maximum(%x: memref<?xf32>, %n: index, %y: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %zeros = arith.constant dense<0.0> : tensor<8xf32>
  %r = scf.for %i = %c0 to %n step %c8 iter_args(%seen = %zeros) -> tensor<8xf32> {
    %t = tile.load %x[%i] : memref<?xf32> -> tensor<8xf32>
    %next = arith.maximumf %t, %seen : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  tile.store %r, %y[%c0] : tensor<8xf32>, memref<8xf32>
  tile.return
}

// CHECK-LABEL: @recurrence_vjp
// CHECK:       scf.for unsigned
// CHECK:       %[[TRIP:.*]] = arith.addi
// CHECK-NEXT:  scf.for unsigned %{{.*}} to %[[TRIP]]
func.func @recurrence(%x: f32, %from: i32, %to: i32, %step: i32) -> f32 {
  // expected-warning @+1 {{the gradient needs the values that this loop carries, so its time grows with the square of the trip count}}
  %r = scf.for unsigned %i = %from to %to step %step iter_args(%v = %x) -> f32 : i32 {
    %next = math.sin %v : f32
    scf.yield %next : f32
  }
  return %r : f32
}
