// What LinkedTest.cpp is linked with.

func.func @rows(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}

func.func @scalars(%flag: i1, %byte: i8, %half: f16, %real: f32, %wide: i64) -> tensor<5xf32> {
  %a = arith.uitofp %flag : i1 to f32
  %b = arith.sitofp %byte : i8 to f32
  %c = arith.extf %half : f16 to f32
  %d = arith.sitofp %wide : i64 to f32
  %list = tensor.from_elements %a, %b, %c, %real, %d : tensor<5xf32>
  %scales = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
  %r = arith.mulf %list, %scales : tensor<5xf32>
  return %r : tensor<5xf32>
}

func.func @ragged(%x: tensor<?xf32>, %offsets: tensor<?xi32>) -> tensor<?xf32> {
  %sums = tile.segment_reduce sum %x offsets %offsets : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %running = tile.scan sum %sums axis 0 : tensor<?xf32> -> tensor<?xf32>
  return %running : tensor<?xf32>
}

tile.kernel @count(%total: memref<1xf32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant dense<1.0> : tensor<1xf32>
  tile.atomic_add %one, %total[%c0] : tensor<1xf32>, memref<1xf32>
  tile.return
}
