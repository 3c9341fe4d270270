// The mean and variance of each row in one pass, by Welford's method. It stays
// accurate where the mean dwarfs the spread. A workgroup takes one row.
// [[1, 2, 3, 4]] gives [2.5] and [1.25].
//
// A state is a count, a mean, and the sum of squared distances from that mean.
tile.kernel @welford(%x: memref<?x?xf32>, %means: memref<?xf32>, %variances: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<1x64xf32>
  %ones = arith.constant dense<1.0> : tensor<1x64xf32>
  %lane = tile.iota : tensor<1x64xindex>
  %row = tile.block_id x
  %width = memref.dim %x, %c1 : memref<?x?xf32>

  // Each of 64 lanes adds one element at a time to a state of its own.
  %lanes:3 = scf.for %column = %c0 to %width step %c64
      iter_args(%n = %zeros, %mean = %zeros, %m2 = %zeros)
      -> (tensor<1x64xf32>, tensor<1x64xf32>, tensor<1x64xf32>) {
    %t = tile.load %x[%row, %column] : memref<?x?xf32> -> tensor<1x64xf32>
    // No padding is neutral here, so lanes past the row's end are masked.
    %left = arith.subi %width, %column : index
    %lefts = tensor.splat %left : tensor<1x64xindex>
    %inside = arith.cmpi ult, %lane, %lefts : tensor<1x64xindex>
    %value = arith.select %inside, %t, %mean : tensor<1x64xi1>, tensor<1x64xf32>
    %more = arith.addf %n, %ones : tensor<1x64xf32>
    %next_n = arith.select %inside, %more, %n : tensor<1x64xi1>, tensor<1x64xf32>

    %before = arith.subf %value, %mean : tensor<1x64xf32>
    %move = arith.divf %before, %more : tensor<1x64xf32>
    %next_mean = arith.addf %mean, %move : tensor<1x64xf32>
    %after = arith.subf %value, %next_mean : tensor<1x64xf32>
    %next_m2 = math.fma %before, %after, %m2 : tensor<1x64xf32>
    scf.yield %next_n, %next_mean, %next_m2
        : tensor<1x64xf32>, tensor<1x64xf32>, tensor<1x64xf32>
  }

  // A custom reduction merges the states, two at a time.
  %all:3 = tile.reduce custom %lanes#0, %lanes#1, %lanes#2 axis [1]
      identity [0.0 : f32, 0.0 : f32, 0.0 : f32]
      : tensor<1x64xf32>, tensor<1x64xf32>, tensor<1x64xf32>
      -> tensor<1xf32>, tensor<1xf32>, tensor<1xf32> {
  ^bb0(%n_a: f32, %mean_a: f32, %m2_a: f32, %n_b: f32, %mean_b: f32, %m2_b: f32):
    %n = arith.addf %n_a, %n_b : f32
    // Two empty states must not divide by zero.
    %divisor = arith.maximumf %n, %one : f32
    %weight = arith.divf %n_b, %divisor : f32
    %gap = arith.subf %mean_b, %mean_a : f32
    %move = arith.mulf %gap, %weight : f32
    %mean = arith.addf %mean_a, %move : f32
    %within = arith.addf %m2_a, %m2_b : f32
    %scaled = arith.mulf %gap, %n_a : f32
    %m2 = math.fma %scaled, %move, %within : f32
    tile.yield %n, %mean, %m2 : f32, f32, f32
  }
  %variance = arith.divf %all#2, %all#0 : tensor<1xf32>
  tile.store %all#1, %means[%row] : tensor<1xf32>, memref<?xf32>
  tile.store %variance, %variances[%row] : tensor<1xf32>, memref<?xf32>
  tile.return
}
