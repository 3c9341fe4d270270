// Scalar ops at the values where lowerings go wrong. scalar-ops.sh runs them.

func.func @classify(%x: tensor<3xf32>) -> (tensor<3xi1>, tensor<3xi1>, tensor<3xf32>) {
  %nan = arith.cmpf uno, %x, %x : tensor<3xf32>
  %finite = math.isfinite %x : tensor<3xf32>
  %twos = arith.constant dense<2.0> : tensor<3xf32>
  %signed = math.copysign %twos, %x : tensor<3xf32>
  return %nan, %finite, %signed : tensor<3xi1>, tensor<3xi1>, tensor<3xf32>
}

// An `index` has 64 bits, however narrow the kernel's addresses are.
func.func @wide_index(%x: tensor<?xi64>, %n: index) -> tensor<i64> {
  %c0 = arith.constant 0 : index
  %length = tensor.dim %x, %c0 : tensor<?xi64>
  %product = arith.muli %length, %n : index
  %scalar = arith.index_cast %product : index to i64
  %splat = tensor.splat %scalar[%length] : tensor<?xi64>
  %y = arith.addi %x, %splat : tensor<?xi64>
  %max = tile.reduce max %y : tensor<?xi64> -> tensor<i64>
  return %max : tensor<i64>
}

func.func @shifts(%x: tensor<2xi64>, %n: tensor<2xi64>) -> (tensor<2xi64>, tensor<2xi64>) {
  %left = arith.shli %x, %n : tensor<2xi64>
  %right = arith.shrui %x, %n : tensor<2xi64>
  return %left, %right : tensor<2xi64>, tensor<2xi64>
}

func.func @remainder(%x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %r = arith.remsi %x, %y : tensor<2xi32>
  return %r : tensor<2xi32>
}

func.func @flags(%x: tensor<3xi1>, %y: tensor<3xi1>) -> (tensor<3xi1>, tensor<3xi1>) {
  %sum = arith.addi %x, %y : tensor<3xi1>
  %max = arith.maxsi %x, %y : tensor<3xi1>
  return %sum, %max : tensor<3xi1>, tensor<3xi1>
}

tile.kernel @narrow_loop(%out: memref<i8>, %from: i8, %to: i8) {
  %c0 = arith.constant 0 : i8
  %c2 = arith.constant 2 : i8
  %sum = scf.for %i = %from to %to step %c2 iter_args(%s = %c0) -> i8 : i8 {
    %next = arith.addi %s, %i : i8
    scf.yield %next : i8
  }
  %t = tensor.splat %sum : tensor<i8>
  tile.store %t, %out[] : tensor<i8>, memref<i8>
  tile.return
}

tile.kernel @table(%out: memref<2x5xi32>) attributes {workgroup_size = 3 : i32} {
  %c0 = arith.constant 0 : index
  %t = arith.constant dense<[[3, 1, 4, 1, 5], [9, 2, 6, 5, 8]]> : tensor<2x5xi32>
  tile.store %t, %out[%c0, %c0] : tensor<2x5xi32>, memref<2x5xi32>
  tile.return
}

func.func @nothing(%x: tensor<?x?xi8>) -> tensor<?xi8> {
  %r = tile.reduce max %x axis [1] : tensor<?x?xi8> -> tensor<?xi8>
  return %r : tensor<?xi8>
}
