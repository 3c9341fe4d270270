// Tensors go from Tile to Tile along each kind of edge, and to the host too.

func.func private @printI64(i64)
func.func private @printNewline()

// A checksum that depends on each element's place.
func.func private @show(%x: tensor<?x?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %prime = arith.constant 31 : i64
  %rows = tensor.dim %x, %c0 : tensor<?x?xi64>
  %columns = tensor.dim %x, %c1 : tensor<?x?xi64>
  %hash = scf.for %i = %c0 to %rows step %c1 iter_args(%a = %zero) -> i64 {
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%b = %a) -> i64 {
      %element = tensor.extract %x[%i, %j] : tensor<?x?xi64>
      %scaled = arith.muli %b, %prime : i64
      %next = arith.addi %scaled, %element : i64
      scf.yield %next : i64
    }
    scf.yield %row : i64
  }
  func.call @printI64(%hash) : (i64) -> ()
  func.call @printNewline() : () -> ()
  return
}

func.func private @mix(%x: tensor<?x?xi64>, %k: i64) -> tensor<?x?xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sums = tile.reduce sum %x axis [1] keepdims : tensor<?x?xi64> -> tensor<?x1xi64>
  %rows = tensor.dim %sums, %c0 : tensor<?x1xi64>
  %columns = tensor.dim %x, %c1 : tensor<?x?xi64>
  %all = tile.broadcast %sums sizes [%columns] : tensor<?x1xi64> -> tensor<?x?xi64>
  %ks = tensor.splat %k[%rows, %columns] : tensor<?x?xi64>
  %scaled = arith.muli %x, %ks : tensor<?x?xi64>
  %y = arith.xori %scaled, %all : tensor<?x?xi64>
  return %y : tensor<?x?xi64>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %three = arith.constant -3 : i64
  %data = arith.constant dense<[[1, 2, 3, 4], [5, -6, 7, 8], [9, 10, 11, -12]]> : tensor<3x4xi64>
  %x = tensor.cast %data : tensor<3x4xi64> to tensor<?x?xi64>

  // The host reads one of the carried tensors in each trip, and writes the other.
  %a, %b = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %x, %q = %x) -> (tensor<?x?xi64>, tensor<?x?xi64>) {
    %k = arith.index_cast %i : index to i64
    %isOne = arith.cmpi eq, %i, %c1 : index
    %next = scf.if %isOne -> tensor<?x?xi64> {
      scf.yield %q : tensor<?x?xi64>
    } else {
      %y = func.call @mix(%p, %three) : (tensor<?x?xi64>, i64) -> tensor<?x?xi64>
      scf.yield %y : tensor<?x?xi64>
    }
    func.call @show(%p) : (tensor<?x?xi64>) -> ()
    %changed = tensor.insert %k into %q[%i, %i] : tensor<?x?xi64>
    scf.yield %next, %changed : tensor<?x?xi64>, tensor<?x?xi64>
  }
  func.call @show(%a) : (tensor<?x?xi64>) -> ()
  func.call @show(%b) : (tensor<?x?xi64>) -> ()

  // No trips, and a strided slice.
  %slice = tensor.extract_slice %a[0, 1] [%c2, %c2] [2, 2] : tensor<?x?xi64> to tensor<?x?xi64>
  %same = scf.for %i = %c0 to %c0 step %c1 iter_args(%p = %slice) -> tensor<?x?xi64> {
    %y = func.call @mix(%p, %three) : (tensor<?x?xi64>, i64) -> tensor<?x?xi64>
    scf.yield %y : tensor<?x?xi64>
  }
  func.call @show(%same) : (tensor<?x?xi64>) -> ()

  // The shape changes, down to no rows.
  %last = scf.while (%p = %a) : (tensor<?x?xi64>) -> tensor<?x?xi64> {
    %rows = tensor.dim %p, %c0 : tensor<?x?xi64>
    %goesOn = arith.cmpi sgt, %rows, %c0 : index
    scf.condition(%goesOn) %p : tensor<?x?xi64>
  } do {
  ^bb0(%p: tensor<?x?xi64>):
    %rows = tensor.dim %p, %c0 : tensor<?x?xi64>
    %columns = tensor.dim %p, %c1 : tensor<?x?xi64>
    %fewer = arith.subi %rows, %c1 : index
    %most = tile.reduce max %p axis [0] keepdims : tensor<?x?xi64> -> tensor<1x?xi64>
    %all = tile.broadcast %most sizes [%rows] : tensor<1x?xi64> -> tensor<?x?xi64>
    %y = arith.subi %all, %p : tensor<?x?xi64>
    %rest = tensor.extract_slice %y[0, 0] [%fewer, %columns] [1, 1] : tensor<?x?xi64> to tensor<?x?xi64>
    func.call @show(%y) : (tensor<?x?xi64>) -> ()
    scf.yield %rest : tensor<?x?xi64>
  }
  func.call @show(%last) : (tensor<?x?xi64>) -> ()

  // A reduction in linalg, between two contractions.
  %zero = arith.constant 0 : i64
  %empty = tensor.empty() : tensor<2x2xi64>
  %zeros = linalg.fill ins(%zero : i64) outs(%empty : tensor<2x2xi64>) -> tensor<2x2xi64>
  %m = tensor.cast %same : tensor<?x?xi64> to tensor<2x2xi64>
  %square = linalg.matmul ins(%m, %m : tensor<2x2xi64>, tensor<2x2xi64>) outs(%zeros : tensor<2x2xi64>) -> tensor<2x2xi64>
  %start = arith.constant dense<5> : tensor<2xi64>
  %sums = linalg.reduce { arith.addi } ins(%square : tensor<2x2xi64>) outs(%start : tensor<2xi64>) dimensions = [0]
  %spread = linalg.broadcast ins(%sums : tensor<2xi64>) outs(%empty : tensor<2x2xi64>) dimensions = [1]
  %product = linalg.matmul ins(%spread, %m : tensor<2x2xi64>, tensor<2x2xi64>) outs(%zeros : tensor<2x2xi64>) -> tensor<2x2xi64>
  %shown = tensor.cast %product : tensor<2x2xi64> to tensor<?x?xi64>
  func.call @show(%shown) : (tensor<?x?xi64>) -> ()

  // Another block, and a scalar of each width.
  %wide = func.call @mix(%x, %three) : (tensor<?x?xi64>, i64) -> tensor<?x?xi64>
  %real = arith.sitofp %three : i64 to f32
  %byte = arith.trunci %three : i64 to i8
  %flag = arith.trunci %three : i64 to i1
  %scaled = func.call @scale(%wide, %real, %byte, %flag) : (tensor<?x?xi64>, f32, i8, i1) -> tensor<?x?xi64>
  func.call @show(%scaled) : (tensor<?x?xi64>) -> ()
  return
}

func.func private @scale(%x: tensor<?x?xi64>, %real: f32, %byte: i8, %flag: i1) -> tensor<?x?xi64> {
  cf.br ^next
^next:
  %sum = tile.reduce sum %x keepdims : tensor<?x?xi64> -> tensor<1x1xi64>
  %reals = tensor.splat %real : tensor<1x1xf32>
  %bytes = tensor.splat %byte : tensor<1x1xi8>
  %a = arith.fptosi %reals : tensor<1x1xf32> to tensor<1x1xi64>
  %b = arith.extsi %bytes : tensor<1x1xi8> to tensor<1x1xi64>
  %c = arith.muli %sum, %a : tensor<1x1xi64>
  %d = arith.addi %c, %b : tensor<1x1xi64>
  %flags = tensor.splat %flag : tensor<1x1xi1>
  %e = arith.select %flags, %d, %sum : tensor<1x1xi1>, tensor<1x1xi64>
  %r = tensor.cast %e : tensor<1x1xi64> to tensor<?x?xi64>
  return %r : tensor<?x?xi64>
}
