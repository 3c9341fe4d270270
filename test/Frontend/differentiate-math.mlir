// The derivatives of the ops that the reference lacks, which the test against
// finite differences therefore can't cover.

// RUN: tile-opt %s --tile-differentiate -o %t
// RUN: tile-run %t --entry=f_vjp --input=f64=0.6 --input=f64=0.6 --input=f64=0.6 \
// RUN:   --input=f64=0.75 --input=f64=1.25 --input=f64=1 --input=f64=1 --input=f64=1 \
// RUN:   --input=f64=2 | FileCheck %s
// RUN: %if ptxas %{ tile-run %t --entry=power_vjp --device=cuda-sim --input=4xf64=-2,2,0,0 \
// RUN:   --input=4xi32=3,-1,0,1 --input=4xf64=1 | FileCheck %s --check-prefix=POWER %}

// CHECK:      f64={{2.5$|2.50000000|2.49999999}}
// CHECK-NEXT: f64=-{{2.5$|2.50000000|2.49999999}}
// CHECK-NEXT: f64={{3.125$|3.12500000|3.12499999}}
// CHECK-NEXT: f64={{1.6$|1.60000000|1.59999999}}
// CHECK-NEXT: f64=2.66666666
// CHECK-NEXT: f64=3.08616126
// CHECK-NEXT: f64=2.35040238
// CHECK-NEXT: f64=-0.83021499
!t = tensor<f64>
func.func @f(%a: !t, %b: !t, %c: !t, %d: !t, %e: !t, %f: !t, %g: !t, %h: !t) -> !t {
  %0 = math.asin %a : !t
  %1 = math.acos %b : !t
  %2 = math.atanh %c : !t
  %3 = math.asinh %d : !t
  %4 = math.acosh %e : !t
  %5 = math.sinh %f : !t
  %6 = math.cosh %g : !t
  %7 = math.erfc %h : !t
  %8 = arith.addf %0, %1 : !t
  %9 = arith.addf %8, %2 : !t
  %10 = arith.addf %9, %3 : !t
  %11 = arith.addf %10, %4 : !t
  %12 = arith.addf %11, %5 : !t
  %13 = arith.addf %12, %6 : !t
  %14 = arith.addf %13, %7 : !t
  return %14 : !t
}

// POWER: 4xf64=12,-0.25,0,1
func.func @power(%x: tensor<4xf64>, %n: tensor<4xi32>) -> tensor<4xf64> {
  %y = math.fpowi %x, %n : tensor<4xf64>, tensor<4xi32>
  return %y : tensor<4xf64>
}
