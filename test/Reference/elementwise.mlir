// Element-wise ops, on values for which their near relations differ.

// DEFINE: %{run} = tile-run %s --device=reference

// RUN: %{run} --entry=divisions --input=2xi8=-7,7 --input=2xi8=2,3 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=DIVISIONS
// DIVISIONS: 2xi8=-3,2
// DIVISIONS-NEXT: 2xi8=124,2
// DIVISIONS-NEXT: 2xi8=-4,2
// DIVISIONS-NEXT: 2xi8=-3,3
// DIVISIONS-NEXT: 2xi8=-1,1
func.func @divisions(%a: tensor<2xi8>, %b: tensor<2xi8>)
    -> (tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>) {
  %0 = arith.divsi %a, %b : tensor<2xi8>
  %1 = arith.divui %a, %b : tensor<2xi8>
  %2 = arith.floordivsi %a, %b : tensor<2xi8>
  %3 = arith.ceildivsi %a, %b : tensor<2xi8>
  %4 = arith.remsi %a, %b : tensor<2xi8>
  return %0, %1, %2, %3, %4 : tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>
}

// RUN: %{run} --entry=signs --input=2xi8=-7,100 --input=2xi8=2,1 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=SIGNS
// SIGNS: 2xi8=-2,50
// SIGNS-NEXT: 2xi8=62,50
// SIGNS-NEXT: 2xi8=-28,-56
// SIGNS-NEXT: 2xi8=-7,1
// SIGNS-NEXT: 2xi8=2,1
func.func @signs(%a: tensor<2xi8>, %b: tensor<2xi8>)
    -> (tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>) {
  %0 = arith.shrsi %a, %b : tensor<2xi8>
  %1 = arith.shrui %a, %b : tensor<2xi8>
  %2 = arith.shli %a, %b : tensor<2xi8>
  %3 = arith.minsi %a, %b : tensor<2xi8>
  %4 = arith.minui %a, %b : tensor<2xi8>
  return %0, %1, %2, %3, %4 : tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>
}

// RUN: %{run} --entry=extremes --input=2xf32=nan,-0 --input=2xf32=1,0 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=EXTREMES
// EXTREMES: 2xf32=nan,0
// EXTREMES-NEXT: 2xf32=nan,-0
// EXTREMES-NEXT: 2xf32=1,0
func.func @extremes(%a: tensor<2xf32>, %b: tensor<2xf32>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %0 = arith.maximumf %a, %b : tensor<2xf32>
  %1 = arith.minimumf %a, %b : tensor<2xf32>
  %2 = arith.maxnumf %a, %b : tensor<2xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// RUN: %{run} --entry=integral --input=2xf32=2.5,-1.5 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=INTEGRAL
// INTEGRAL: 2xf32=2,-2
// INTEGRAL-NEXT: 2xf32=3,-1
// INTEGRAL-NEXT: 2xf32=3,-2
// INTEGRAL-NEXT: 2xf32=2,-2
func.func @integral(%a: tensor<2xf32>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %0 = math.floor %a : tensor<2xf32>
  %1 = math.ceil %a : tensor<2xf32>
  %2 = math.round %a : tensor<2xf32>
  %3 = math.roundeven %a : tensor<2xf32>
  return %0, %1, %2, %3 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// RUN: %{run} --entry=transcendental --input=2xf32=1,4 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=TRANSCENDENTAL
// TRANSCENDENTAL: 2xf32=1,2
// TRANSCENDENTAL-NEXT: 2xf32=2.7182817,54.59815
// TRANSCENDENTAL-NEXT: 2xf32=0,2
func.func @transcendental(%a: tensor<2xf32>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %0 = math.sqrt %a : tensor<2xf32>
  %1 = math.exp %a : tensor<2xf32>
  %2 = math.log2 %a : tensor<2xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// RUN: %{run} --entry=casts --input=i8=-2 --input=f32=-2049.5 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=CASTS
// CASTS: i32=-2
// CASTS-NEXT: i32=254
// CASTS-NEXT: f16=254
// CASTS-NEXT: i16=-2049
// CASTS-NEXT: f16=-2050
// CASTS-NEXT: f16=-2048
func.func @casts(%a: i8, %x: f32)
    -> (i32, i32, f16, i16, f16, f16) {
  %0 = arith.extsi %a : i8 to i32
  %1 = arith.extui %a : i8 to i32
  %2 = arith.uitofp %a : i8 to f16
  %3 = arith.fptosi %x : f32 to i16
  %4 = arith.truncf %x : f32 to f16
  %5 = tile.truncf %x rounding upward : f32 to f16
  return %0, %1, %2, %3, %4, %5 : i32, i32, f16, i16, f16, f16
}

// RUN: %{run} --entry=rounded --input=2xf32=1,0x1p-127 --input=2xf32=0x1p-30,4 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=ROUNDED
// ROUNDED: 2xf32=1.0000001,4.0000005
// ROUNDED-NEXT: 2xf32=1.0000001,4
// ROUNDED-NEXT: 2xf32=1,0
func.func @rounded(%a: tensor<2xf32>, %b: tensor<2xf32>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %0 = tile.addf %a, %b rounding upward : tensor<2xf32>
  %1 = tile.addf %a, %b rounding upward flush_to_zero : tensor<2xf32>
  %2 = tile.mulf %a, %a flush_to_zero : tensor<2xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}
