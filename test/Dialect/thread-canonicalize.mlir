// RUN: tile-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @unused
// CHECK-NEXT: tile.write
// CHECK-NEXT: tile.atomic
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: return
func.func @unused(%b: memref<?xi8>, %i: i32) {
  %v = tile.read %b[%i : i32] : memref<?xi8> -> f32
  tile.write %i, %b[%i : i32] : i32, memref<?xi8>
  %old = tile.atomic add %i, %b[%i : i32] : memref<?xi8>
  tile.barrier
  return
}

// Another thread may have written before the barrier.
// CHECK-LABEL: @reads
// CHECK-NEXT: %[[BEFORE:.+]] = tile.read
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: %[[AFTER:.+]] = tile.read
// CHECK-NEXT: return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
func.func @reads(%b: memref<?xi8>, %i: i32) -> (f32, f32, f32) {
  %0 = tile.read %b[%i : i32] : memref<?xi8> -> f32
  %1 = tile.read %b[%i : i32] : memref<?xi8> -> f32
  tile.barrier
  %2 = tile.read %b[%i : i32] : memref<?xi8> -> f32
  return %0, %1, %2 : f32, f32, f32
}
