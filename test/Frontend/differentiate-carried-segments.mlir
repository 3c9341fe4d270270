// A maximum by segments has no second candidate, so the loop is no running maximum.
// RUN: tile-opt %s --tile-differentiate -verify-diagnostics -o %t.mlir
// RUN: tile-run %t.mlir --entry=f_vjp --device=reference --input=4xf32=1,5,9,2 \
// RUN:   --input=5xi64=0,2,2,3,4 --input=i64=1 --input=4xf32=10,20,30,40 | FileCheck %s
// CHECK: 4xf32=0,10,30,40

func.func @f(%x: tensor<4xf32>, %offsets: tensor<5xi64>, %n: index) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{its time grows with the square of the trip count}}
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> tensor<4xf32> {
    %m = tile.segment_reduce max %a offsets %offsets : tensor<4xf32>, tensor<5xi64> -> tensor<4xf32>
    scf.yield %m : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
