//===- ThreadOps.td - Memory as one thread sees it ---------*- tablegen -*-===//
//
// SPIR-V and WGSL can't cast pointers. They can view one buffer as arrays of
// several types, so thread code addresses memory in units of what it accesses.
//
//===----------------------------------------------------------------------===//

def Tile_Bytes : MemRefRankOf<[I8], [1]>;
def Tile_Stored : AnyTypeOf<[I8, I16, I32, I64, F16, BF16, F32, F64]>;
def Tile_Access : AnyTypeOf<[Tile_Stored, FixedVectorOfRankAndType<[1], [Tile_Stored]>]>;

def Tile_ReadOp : Tile_Op<"read"> {
  let summary = "One thread's load from a buffer";
  let description = [{
    It views the buffer as an array of the result's type, whose size is a power
    of two up to 16 bytes. So the access is aligned to its size. A `uniform` one
    is of workgroup memory, at the same index in all threads. WGSL must know
    that before a barrier may depend on the value. An `atomic` one sees the
    `atomic` writes of other workgroups, sooner or later.

    ```mlir
    %v = tile.read %buffer[%i : i32] : memref<?xi8> -> vector<4xf32>
    ```
  }];
  let arguments = (ins Arg<Tile_Bytes, "the source", [MemRead]>:$buffer,
                       AnyTypeOf<[I32, I64]>:$index, UnitAttr:$uniform,
                       UnitAttr:$atomic);
  let results = (outs Tile_Access:$result);
  let assemblyFormat = [{
    (`uniform` $uniform^)? (`atomic` $atomic^)? $buffer `[` $index `:` type($index)
    `]` attr-dict `:` type($buffer) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_WriteOp : Tile_Op<"write"> {
  let summary = "One thread's store to a buffer";
  let description = [{
    It addresses the buffer as `tile.read` does.

    ```mlir
    tile.write %v, %buffer[%i : i32] : f16, memref<?xi8>
    ```
  }];
  let arguments = (ins Tile_Access:$value,
                       Arg<Tile_Bytes, "the destination", [MemWrite]>:$buffer,
                       AnyTypeOf<[I32, I64]>:$index, UnitAttr:$atomic);
  let assemblyFormat = [{
    (`atomic` $atomic^)? $value `,` $buffer `[` $index `:` type($index) `]`
    attr-dict `:` type($value) `,` type($buffer)
  }];
  let hasVerifier = 1;
}

def Tile_AddToOp : Tile_Op<"add_to"> {
  let summary = "One thread's atomic addition to an element of a buffer";
  let description = [{
    It addresses the buffer as `tile.read` does.

    ```mlir
    tile.add_to %v, %buffer[%i : i32] : f32, memref<?xi8>
    ```
  }];
  let arguments = (ins Tile_Stored:$value,
                       Arg<Tile_Bytes, "the destination", [MemRead, MemWrite]>:$buffer,
                       AnyTypeOf<[I32, I64]>:$index);
  let assemblyFormat = [{
    $value `,` $buffer `[` $index `:` type($index) `]` attr-dict `:`
    type($value) `,` type($buffer)
  }];
}

def Tile_CompareExchangeOp : Tile_Op<"compare_exchange", [
    AllTypesMatch<["expected", "desired", "result"]>]> {
  let summary = "Replaces a word atomically, if it has the expected value";
  let description = [{
    It gives the value that it found. It may fail even though that is the
    expected one, so it also says whether it succeeded.

    ```mlir
    %found, %done = tile.compare_exchange %old, %new, %buffer[%i : i32]
        : i32, memref<?xi8>
    ```
  }];
  let arguments = (ins AnyTypeOf<[I32, I64]>:$expected, AnyTypeOf<[I32, I64]>:$desired,
                       Tile_Bytes:$buffer, AnyTypeOf<[I32, I64]>:$index);
  let results = (outs AnyTypeOf<[I32, I64]>:$result, I1:$succeeded);
  let assemblyFormat = [{
    $expected `,` $desired `,` $buffer `[` $index `:` type($index) `]` attr-dict
    `:` type($result) `,` type($buffer)
  }];
}

def Tile_AtomicOp : Tile_Op<"atomic"> {
  let summary = "Updates a 32-bit word atomically, and gives its old value";
  let description = [{
    If it is `ordered`, it acquires and releases at the device's scope.

    ```mlir
    %old = tile.atomic ordered add %one, %buffer[%i : i32] : memref<?xi8>
    ```
  }];
  let arguments = (ins Tile_AtomicKind:$kind, I32:$value, Tile_Bytes:$buffer,
                       AnyTypeOf<[I32, I64]>:$index, UnitAttr:$ordered);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    (`ordered` $ordered^)? $kind $value `,` $buffer `[` $index `:` type($index)
    `]` attr-dict `:` type($buffer)
  }];
}

def Tile_ClusterBarrierOp : Tile_Op<"cluster_barrier"> {
  let summary = "Waits for the other workgroups of a cluster";
  let description = [{
    A cluster is `size` neighbours along x. Each then sees what the others
    stored before they got here. The grid must be whole clusters, a kernel has
    one size, and the target needs `clusters`.

    ```mlir
    tile.cluster_barrier 4
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntMinValue<2>, IntMaxValue<8>]>:$size);
  let assemblyFormat = "$size attr-dict";
}

def Tile_BarrierOp : Tile_Op<"barrier"> {
  let summary = "A workgroup barrier that orders buffers too";
  let description = [{
    In SPIR-V, `gpu.barrier` orders workgroup memory only.

    ```mlir
    tile.barrier
    ```
  }];
  let assemblyFormat = "attr-dict";
}
