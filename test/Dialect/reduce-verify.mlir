// RUN: tile-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

func.func @r1_no_operand() {
  // expected-error @below {{expected at least one operand for 'custom', got 0}}
  "tile.reduce"() <{kind = 9 : i32}> ({}) : () -> ()
  return
}

// -----

func.func @r1_two_operands(%x: tensor<4xf32>) {
  // expected-error @below {{expected one operand for 'sum', got 2}}
  %r:2 = tile.reduce sum %x, %x : tensor<4xf32>, tensor<4xf32> -> tensor<f32>, tensor<f32>
  return
}

// -----

func.func @r1_two_shapes(%x: tensor<4xf32>, %y: tensor<?xf32>) {
  // expected-error @below {{expected operands of one shape, got 'tensor<4xf32>' and 'tensor<?xf32>'}}
  %r:2 = tile.reduce custom %x, %y : tensor<4xf32>, tensor<?xf32> -> tensor<f32>, tensor<f32>
  return
}

// -----

func.func @r1_two_results(%x: tensor<4xf32>) {
  // expected-error @below {{expected one result for each of 1 operands, got 2}}
  %r:2 = tile.reduce sum %x : tensor<4xf32> -> tensor<f32>, tensor<f32>
  return
}

// -----

func.func @r2_unranked(%x: tensor<*xf32>) {
  // expected-error @below {{must be variadic of ranked tensor}}
  %r = tile.reduce sum %x : tensor<*xf32> -> tensor<f32>
  return
}

// -----

func.func @r2_rank(%x: tensor<1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{expected a rank of at most 8, got 9}}
  %r = tile.reduce sum %x : tensor<1x1x1x1x1x1x1x1x1xf32> -> tensor<f32>
  return
}

// -----

tile.kernel @r2_dynamic_in_kernel(%n: index) {
  // expected-error @below {{expected a static shape in a kernel, got 'tensor<?xi32>'}}
  %x = tile.iota sizes [%n] : tensor<?xi32>
  %r = tile.reduce sum %x : tensor<?xi32> -> tensor<i32>
  tile.return
}

// -----

func.func @r3_odd_width(%x: tensor<4xi4>) {
  // expected-error @below {{expected elements of type i1, i8, i16, i32, i64, f16, bf16, f32 or f64, got 'i4'}}
  %r = tile.reduce sum %x : tensor<4xi4> -> tensor<i4>
  return
}

// -----

func.func @r3_signedness(%x: tensor<4xui8>) {
  // expected-error @below {{expected elements of type i1, i8, i16, i32, i64, f16, bf16, f32 or f64, got 'ui8'}}
  %r = tile.reduce sum %x : tensor<4xui8> -> tensor<ui8>
  return
}

// -----

func.func @r3_index(%x: tensor<4xindex>) {
  // expected-error @below {{expected elements of type i1, i8, i16, i32, i64, f16, bf16, f32 or f64, got 'index'}}
  %r = tile.reduce sum %x : tensor<4xindex> -> tensor<index>
  return
}

// -----

func.func @r3_float8(%x: tensor<4xf8E5M2>) {
  // expected-error @below {{expected elements of type i1, i8, i16, i32, i64, f16, bf16, f32 or f64, got 'f8E5M2'}}
  %r = tile.reduce sum %x : tensor<4xf8E5M2> -> tensor<f8E5M2>
  return
}

// -----

func.func @r3_complex(%x: tensor<4xcomplex<f32>>) {
  // expected-error @below {{expected elements of type i1, i8, i16, i32, i64, f16, bf16, f32 or f64, got 'complex<f32>'}}
  %r = tile.reduce sum %x : tensor<4xcomplex<f32>> -> tensor<complex<f32>>
  return
}

// -----

func.func @r3_vector_of_odd_width(%x: tensor<4xvector<2xi4>>) {
  // expected-error @below {{expected elements of type i1, i8, i16, i32, i64, f16, bf16, f32 or f64, got 'vector<2xi4>'}}
  %r = tile.reduce sum %x : tensor<4xvector<2xi4>> -> tensor<vector<2xi4>>
  return
}

// -----

func.func @r3_scalable_vector(%x: tensor<4xvector<[2]xf32>>) {
  // expected-error @below {{expected vectors of a fixed size, got 'vector<[2]xf32>'}}
  %r = tile.reduce sum %x : tensor<4xvector<[2]xf32>> -> tensor<vector<[2]xf32>>
  return
}

// -----

func.func @r3_max_of_vectors(%x: tensor<4xvector<2xf32>>) {
  // expected-error @below {{expected scalar elements for 'max', got 'vector<2xf32>'}}
  %r = tile.reduce max %x : tensor<4xvector<2xf32>> -> tensor<vector<2xf32>>
  return
}

// -----

func.func @r3_and_of_floats(%x: tensor<4xf32>) {
  // expected-error @below {{expected integer elements for 'and', got 'f32'}}
  %r = tile.reduce and %x : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @r3_or_of_floats(%x: tensor<4xf32>) {
  // expected-error @below {{expected integer elements for 'or', got 'f32'}}
  %r = tile.reduce or %x : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @r3_xor_of_floats(%x: tensor<4xf32>) {
  // expected-error @below {{expected integer elements for 'xor', got 'f32'}}
  %r = tile.reduce xor %x : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @r4_too_high(%x: tensor<2x3xf32>) {
  // expected-error @below {{axis 2 is out of range for rank 2}}
  %r = tile.reduce sum %x axis [2] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @r4_too_low(%x: tensor<2x3xf32>) {
  // expected-error @below {{axis -3 is out of range for rank 2}}
  %r = tile.reduce sum %x axis [-3] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @r4_rank_0(%x: tensor<f32>) {
  // expected-error @below {{axis 0 is out of range for rank 0}}
  %r = tile.reduce sum %x axis [0] : tensor<f32> -> tensor<f32>
  return
}

// -----

func.func @r4_duplicate(%x: tensor<2x3xf32>) {
  // expected-error @below {{duplicate axis 1}}
  %r = tile.reduce sum %x axis [1, -1] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @r4_not_an_integer(%x: tensor<2x3xf32>) {
  // expected-error @below {{64-bit integer array attribute}}
  %r = tile.reduce sum %x axis [1.0] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @r5_two_axes(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected one axis, or no 'axis', for 'argmax', got 2}}
  %r = tile.reduce argmax %x axis [0, 1] : tensor<2x3xf32> -> tensor<i32>
  return
}

// -----

func.func @r5_no_axes(%x: tensor<2xf32>) {
  // expected-error @below {{expected one axis, or no 'axis', for 'argmin', got 0}}
  %r = tile.reduce argmin %x axis [] : tensor<2xf32> -> tensor<2xi32>
  return
}

// -----

func.func @r6_wrong_axis(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected the result shape of 'tensor<2xf32>', got 'tensor<3xf32>'}}
  %r = tile.reduce sum %x axis [1] : tensor<2x3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @r6_keepdims(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected the result shape of 'tensor<2x1xf32>', got 'tensor<2xf32>'}}
  %r = tile.reduce sum %x axis [1] keepdims : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @r6_dynamic(%x: tensor<?x3xf32>) {
  // expected-error @below {{expected the result shape of 'tensor<?xf32>', got 'tensor<2xf32>'}}
  %r = tile.reduce sum %x axis [1] : tensor<?x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @r7_narrower(%x: tensor<4xf32>) {
  // expected-error @below {{expected result elements of type 'f32' or a wider one of its class, got 'f16'}}
  %r = tile.reduce sum %x : tensor<4xf32> -> tensor<f16>
  return
}

// -----

func.func @r7_other_class(%x: tensor<4xi8>) {
  // expected-error @below {{expected result elements of type 'i8' or a wider one of its class, got 'f32'}}
  %r = tile.reduce prod %x : tensor<4xi8> -> tensor<f32>
  return
}

// -----

func.func @r7_other_half(%x: tensor<4xf16>) {
  // expected-error @below {{expected result elements of type 'f16' or a wider one of its class, got 'bf16'}}
  %r = tile.reduce sum %x : tensor<4xf16> -> tensor<bf16>
  return
}

// -----

func.func @r7_odd_width(%x: tensor<4xi8>) {
  // expected-error @below {{expected result elements of type 'i8' or a wider one of its class, got 'i24'}}
  %r = tile.reduce sum %x : tensor<4xi8> -> tensor<i24>
  return
}

// -----

func.func @r7_other_vector(%x: tensor<4xvector<2xf16>>) {
  // expected-error @below {{expected result elements of type 'vector<2xf16>' or a wider one of its class, got 'vector<3xf32>'}}
  %r = tile.reduce sum %x : tensor<4xvector<2xf16>> -> tensor<vector<3xf32>>
  return
}

// -----

func.func @r7_vector_to_scalar(%x: tensor<4xvector<2xf16>>) {
  // expected-error @below {{expected result elements of type 'vector<2xf16>' or a wider one of its class, got 'f32'}}
  %r = tile.reduce sum %x : tensor<4xvector<2xf16>> -> tensor<f32>
  return
}

// -----

func.func @r7_wider_max(%x: tensor<4xi8>) {
  // expected-error @below {{expected result elements of type 'i8', got 'i32'}}
  %r = tile.reduce max %x : tensor<4xi8> -> tensor<i32>
  return
}

// -----

func.func @r7_sum_of_i1(%x: tensor<4xi1>) {
  // expected-error @below {{expected a result wider than i1 for a sum of i1}}
  %r = tile.reduce sum %x : tensor<4xi1> -> tensor<i1>
  return
}

// -----

func.func @r7_index_type(%x: tensor<4xf32>) {
  // expected-error @below {{expected indices of type i32 or i64, got 'i16'}}
  %r = tile.reduce argmax %x : tensor<4xf32> -> tensor<i16>
  return
}

// -----

func.func @r8_empty(%x: tensor<?x0xf32>) {
  // expected-error @below {{expected at least one element for 'argmin', got an empty axis}}
  %r = tile.reduce argmin %x : tensor<?x0xf32> -> tensor<i32>
  return
}

// -----

func.func @r8_too_long(%x: tensor<2147483649xi8>) {
  // expected-error @below {{expected an index type that holds 2147483648, got 'i32'}}
  %r = tile.reduce argmax %x : tensor<2147483649xi8> -> tensor<i32>
  return
}

// -----

func.func @r8_too_many(%x: tensor<65536x65536xi8>) {
  // expected-error @below {{expected an index type that holds 4294967295, got 'i32'}}
  %r = tile.reduce argmax %x : tensor<65536x65536xi8> -> tensor<i32>
  return
}

// -----

func.func @r9_integers(%x: tensor<4xi32>) {
  // expected-error @below {{expected a float sum or prod for 'rounding', got 'sum' of 'i32'}}
  %r = tile.reduce sum %x rounding upward : tensor<4xi32> -> tensor<i32>
  return
}

// -----

func.func @r9_max(%x: tensor<4xf32>) {
  // expected-error @below {{expected a float sum or prod for 'rounding', got 'max' of 'f32'}}
  %r = tile.reduce max %x rounding to_nearest_even : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @r10_integers(%x: tensor<4xi32>) {
  // expected-error @below {{expected a float sum, prod, min or max for 'flush_to_zero', got 'min' of 'i32'}}
  %r = tile.reduce min %x flush_to_zero : tensor<4xi32> -> tensor<i32>
  return
}

// -----

func.func @r10_argmax(%x: tensor<4xf32>) {
  // expected-error @below {{expected a float sum, prod, min or max for 'flush_to_zero', got 'argmax' of 'f32'}}
  %r = tile.reduce argmax %x flush_to_zero : tensor<4xf32> -> tensor<i32>
  return
}

// -----

func.func @r11_integers(%x: tensor<4xi32>) {
  // expected-error @below {{expected a float sum or a statistic for 'exact', got 'sum' of 'i32'}}
  %r = tile.reduce sum %x exact : tensor<4xi32> -> tensor<i32>
  return
}

// -----

func.func @r11_prod(%x: tensor<4xf32>) {
  // expected-error @below {{expected a float sum or a statistic for 'exact', got 'prod' of 'f32'}}
  %r = tile.reduce prod %x exact : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @r13_floats(%x: tensor<4xf32>) {
  // expected-error @below {{expected a built-in kind on integers for 'unsigned', got 'max' of 'f32'}}
  %r = tile.reduce max %x unsigned : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @r13_custom(%x: tensor<4xi32>) {
  // expected-error @below {{expected a built-in kind on integers for 'unsigned', got 'custom' of 'i32'}}
  %r = tile.reduce custom %x unsigned identity [0 : i32] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @r14_identity_of_sum(%x: tensor<4xi32>) {
  // expected-error @below {{expected no identity and no region for 'sum'}}
  %r = tile.reduce sum %x identity [0 : i32] : tensor<4xi32> -> tensor<i32>
  return
}

// -----

func.func @r14_region_of_sum(%x: tensor<4xi32>) {
  // expected-error @below {{expected no identity and no region for 'sum'}}
  %r = tile.reduce sum %x : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @r14_no_region(%x: tensor<4xi32>) {
  // expected-error @below {{expected a region for 'custom'}}
  %r = tile.reduce custom %x identity [0 : i32] : tensor<4xi32> -> tensor<i32>
  return
}

// -----

func.func @r14_no_identity(%x: tensor<4xi32>) {
  // expected-error @below {{expected one identity for each of 1 operands, got 0}}
  %r = tile.reduce custom %x : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @r14_identity_type(%x: tensor<4xi32>) {
  // expected-error @below {{expected an identity of type 'i32', got 0 : i64}}
  %r = tile.reduce custom %x identity [0 : i64] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @r14_identity_not_a_number(%x: tensor<4xi32>) {
  // expected-error @below {{expected an identity of type 'i32', got "zero"}}
  %r = tile.reduce custom %x identity ["zero"] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @r15_arguments(%x: tensor<4xi32>) {
  // expected-error @below {{expected region arguments of types ('i32', 'i32'), got ('i32')}}
  %r = tile.reduce custom %x identity [0 : i32] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @r15_terminator(%x: tensor<4xi32>) {
  // expected-error @below {{expected the region to end in 'tile.yield'}}
  %r = tile.reduce custom %x identity [0 : i32] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    "test.end"() : () -> ()
  }
  return
}

// -----

func.func @r15_yield(%x: tensor<4xi32>) {
  %r = tile.reduce custom %x identity [0 : i32] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    // expected-error @below {{expected values of types ('i32'), got ('i32', 'i32')}}
    tile.yield %a, %b : i32, i32
  }
  return
}

// -----

func.func @r15_side_effect(%x: tensor<4xi32>, %m: memref<i32>) {
  %r = tile.reduce custom %x identity [0 : i32] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    // expected-error @below {{has side effects, in the region of 'tile.reduce'}}
    %v = memref.load %m[] : memref<i32>
    tile.yield %v : i32
  }
  return
}

// -----

func.func @r15_captured_tensor(%x: tensor<4xi32>, %t: tensor<i32>) {
  %r = tile.reduce custom %x identity [0 : i32] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    // expected-error @below {{expected only scalars in the region of 'tile.reduce'}}
    %v = tensor.extract %t[] : tensor<i32>
    tile.yield %v : i32
  }
  return
}

// -----

func.func @unknown_kind(%x: tensor<4xf32>) {
  // expected-error @below {{expected string or keyword containing one of the following enum values for attribute 'kind'}}
  %r = tile.reduce median %x : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @repeated_clause(%x: tensor<4xf32>) {
  // expected-error @below {{`keepdims` clause can appear at most once}}
  %r = tile.reduce sum %x keepdims keepdims : tensor<4xf32> -> tensor<1xf32>
  return
}

// -----

func.func @unrounded_integers(%x: tensor<4xi32>) {
  // expected-error @below {{operand #0 must be ranked tensor of}}
  %r = tile.unrounded_sum %x : tensor<4xi32> -> tensor<16xi64>
  return
}

// -----

func.func @unrounded_axis(%x: tensor<4xf32>) {
  // expected-error @below {{duplicate axis 0}}
  %r = tile.unrounded_sum %x axis [0, -1] : tensor<4xf32> -> tensor<16xi64>
  return
}

// -----

func.func @unrounded_words(%x: tensor<4x3xf32>) {
  // expected-error @below {{expected the result 'tensor<16x4xi64>', got 'tensor<15x4xi64>'}}
  %r = tile.unrounded_sum %x axis [1] : tensor<4x3xf32> -> tensor<15x4xi64>
  return
}

// -----

func.func @unrounded_rank(%x: tensor<1x1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{expected an operand and a result of rank at most 8}}
  %r = tile.unrounded_sum %x axis [] : tensor<1x1x1x1x1x1x1x1xf32> -> tensor<16x1x1x1x1x1x1x1x1xi64>
  return
}

// -----

tile.kernel @unrounded_in_kernel() {
  %x = arith.constant dense<1.0> : tensor<4xf32>
  // expected-error @below {{expected to be in a function, not in a kernel}}
  %r = tile.unrounded_sum %x : tensor<4xf32> -> tensor<16xi64>
  tile.return
}
