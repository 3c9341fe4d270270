// RUN: tile-opt %s --tile-buffer-prints=bytes=398 --split-input-file --verify-diagnostics | FileCheck %s
// RUN: not tile-opt %s --tile-buffer-prints=bytes=-1 --split-input-file 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: expected a print buffer of 0 to 67108864 bytes, got -1

// CHECK: tile.prints = {loud = ["at" : tensor<i64>, "none" : tensor<2x0xf16>]}

// CHECK-LABEL: tile.kernel @quiet(%arg0: index) {
// CHECK-NEXT: tile.return
tile.kernel @quiet(%i: index) {
  tile.return
}

// Three counters, and 100 words for records.
// CHECK-LABEL: tile.kernel @loud(%arg0: index, %arg1: memref<103xi32>)
tile.kernel @loud(%i: index) {
  // Seventeen records of six words fill the buffer, and no more claim any.
  // CHECK: %[[RUNS:.+]] = tile.claim %c1_i32 from %arg1[%c1]
  // CHECK: %[[FITS:.+]] = arith.cmpi ult, %[[RUNS]], %c17_i32
  // CHECK: %[[WORDS:.+]] = arith.select %[[FITS]], %c6_i32, %c0_i32
  // CHECK: tile.claim %[[WORDS]] from %arg1[%c0]
  // CHECK: tile.scatter {{.*}} : tensor<4xi32>
  // CHECK-COUNT-2: tile.scatter {{.*}} : tensor<i32>
  tile.print "at", %i : index
  %none = arith.constant dense<> : tensor<2x0xf16>
  // CHECK: tile.claim %{{.+}} from %arg1[%c2{{.*}}]
  // CHECK: tile.scatter {{.*}} : tensor<4xi32>
  // CHECK-NEXT: tile.return
  tile.print "none", %none : tensor<2x0xf16>
  tile.return
}

// -----

tile.kernel private @dispatched(%x: f32) {
  // expected-error @below {{expected to be in a public kernel}}
  tile.print "x", %x : f32
  tile.return
}

// -----

tile.kernel @packed() {
  %v = arith.constant dense<1> : vector<2xi32>
  // expected-error @below {{expected its vectors to be unpacked first}}
  tile.print "v", %v : vector<2xi32>
  tile.return
}
