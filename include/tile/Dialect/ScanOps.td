//===- ScanOps.td - Scans and segments ---------------------*- tablegen -*-===//

defvar Tile_ReducingTraits = [RecursiveMemoryEffects, Tile_ReifiesShapes,
                              DeclareOpInterfaceMethods<Tile_ReductionOpInterface>];

def Tile_ScanOp : Tile_Op<"scan", Tile_ReducingTraits> {
  let summary = "Reduces every prefix of a tensor along an axis";
  let description = [{
    Element `i` of a line is the reduction of its elements 0 to `i`. It works on
    a whole tensor, or on a tile. [Scans and segments](../scans.md) defines the
    result.

    ```mlir
    %starts = tile.scan sum %lengths axis 0 exclusive
        : tensor<?xi32> -> tensor<?xi64>
    ```

    It has the constraints of `tile.reduce`, and these:

    - (S1) The kind is `sum`, `prod`, `min`, `max`, `and`, `or`, `xor`,
      `logsumexp` or `custom`, and the elements are scalars.
    - (S2) Each result has the operand's shape.
    - (S3) `exact` is for a float `sum`.

    A `custom` region need not commute. Its left values come earlier in the scan.
  }];
  let arguments = (ins
    Arg<Tile_Kind, "what to compute">:$kind,
    Arg<Variadic<AnyRankedTensor>, "the tensors to scan">:$tensors,
    Arg<I64Attr, "the axis; a negative one counts from the end">:$axis,
    Arg<UnitAttr, "leaves each element out of its own result">:$exclusive,
    Arg<UnitAttr, "runs from the end">:$reverse,
    Arg<OptionalAttr<Tile_Rounding>, "how every step rounds">:$rounding,
    Arg<UnitAttr, "turns subnormals into zeros">:$flush_to_zero,
    Arg<UnitAttr, "rounds each prefix once">:$exact,
    Arg<UnitAttr, "ignores NaNs">:$skip_nan,
    Arg<UnitAttr, "takes integers as unsigned">:$is_unsigned,
    Arg<OptionalAttr<ArrayAttr>, "the identities of a custom scan">:$identity);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region MaxSizedRegion<1>:$body);
  let assemblyFormat = [{
    $kind $tensors `axis` $axis
    oilist(`exclusive` $exclusive | `reverse` $reverse | `rounding` $rounding
           | `flush_to_zero` $flush_to_zero | `exact` $exact
           | `skip_nan` $skip_nan | `unsigned` $is_unsigned | `identity` $identity)
    attr-dict `:` type($tensors) `->` type($results) ($body^)?
  }];
  let extraClassDeclaration = [{
    /// The axis, counted from the front.
    int64_t getPosition();
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_Indices : RankedTensorOf<[I32, I64], [HasAnyRankOfPred<[1]>],
                                  "1-D tensor">;

def Tile_SegmentReduceOp : Tile_Op<"segment_reduce",
    !listconcat(Tile_ReducingTraits, [AttrSizedOperandSegments])> {
  let summary = "Reduces groups of a tensor's rows";
  let description = [{
    Segment `s` is the rows from `offsets[s]` up to `offsets[s + 1]`, or those
    whose id is `s`. [Scans and segments](../scans.md) defines the result.

    ```mlir
    %sums = tile.segment_reduce sum %x offsets %o
        : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
    %means = tile.segment_reduce mean %y where %mask ids %i segments %n
        : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    ```

    It has the kinds and constraints of `tile.reduce`, and these:

    - (G1) It is in a function. The operands have an axis, and scalar elements.
    - (G2) There is at least one offset, or else an id for each row.
    - (G3) The result has a row for each segment, and the operand's other axes.
  }];
  let arguments = (ins
    Arg<Tile_Kind, "what to compute">:$kind,
    Arg<Variadic<AnyRankedTensor>, "the tensors to reduce, and then any mask">:$tensors,
    Arg<Tile_Indices, "the offsets or the ids">:$indices,
    Arg<Optional<Index>, "with ids, how many segments there are">:$segments,
    Arg<OptionalAttr<Tile_Rounding>, "how every step rounds">:$rounding,
    Arg<UnitAttr, "turns subnormals into zeros">:$flush_to_zero,
    Arg<UnitAttr, "gives the same bits everywhere">:$exact,
    Arg<UnitAttr, "ignores NaNs">:$skip_nan,
    Arg<UnitAttr, "takes integers as unsigned">:$is_unsigned,
    Arg<OptionalAttr<ArrayAttr>,
        "the identities of a custom reduction">:$identity,
    Arg<OptionalAttr<I64Attr>, "what a variance's divisor is less than N">:$correction,
    Arg<UnitAttr, "says that there is a mask">:$masked);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region MaxSizedRegion<1>:$body);
  let assemblyFormat = [{
    $kind custom<Grouped>($tensors, $masked, $indices, $segments)
    oilist(`rounding` $rounding | `flush_to_zero` $flush_to_zero | `exact` $exact
           | `skip_nan` $skip_nan | `unsigned` $is_unsigned
           | `identity` $identity | `correction` $correction)
    attr-dict `:` custom<GroupedTypes>(type($tensors), ref($masked), type($indices))
    `->` type($results) ($body^)?
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_SegmentSpreadOp : Tile_Op<"segment_spread", [
    NoMemoryEffect, Tile_ReifiesShapes, AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Gives each row the values of its segment";
  let description = [{
    It is the adjoint of a `sum` by segments. The operand has a row for each
    segment. A row of the result that is in none has zeros.

    ```mlir
    %a = tile.segment_spread %means ids %i
        : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    %b = tile.segment_spread %sums offsets %o rows %n
        : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
    ```
  }];
  let arguments = (ins
    AnyRankedTensor:$input,
    Arg<Tile_Indices, "the offsets or the ids">:$indices,
    Arg<Optional<Index>, "with offsets, how many rows there are">:$rows);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $input custom<Spread>($indices, $rows) attr-dict `:` type($input) `,`
    type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_PrefixOp : Tile_Op<"prefix", [RecursiveMemoryEffects, Tile_InKernel]> {
  let summary = "Merges the prefixes of tiles along an axis, and their totals";
  let description = [{
    Every scan comes down to this, on its kind's states. The results are a tile
    of prefixes for each operand, and then one of totals, whose extent along the
    axis is 1. The region is that of a `custom` scan.

    ```mlir
    %before, %total = tile.prefix %t axis 1 exclusive identity [0 : i32]
        : tensor<4x32xi32> -> tensor<4x32xi32>, tensor<4x1xi32> {
    ^bb0(%left: i32, %right: i32):
      %sum = arith.addi %left, %right : i32
      tile.yield %sum : i32
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$inputs,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$axis,
                       ArrayAttr:$identity, UnitAttr:$exclusive, UnitAttr:$reverse);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $inputs `axis` $axis oilist(`exclusive` $exclusive | `reverse` $reverse)
    `identity` $identity attr-dict `:` type($inputs) `->` type($results) $body
  }];
  let extraClassDeclaration = [{
    mlir::ResultRange getPrefixes() { return getResults().take_front(getInputs().size()); }
    mlir::ResultRange getTotals() { return getResults().drop_front(getInputs().size()); }
    mlir::RankedTensorType getInputType() {
      return llvm::cast<mlir::RankedTensorType>(getInputs()[0].getType());
    }
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_Board : MemRefRankOf<[I64], [1]>;

def Tile_PublishOp : Tile_Op<"publish", [Tile_InKernel, Tile_MaskMatchesIndices]> {
  let summary = "Stores words for which other workgroups may be waiting";
  let description = [{
    It addresses memory as `tile.scatter` does. Each word takes one element of
    the *board*, which was zero when the dispatch began. Only the compiler's own
    kernels may have it, and the target needs `progress`.

    ```mlir
    tile.publish %t, %board[%i] : tensor<8xi32>, memref<?xi64>, tensor<8xindex>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[I32]>:$value,
                       Arg<Tile_Board, "the board", [MemWrite]>:$memref,
                       StaticShapeTensorOf<[Index]>:$indices,
                       Optional<StaticShapeTensorOf<[I1]>>:$mask);
  let assemblyFormat = [{
    $value `,` $memref `[` $indices `]` (`mask` $mask^)? attr-dict `:` type($value)
    `,` type($memref) `,` type($indices)
  }];
  let hasVerifier = 1;
}

def Tile_AwaitOp : Tile_Op<"await", [Tile_InKernel, Tile_MaskMatchesIndices]> {
  let summary = "Waits for words that other workgroups publish";
  let description = [{
    It addresses memory as `tile.gather` does. The workgroups that publish them
    must have started already. It orders no other memory.

    ```mlir
    %t = tile.await %board[%i] mask %m : memref<?xi64>, tensor<8xindex>
        -> tensor<8xi32>
    ```
  }];
  let arguments = (ins Arg<Tile_Board, "the board", [MemRead, MemWrite]>:$memref,
                       StaticShapeTensorOf<[Index]>:$indices,
                       Optional<StaticShapeTensorOf<[I1]>>:$mask);
  let results = (outs StaticShapeTensorOf<[I32]>:$result);
  let assemblyFormat = [{
    $memref `[` $indices `]` (`mask` $mask^)? attr-dict `:` type($memref) `,`
    type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
}
