// Release 0.1 wrote such bytecode, which is upgraded as it is read.
// RUN: tile-opt %s --mlir-very-unsafe-disable-verifier-on-parsing --verify-each=false --emit-bytecode -o %t
// RUN: tile-opt %t 2>&1 | FileCheck %s

// CHECK: warning: the attribute 'note' means nothing to Tile, and becomes 'my.note'
// CHECK: tile.addf {{.*}} {my.note = "kept"}
func.func @noted(%x: f32) {
  %r = tile.addf %x, %x {note = "kept"} : f32
  return
}
