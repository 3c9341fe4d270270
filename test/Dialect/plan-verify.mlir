// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected no results, got 1}}
tile.plan @result() -> f32 {
  tile.return
}

// -----

// expected-error @below {{expected argument 0 to be a scalar, or a strided memref of rank 0 to 8}}
tile.plan @tensor_argument(%x: tensor<4xf32>) {
  tile.return
}

// -----

// expected-error @below {{expected the results to come last, but argument 1 follows one}}
tile.plan @result_first(%out: memref<f32> {tile.result}, %x: memref<f32>) {
  tile.return
}

// -----

func.func @stray_query() {
  // expected-error @below {{expects parent op 'tile.plan'}}
  %s = tile.query multiprocessors
  return
}

// -----

func.func @stray_check(%ok: i1) {
  scf.if %ok {
    // expected-error @below {{expects parent op to be one of 'tile.plan, tile.variant, tile.kernel, func.func'}}
    tile.check %ok, "no"
  }
  return
}

// -----

func.func @stray_result_shape(%m: memref<f32>) {
  // expected-error @below {{expects parent op 'tile.plan'}}
  tile.result_shape %m [] : memref<f32>
  return
}

// -----

func.func @stray_scratch(%n: index) {
  // expected-error @below {{expects parent op 'tile.plan'}}
  %s = tile.scratch %n : memref<?xf32>
  return
}

// -----

func.func @stray_bind(%m: memref<f32>, %n: index) {
  // expected-error @below {{expects parent op 'tile.plan'}}
  %b = tile.bind %m[%n, %n] : memref<f32> -> memref<?xf32>
  return
}

// -----

func.func @stray_step() {
  // expected-error @below {{expects parent op 'tile.plan'}}
  tile.step "sum" {
  }
  return
}

// -----

tile.plan @stray_variant(%ok: i1) {
  // expected-error @below {{expects parent op 'tile.step'}}
  tile.variant "block" if %ok because "always" {
  }
  tile.return
}

// -----

tile.plan @stray_dispatch(%n: index) {
  // expected-error @below {{expects parent op to be one of 'tile.variant, tile.repeat'}}
  tile.dispatch @kernel grid [%n, %n, %n] (%n) : (index)
  tile.return
}

// -----

tile.plan @check_values(%ok: i1, %n: index) {
  // expected-error @below {{expected 2 values for the message, got 1}}
  tile.check %ok, "{} and {}" (%n)
  tile.return
}

// -----

tile.plan @result_shape_sizes(%n: index, %out: memref<?x?xf32> {tile.result}) {
  // expected-error @below {{expected 2 sizes, got 1}}
  tile.result_shape %out [%n] : memref<?x?xf32>
  tile.return
}

// -----

tile.plan @scratch_rank(%n: index) {
  // expected-error @below {{result #0 must be 1D memref}}
  %s = tile.scratch %n : memref<?x2xf32>
  tile.return
}

// -----

tile.plan @bind_rank(%m: memref<f32>, %n: index) {
  // expected-error @below {{result #0 must be 1D memref}}
  %b = tile.bind %m[%n, %n] : memref<f32> -> memref<f32>
  tile.return
}

// -----

tile.plan @step_contents() {
  // expected-error @below {{expected only 'tile.variant' ops, got 'arith.constant'}}
  tile.step "sum" {
    %c0 = arith.constant 0 : index
  }
  tile.return
}

// -----

tile.plan @variant_contents(%ok: i1) {
  tile.step "sum" {
    // expected-error @below {{expected only checks and dispatches, got 'arith.constant'}}
    tile.variant "block" if %ok because "always" {
      %c0 = arith.constant 0 : index
    }
  }
  tile.return
}

// -----

tile.plan @repeat_contents(%ok: i1, %n: index) {
  tile.step "sum" {
    tile.variant "block" if %ok because "always" {
      // expected-error @below {{expected only dispatches, got 'tile.check'}}
      tile.repeat %n {
        tile.check %ok, "never"
      }
    }
  }
  tile.return
}

// -----

tile.plan @variant_values(%ok: i1) {
  tile.step "sum" {
    // expected-error @below {{expected 1 values for the message, got 0}}
    tile.variant "block" if %ok because "{} rows" {
    }
  }
  tile.return
}

// -----

tile.plan @dispatch_of_nothing(%ok: i1, %n: index) {
  tile.step "sum" {
    tile.variant "block" if %ok because "always" {
      // expected-error @below {{expected @absent to name a kernel}}
      tile.dispatch @absent grid [%n, %n, %n] (%n) : (index)
    }
  }
  tile.return
}

// -----

tile.kernel private @kernel(%x: f32) {
  tile.return
}
tile.plan @dispatch_arguments(%ok: i1, %n: index) {
  tile.step "sum" {
    tile.variant "block" if %ok because "always" {
      // expected-error @below {{expected arguments of types ('f32'), got ('index')}}
      tile.dispatch @kernel grid [%n, %n, %n] (%n) : (index)
    }
  }
  tile.return
}
