// A line takes 24 bytes.
tile.kernel @pairs(%x: memref<?xf32>) {
  %i = tile.block_id x
  %t = tile.load %x[%i] : memref<?xf32> -> tensor<2xf32>
  tile.print "secret:", %t : tensor<2xf32>
  tile.return
}

tile.kernel @count(%n: i32, %out: memref<i32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  scf.for %i = %zero to %n step %one : i32 {
    tile.print "trip", %i : i32
  }
  %t = tensor.splat %n : tensor<i32>
  tile.store %t, %out[] : tensor<i32>, memref<i32>
  tile.return
}
