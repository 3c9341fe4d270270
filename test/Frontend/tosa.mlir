// TOSA's reductions, as upstream lowers them.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg, tosa-to-arith), tosa-to-tensor)' > %t.mlir
// DEFINE: %{run} = tile-run %t.mlir --input=2x3xf32=1,5,2,-3,4,4
// RUN: %{run} --entry=fixed | FileCheck %s
// RUN: %{run} --entry=dynamic | FileCheck %s
// RUN: %{run} --entry=dynamic --device=cuda-sim | FileCheck %s
// RUN: %{run} --entry=fixed --device=cuda-sim | FileCheck %s
// RUN: %if vulkan %{ %{run} --entry=fixed --device=vulkan | FileCheck %s %}
// RUN: %if vulkan %{ %{run} --entry=dynamic --device=vulkan | FileCheck %s %}
// RUN: %if webgpu %{ %with_webgpu %{run} --entry=fixed --device=webgpu | FileCheck %s %}
// RUN: %if webgpu %{ %with_webgpu %{run} --entry=dynamic --device=webgpu | FileCheck %s %}
// CHECK: 2x1xf32=8,5
// CHECK: 1x3xf32=1,5,4
// CHECK: 2xi32=1,1
// CHECK: 2x3xf32=2,5,1,4,4,-3

func.func @fixed(%x: tensor<2x3xf32>) -> (tensor<2x1xf32>, tensor<1x3xf32>, tensor<2xi32>, tensor<2x3xf32>) {
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %max = tosa.reduce_max %x {axis = 0 : i32} : (tensor<2x3xf32>) -> tensor<1x3xf32>
  %at = tosa.argmax %x {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2xi32>
  %back = tosa.reverse %x {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %sum, %max, %at, %back : tensor<2x1xf32>, tensor<1x3xf32>, tensor<2xi32>, tensor<2x3xf32>
}

func.func @dynamic(%x: tensor<?x?xf32>) -> (tensor<?x1xf32>, tensor<1x?xf32>, tensor<?xi32>, tensor<?x?xf32>) {
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<?x1xf32>
  %max = tosa.reduce_max %x {axis = 0 : i32} : (tensor<?x?xf32>) -> tensor<1x?xf32>
  %at = tosa.argmax %x {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<?xi32>
  %back = tosa.reverse %x {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %sum, %max, %at, %back : tensor<?x1xf32>, tensor<1x?xf32>, tensor<?xi32>, tensor<?x?xf32>
}
