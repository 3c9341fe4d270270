// Its schedule makes a tile constant that nothing uses.
// RUN: tile-compile %s --target=cuda --schedule=split --emit=ptx -o - | FileCheck %s
// CHECK: .entry
func.func @main(%x: tensor<0x1x1x4xf64>) -> tensor<1x1xf64> {
  %r = tile.reduce sum %x axis [0, 3] exact : tensor<0x1x1x4xf64> -> tensor<1x1xf64>
  return %r : tensor<1x1xf64>
}
