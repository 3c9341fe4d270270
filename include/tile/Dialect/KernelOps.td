//===- KernelOps.td - Kernels and their access to memory ---*- tablegen -*-===//

def Tile_KernelOp : Tile_FunctionOp<"kernel", (ins
    Arg<OptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>>,
        "the threads in a workgroup; chosen if absent">:$workgroup_size,
    Arg<OptionalAttr<I32Attr>,
        "the width of `index`, by default the target's widest">:$index_bits)> {
  let summary = "A function that each workgroup of a grid runs";
  let description = [{
    The body is written for a whole workgroup. Its tensors are tiles, whose
    elements the compiler spreads over the threads, and its scalars are the
    same in every thread. Arguments are memrefs and scalars, and there are no
    results.

    ```mlir
    tile.kernel @total(%x: memref<?xf32>, %out: memref<f32>)
        attributes {workgroup_size = 64 : i32} {
      %c0 = arith.constant 0 : index
      %t = tile.load %x[%c0] : memref<?xf32> -> tensor<256xf32>
      %s = tile.reduce sum %t : tensor<256xf32> -> tensor<f32>
      tile.store %s, %out[] : tensor<f32>, memref<f32>
      tile.return
    }
    ```

    A public kernel is an entry of the program. A private one is run by a
    `tile.dispatch`.
  }];
}

def Tile_ReturnOp : Tile_Op<"return", [Pure, ReturnLike, Terminator,
                                       ParentOneOf<["KernelOp", "PlanOp"]>]> {
  let summary = "Ends a `tile.kernel` or a `tile.plan`";
  let description = [{
    ```mlir
    tile.return
    ```
  }];
  let assemblyFormat = "attr-dict";
}

// An op that only means something to a workgroup.
def Tile_InKernel : NativeOpTrait<"InKernel"> {
  let cppNamespace = "::tile";
}

def Tile_BlockIdOp : Tile_Op<"block_id", [Pure, Tile_InKernel]> {
  let summary = "The workgroup's index in the grid";
  let description = [{
    ```mlir
    %block = tile.block_id x
    ```
  }];
  let arguments = (ins Tile_GridDim:$dimension);
  let results = (outs Index:$result);
  let assemblyFormat = "$dimension attr-dict";
}

def Tile_GridSizeOp : Tile_Op<"grid_size", [Pure, Tile_InKernel]> {
  let summary = "The number of workgroups along a dimension of the grid";
  let description = [{
    ```mlir
    %blocks = tile.grid_size x
    ```
  }];
  let arguments = (ins Tile_GridDim:$dimension);
  let results = (outs Index:$result);
  let assemblyFormat = "$dimension attr-dict";
}

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments, Tile_InKernel]> {
  let summary = "Loads a rectangular tile";
  let description = [{
    The tile has the memref's rank and element type, and starts at the given
    element offsets. Elements out of bounds take `padding`, by default zero.
    The load sees its workgroup's earlier stores.

    ```mlir
    %t = tile.load %x[%row, %column] padding %lowest
        : memref<?x?xf32> -> tensor<4x256xf32>
    ```
  }];
  let arguments = (ins Arg<AnyMemRef, "the source", [MemRead]>:$memref,
                       Variadic<Index>:$offsets, Optional<AnyType>:$padding);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $memref `[` $offsets `]` (`padding` $padding^)? attr-dict `:` type($memref)
    `->` type($result) `` custom<ElementType>(type($padding), ref($padding),
                                              ref(type($result)))
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [Tile_InKernel]> {
  let summary = "Stores a rectangular tile";
  let description = [{
    The tile has the memref's rank and element type. Elements out of bounds are
    dropped.

    ```mlir
    tile.store %m, %out[%row] : tensor<4xf32>, memref<?xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$value,
                       Arg<AnyMemRef, "the destination", [MemWrite]>:$memref,
                       Variadic<Index>:$offsets);
  let assemblyFormat = [{
    $value `,` $memref `[` $offsets `]` attr-dict `:` type($value) `,`
    type($memref)
  }];
  let hasVerifier = 1;
}

def Tile_AtomicAddOp : Tile_Op<"atomic_add", [Tile_InKernel]> {
  let summary = "Adds a rectangular tile to memory";
  let description = [{
    It addresses memory as `tile.store` does, and any number of workgroups may
    add to one element. Integers wrap, and `i1` is refused. Floats are added in
    the order in which workgroups arrive, so their sums may differ from run to
    run.

    ```mlir
    tile.atomic_add %s, %total[%c0] : tensor<4xf32>, memref<?xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$value,
                       Arg<AnyMemRef, "the destination", [MemRead, MemWrite]>:$memref,
                       Variadic<Index>:$offsets);
  let assemblyFormat = [{
    $value `,` $memref `[` $offsets `]` attr-dict `:` type($value) `,`
    type($memref)
  }];
  let hasVerifier = 1;
}

def Tile_PrintOp : Tile_Op<"print", [Tile_InKernel]> {
  let summary = "Prints a label and a value, once per workgroup";
  let description = [{
    The value is a scalar, or a tile, which is printed as nested lists. It has
    at most 8 axes and 2^20 elements, counting those of its vectors. Lines come
    out after the launch, by workgroup and then in program order.

    ```mlir
    tile.print "reduced:", %s : tensor<2x1xi32>
    ```
  }];
  let arguments = (ins StrAttr:$label, AnyType:$value);
  let assemblyFormat = "$label `,` $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Tile_MaskMatchesIndices : OptionalTypesMatchWith<
    "the mask has the shape of the indices", "indices", "mask",
    "::llvm::cast<::mlir::RankedTensorType>($_self).clone("
    "::mlir::IntegerType::get($_self.getContext(), 1))">;

def Tile_GatherOp : Tile_Op<"gather", [Tile_InKernel, Tile_MaskMatchesIndices]> {
  let summary = "Loads the elements, or runs of elements, at some indices";
  let description = [{
    The result has the shape of the indices, or that shape and one more extent
    `n`. Then index `i` stands for the run of elements `i * n` to
    `i * n + n - 1`, which one thread loads. Counting in runs keeps its accesses
    aligned, so they are as wide as divides a run, up to 16 bytes.

    Where the mask is false or the index is out of bounds, nothing is loaded and
    the result is zero. A private kernel is the compiler's own, and its indices
    aren't checked.

    ```mlir
    %t = tile.gather %x[%i] mask %m : memref<?xf32>, tensor<256xindex>
        -> tensor<256x4xf32>
    ```
  }];
  let arguments = (ins Arg<Tile_FlatMemRef, "the source", [MemRead]>:$memref,
                       StaticShapeTensorOf<[Index]>:$indices,
                       Optional<StaticShapeTensorOf<[I1]>>:$mask);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $memref `[` $indices `]` (`mask` $mask^)? attr-dict `:` type($memref) `,`
    type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_ScatterOp : Tile_Op<"scatter", [Tile_InKernel, Tile_MaskMatchesIndices]> {
  let summary = "Stores elements, or runs of elements, at some indices";
  let description = [{
    The reverse of `tile.gather`. Where the mask is false or the index is out of
    bounds, nothing is stored. Where an index repeats, any of its elements may be
    the one that stays. With `adds`, they are all added, as by `tile.atomic_add`.

    ```mlir
    tile.scatter %t, %out[%i] mask %m : tensor<8xf32>, memref<?xf32>,
        tensor<8xindex>
    ```
  }];
  let arguments = (ins Tile_Tile:$value,
                       Arg<Tile_FlatMemRef, "the destination", [MemWrite]>:$memref,
                       StaticShapeTensorOf<[Index]>:$indices,
                       Optional<StaticShapeTensorOf<[I1]>>:$mask, UnitAttr:$adds);
  let assemblyFormat = [{
    (`adds` $adds^)? $value `,` $memref `[` $indices `]` (`mask` $mask^)?
    attr-dict `:` type($value) `,` type($memref) `,` type($indices)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_TakeOp : Tile_Op<"take", [Tile_InKernel, NoMemoryEffect,
    AllShapesMatch<["indices", "result"]>,
    AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Picks the elements of a tile at some indices";
  let description = [{
    Each index is row-major over the whole source. One out of bounds gives zero.

    The source goes through workgroup memory. Takes from one source share that
    copy if nothing between them needs the memory, as do the trips of a loop.

    ```mlir
    %p = tile.take %t[%i] : tensor<32x8xf16>, tensor<64xindex> -> tensor<64xf16>
    ```
  }];
  let arguments = (ins Tile_Tile:$source, StaticShapeTensorOf<[Index]>:$indices);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` attr-dict `:` type($source) `,` type($indices) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def Tile_TicketOp : Tile_Op<"ticket", [Tile_InKernel]> {
  let summary = "Finds the last of several workgroups to get here";
  let description = [{
    `count` workgroups each take a ticket from one counter, which starts at
    zero. The result is true in the last of them. That workgroup then sees all
    that the others stored before taking theirs, and the counter is zero again,
    ready for the next launch. The target needs `device_ordering`. An index out
    of bounds gives false.

    ```mlir
    %last = tile.ticket %counters[%group] of %parts : memref<?xi32>
    ```
  }];
  let arguments = (ins MemRefRankOf<[I32], [1]>:$counters, Index:$index,
                       Index:$count);
  let results = (outs I1:$last);
  let assemblyFormat = [{
    $counters `[` $index `]` `of` $count attr-dict `:` type($counters)
  }];
}

def Tile_ClaimOp : Tile_Op<"claim", [Tile_InKernel]> {
  let summary = "Adds to a counter once per workgroup, and gives its old value";
  let description = [{
    The addition is atomic, so workgroups can share out a buffer. An index out of
    bounds adds nothing, and gives zero.

    ```mlir
    %first = tile.claim %words from %counters[%c0] : memref<?xi32>
    ```
  }];
  let arguments = (ins I32:$count, MemRefRankOf<[I32], [1]>:$counters,
                       Index:$index);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    $count `from` $counters `[` $index `]` attr-dict `:` type($counters)
  }];
}

def Tile_ConvertLayoutOp : Tile_Op<"convert_layout", [
    Pure, SameOperandsAndResultShape, SameOperandsAndResultElementType,
    Tile_InKernel]> {
  let summary = "Moves a tile's elements between threads";
  let description = [{
    Layout assignment inserts it where a tile is needed in two layouts. It goes
    through workgroup memory.

    ```mlir
    %by_column = tile.convert_layout %by_row
        : tensor<8x8xf32, #rows> -> tensor<8x8xf32, #columns>
    ```
  }];
  let arguments = (ins Tile_Tile:$input);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasFolder = 1;
}
