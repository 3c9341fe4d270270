// RUN: tile-opt %s --tile-attach-target --tile-select -verify-diagnostics

!all = tensor<4x4xf32>
!line = tensor<4xf32>

func.func @other_axes(%x: !all) -> (!line, !line) {
  %r:2 = tile.fused -> !line, !line {
    %a = tile.reduce sum %x axis [0] : !all -> !line
    // expected-error @+1 {{expected the axes of the first reduction}}
    %b = tile.reduce sum %x axis [1] : !all -> !line
    tile.yield %a, %b : !line, !line
  }
  return %r#0, %r#1 : !line, !line
}

func.func @other_lines(%x: !all) -> !all {
  %r = tile.fused -> !all {
    %s = tile.reduce sum %x axis [1] : !all -> !line
    %row = tile.reshape %s : !line -> tensor<1x4xf32>
    // expected-error @+1 {{expected to stretch the reduced axes}}
    %b = tile.broadcast %row : tensor<1x4xf32> -> !all
    tile.yield %b : !all
  }
  return %r : !all
}

func.func @rearranged(%x: !all) -> !all {
  %r = tile.fused -> !all {
    %e = math.exp %x : !all
    // expected-error @+1 {{can't rearrange what its 'tile.fused' computes}}
    %t = tile.transpose %e [1, 0] : !all -> !all
    tile.yield %t : !all
  }
  return %r : !all
}

func.func @two_shapes(%x: !all, %y: !line) -> (!all, !line) {
  // expected-error @+1 {{expected tensors of one shape, got 'tensor<4x4xf32>' and 'tensor<4xf32>'}}
  %r:2 = tile.fused -> !all, !line {
    tile.yield %x, %y : !all, !line
  }
  return %r#0, %r#1 : !all, !line
}

// expected-error @+1 {{expected a 'tile.fused' to give result 0; run --tile-fuse first}}
func.func @not_stored(%x: !all) -> !all {
  return %x : !all
}

func.func @not_fused(%x: !all) -> !line {
  // expected-error @+1 {{expected to be in a 'tile.fused'; run --tile-fuse first}}
  %s = tile.reduce sum %x axis [1] : !all -> !line
  return %s : !line
}
