// Adds the squared error of a linear model, sum((x w - y)^2), to %loss. A
// workgroup takes 32 samples of 3 features. fit.py descends its gradient.
tile.kernel @loss(%x: memref<?x3xf32>, %y: memref<?xf32>, %w: memref<3xf32>, %loss: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %block = tile.block_id x
  %first = arith.muli %block, %c32 : index
  %features = tile.load %x[%first, %c0] : memref<?x3xf32> -> tensor<32x3xf32>
  %targets = tile.load %y[%first] : memref<?xf32> -> tensor<32xf32>
  %weights = tile.load %w[%c0] : memref<3xf32> -> tensor<3xf32>

  %row = tile.reshape %weights : tensor<3xf32> -> tensor<1x3xf32>
  %rows = tile.broadcast %row : tensor<1x3xf32> -> tensor<32x3xf32>
  %terms = arith.mulf %features, %rows : tensor<32x3xf32>
  %predictions = tile.reduce sum %terms axis [1] : tensor<32x3xf32> -> tensor<32xf32>
  %errors = arith.subf %predictions, %targets : tensor<32xf32>
  %squares = arith.mulf %errors, %errors : tensor<32xf32>
  %part = tile.reduce sum %squares : tensor<32xf32> -> tensor<f32>
  tile.atomic_add %part, %loss[] : tensor<f32>, memref<f32>
  tile.return
}
