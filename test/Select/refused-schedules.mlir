// RUN: tile-opt %s --tile-attach-target=backend=webgpu --tile-select -verify-diagnostics

func.func @range(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{can't have schedule 0: expected 'unroll' to be from 1 to 64, got 1000}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, unroll = 1000>]
  return %r : tensor<?xf32>
}

func.func @power(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected 'vector' to be a power of two from 1 to 64, got 3}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, vector = 3>]
  return %r : tensor<?xf32>
}

func.func @threads(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected from 32 to 256 'threads', got}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 512>]
  return %r : tensor<?xf32>
}

func.func @other_target(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected no 'strip_' reader for the back end webgpu}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = thread, reader = strip_rows, capacity = 8>]
  return %r : tensor<?xf32>
}

func.func @unused(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected no 'streams' for this reader}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, streams = 2>]
  return %r : tensor<?xf32>
}

func.func @wide(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected a vector of at most 16 bytes}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, vector = 8>]
  return %r : tensor<?xf32>
}

func.func @wrong_axis(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected a vector of 1, as the innermost axis is reduced}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = columns, threads = 64, vector = 4>]
  return %r : tensor<?xf32>
}

func.func @dynamic_packs(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected rows of a static length}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = thread, reader = packed_rows, threads = 64>]
  return %r : tensor<?xf32>
}

func.func @no_parts(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected 'parts' for a split}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = split, reader = rows, threads = 64>]
  return %r : tensor<?xf32>
}

func.func @no_ticket(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{as the target lacks device_ordering}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, parts = "2">]
  return %r : tensor<?xf32>
}

func.func @unknown_name(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected a number or one of across_stride, along_stride, batches, groups, lanes, length, lines, multiprocessors, parts, run at 'size < 4'}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, when = "size < 4">]
  return %r : tensor<?xf32>
}

func.func @no_condition(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected a condition at 'length + 1'}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, when = "length + 1">]
  return %r : tensor<?xf32>
}

func.func @unclosed(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected ')' at the end of a formula}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, when = "(length < 4">]
  return %r : tensor<?xf32>
}

func.func @mixed(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected a condition on each side at 'and lines < 3'}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, when = "length and lines < 3">]
  return %r : tensor<?xf32>
}

func.func @bad_reason(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected two numbers in parentheses}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, why = "{min(lines)}">]
  return %r : tensor<?xf32>
}
