// Shapes, control flow and the memory ops of kernels.

// DEFINE: %{run} = tile-run %s --device=reference

// RUN: %{run} --entry=shapes --input=2x1xi32=10,20 --input=i64=3 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=SHAPES
// SHAPES: 2x3xi32=10,11,12,20,21,22
// SHAPES-NEXT: 6xi32=10,11,12,20,21,22
// SHAPES-NEXT: i32=20
func.func @shapes(%x: tensor<?x1xi32>, %n: index) -> (tensor<?x?xi32>, tensor<?xi32>, i32) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x1xi32>
  %wide = tile.broadcast %x sizes [%n] : tensor<?x1xi32> -> tensor<?x?xi32>
  %column = tile.iota axis 1 sizes [%rows, %n] : tensor<?x?xi32>
  %sum = arith.addi %wide, %column : tensor<?x?xi32>
  %flat = tile.reshape %sum : tensor<?x?xi32> -> tensor<?xi32>
  %one = tensor.extract %flat[%n] : tensor<?xi32>
  return %sum, %flat, %one : tensor<?x?xi32>, tensor<?xi32>, i32
}

// RUN: %{run} --entry=divisor --input=3xi32=84,126,210 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=DIVISOR
// DIVISOR: i32=42
func.func @divisor(%x: tensor<?xi32>) -> tensor<i32> {
  %zero = arith.constant 0 : i32
  %r = tile.reduce custom %x identity [0 : i32] : tensor<?xi32> -> tensor<i32> {
  ^bb0(%left: i32, %right: i32):
    %last:2 = scf.while (%a = %left, %b = %right) : (i32, i32) -> (i32, i32) {
      %more = arith.cmpi ne, %b, %zero : i32
      scf.condition(%more) %a, %b : i32, i32
    } do {
    ^bb0(%a: i32, %b: i32):
      %rest = arith.remui %a, %b : i32
      scf.yield %b, %rest : i32, i32
    }
    tile.yield %last#0 : i32
  }
  return %r : tensor<i32>
}

// RUN: %{run} --entry=map \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=MAP
// MAP: 3xi32=1,4,9
func.func @map() -> tensor<3xi32> {
  %x = arith.constant dense<[1, -2, 3]> : tensor<3xi32>
  %r = tile.map %x : tensor<3xi32> -> tensor<3xi32> {
  ^bb0(%a: i32):
    %square = arith.muli %a, %a : i32
    tile.yield %square : i32
  }
  return %r : tensor<3xi32>
}

// RUN: %{run} --entry=runs --input=4xi32=1,2,3,4 --input=6xi32=9 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=RUNS
// RUNS: 6xi32=3,4,0,0,1,2
tile.kernel @runs(%x: memref<?xi32>, %out: memref<?xi32>) {
  %from = arith.constant dense<[1, 99, 0]> : tensor<3xindex>
  %mask = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %to = tile.iota : tensor<3xindex>
  %t = tile.gather %x[%from] mask %mask : memref<?xi32>, tensor<3xindex> -> tensor<3x2xi32>
  tile.scatter %t, %out[%to] : tensor<3x2xi32>, memref<?xi32>, tensor<3xindex>
  tile.return
}

// RUN: %{run} --entry=ticket --input=1xi32=0 --input=3xi32=0 --grid=3 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=TICKET
// TICKET: 1xi32=0
// TICKET-NEXT: 3xi32=0,0,1
tile.kernel @ticket(%counters: memref<?xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant dense<1> : tensor<1xi32>
  %block = tile.block_id x
  %last = tile.ticket %counters[%c0] of %c3 : memref<?xi32>
  scf.if %last {
    tile.store %one, %out[%block] : tensor<1xi32>, memref<?xi32>
  }
  tile.return
}

// RUN: %{run} --entry=vectors --input=2x2xf32=1,2,3,4 --input=1x2xf32=0 \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=VECTORS
// VECTORS: 1x2xf32=104,206
tile.kernel @vectors(%x: memref<?xvector<2xf32>>, %out: memref<?xvector<2xf32>>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant dense<[100.0, 200.0]> : vector<2xf32>
  %t = tile.load %x[%c0] padding %pad : memref<?xvector<2xf32>> -> tensor<3xvector<2xf32>>
  %s = tile.reduce sum %t keepdims : tensor<3xvector<2xf32>> -> tensor<1xvector<2xf32>>
  tile.store %s, %out[%c0] : tensor<1xvector<2xf32>>, memref<?xvector<2xf32>>
  tile.return
}
