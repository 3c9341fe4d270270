// What test/page/compiled.js runs.

func.func @rows(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}

func.func @range(%x: tensor<5xi8>) -> (tensor<i8>, tensor<i8>) {
  %low = tile.reduce min %x : tensor<5xi8> -> tensor<i8>
  %high = tile.reduce max %x : tensor<5xi8> -> tensor<i8>
  return %low, %high : tensor<i8>, tensor<i8>
}

func.func @groups(%x: tensor<?xf32>, %offsets: tensor<?xi32>, %ids: tensor<?xi32>, %n: index)
    -> (tensor<?xf32>, tensor<?xf32>) {
  %sums = tile.segment_reduce sum %x offsets %offsets : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %running = tile.scan sum %sums axis 0 : tensor<?xf32> -> tensor<?xf32>
  %peaks = tile.segment_reduce max %x ids %ids segments %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %running, %peaks : tensor<?xf32>, tensor<?xf32>
}

// Each workgroup sums a row and adds `extra`.
tile.kernel @kernel(%x: memref<?x4xf32>, %extra: f32, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %row = tile.block_id x
  %t = tile.load %x[%row, %c0] : memref<?x4xf32> -> tensor<1x4xf32>
  %s = tile.reduce sum %t axis [1] : tensor<1x4xf32> -> tensor<1xf32>
  %e = tensor.splat %extra : tensor<1xf32>
  %r = arith.addf %s, %e : tensor<1xf32>
  tile.store %r, %out[%row] : tensor<1xf32>, memref<?xf32>
  tile.return
}

// A line takes 20 bytes, and compiled.test.js makes room for three and a half.
tile.kernel @show(%x: f32) {
  tile.print "x is", %x : f32
  tile.return
}
