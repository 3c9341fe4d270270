// The folder of `truncf` looks at the operand of an `extf`, which is being retyped.
// RUN: tile-run %s --input=2xf16=1.5,-3 | FileCheck %s
// CHECK: 2xf16=1.5,-3

func.func @there_and_back(%x: tensor<2xf16>) -> tensor<2xf16> {
  %wide = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %back = arith.truncf %wide : tensor<2xf32> to tensor<2xf16>
  return %back : tensor<2xf16>
}
