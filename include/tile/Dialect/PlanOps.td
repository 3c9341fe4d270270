//===- PlanOps.td - Launch plans ---------------------------*- tablegen -*-===//

def Tile_PlanOp : Tile_FunctionOp<"plan", (ins
    Arg<UnitAttr, "whether the caller gives a grid">:$takes_grid)> {
  let summary = "How to launch an entry's kernels";
  let description = [{
    The runtime evaluates it on the host, for each launch. Its arguments are
    the entry's: scalars, and memrefs with any offset and strides. Those marked
    `tile.result` come last and are a function's results; those marked
    `tile.inout` are what a hand-written kernel writes.

    Sizes and guards are `arith` on `index` and `i1`, over
    `memref.extract_strided_metadata` and `tile.query`. So they fold when a
    shape or the device is known.

    ```mlir
    tile.plan @total(%x: memref<64xf32, strided<[?], offset: ?>>,
                     %out: memref<f32, strided<[], offset: ?>> {tile.result}) {
      ...
      tile.step "sum" {
        tile.variant "block" if %dense because "one row" {
          tile.dispatch @total_block grid [%c1, %c1, %c1] (%from, %to)
              : (memref<?xf32>, memref<?xf32>)
        }
      }
      tile.return
    }
    ```
  }];
  let extraClassDeclaration = functionDeclarations # [{
    static constexpr llvm::StringLiteral kResultAttrName = "tile.result";
    static constexpr llvm::StringLiteral kInOutAttrName = "tile.inout";
  }];
}

def Tile_QueryOp : Tile_Op<"query", [Pure, HasParent<"PlanOp">]> {
  let summary = "A fact about the device or the caller's grid";
  let description = [{
    `iteration` counts the trips of the `tile.repeat` whose dispatch uses it,
    from 0, and is 0 for any other use.

    ```mlir
    %s = tile.query multiprocessors
    ```
  }];
  let arguments = (ins Tile_Query:$query);
  let results = (outs Index:$result);
  let assemblyFormat = "$query attr-dict";
}

def Tile_CheckOp : Tile_Op<"check", [
    ParentOneOf<["PlanOp", "VariantOp", "KernelOp", "::mlir::func::FuncOp"]>]> {
  let summary = "Refuses the launch unless a condition holds";
  let description = [{
    Each `{}` in the message stands for the next value. `limit` says that the
    arguments are valid, but too much for the device.

    It may also be in a function or a kernel, outside any loop or branch. There
    the condition is an `arith.cmpi` of extents, arguments and constants.

    ```mlir
    tile.check %same, "extents {} and {} differ" (%a, %b)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<Index>:$values,
                       UnitAttr:$limit);
  let assemblyFormat = [{
    (`limit` $limit^)? $condition `,` $message (` ` `(` $values^ `)`)? attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_CheckOffsetsOp : Tile_Op<"check_offsets", [HasParent<"PlanOp">]> {
  let summary = "Refuses offsets in host memory that don't rise from 0 to a limit";
  let description = [{
    The memref is an argument of the plan. It isn't read if it is on a device.

    ```mlir
    tile.check_offsets %offsets, %rows : memref<?xi64, strided<[?], offset: ?>>
    ```
  }];
  let arguments = (ins MemRefRankOf<[I32, I64], [1]>:$offsets, Index:$rows);
  let assemblyFormat = "$offsets `,` $rows attr-dict `:` type($offsets)";
}

def Tile_ResultShapeOp : Tile_Op<"result_shape", [HasParent<"PlanOp">]> {
  let summary = "Tells the caller how large to make a result";
  let description = [{
    ```mlir
    tile.result_shape %out [%rows, %c1] : memref<?x1xf32, strided<[?, ?], offset: ?>>
    ```
  }];
  let arguments = (ins AnyMemRef:$memref, Variadic<Index>:$sizes);
  let assemblyFormat = "$memref ` ` `[` $sizes `]` attr-dict `:` type($memref)";
  let hasVerifier = 1;
}

def Tile_ScratchOp : Tile_Op<"scratch", [HasParent<"PlanOp">]> {
  let summary = "Device memory that lives for one launch";
  let description = [{
    It is only allocated if a dispatch that runs uses it. If it is `zeroed`, it
    starts as zeros, and the kernels must leave it so.

    ```mlir
    %tickets = tile.scratch zeroed %groups : memref<?xi32>
    ```
  }];
  let arguments = (ins Index:$count, UnitAttr:$zeroed);
  let results = (outs Res<Tile_FlatMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "(`zeroed` $zeroed^)? $count attr-dict `:` type($result)";
}

def Tile_DenseElements : ElementsAttrBase<
    CPred<"::llvm::isa<::mlir::DenseIntOrFPElementsAttr>($_self)">,
    "dense integers or floats">;

def Tile_DataOp : Tile_Op<"data", [
    Pure, HasParent<"PlanOp">, AllElementTypesMatch<["value", "result"]>]> {
  let summary = "Device memory that holds a constant";
  let description = [{
    The program carries the elements, in row-major order. Kernels only read them.

    ```mlir
    %weights = tile.data dense<[0.5, 2.0]> : tensor<2xf32> -> memref<?xf32>
    ```
  }];
  let arguments = (ins Tile_DenseElements:$value);
  let results = (outs Tile_FlatMemRef:$result);
  let assemblyFormat = "$value attr-dict `->` type($result)";
}

def Tile_BindOp : Tile_Op<"bind", [Pure, HasParent<"PlanOp">]> {
  let summary = "A range of a plan's memory, or of the buffer behind an argument";
  let description = [{
    It is `count` elements from element `first`, counted from the start of the
    buffer. `first` falls on a multiple of 256 bytes. The result's elements may
    be of another type with the same size.

    ```mlir
    %from = tile.bind %x[%first, %count]
        : memref<?x?xf32, strided<[?, ?], offset: ?>> -> memref<?xf32>
    ```
  }];
  let arguments = (ins AnyMemRef:$memref, Index:$first, Index:$count);
  let results = (outs Tile_FlatMemRef:$result);
  let assemblyFormat = [{
    $memref `[` $first `,` $count `]` attr-dict `:` type($memref) `->`
    type($result)
  }];
}

def Tile_StepOp : Tile_Op<"step", [HasParent<"PlanOp">, NoRegionArguments,
                                   NoTerminator, SingleBlock]> {
  let summary = "Work that one of several variants does";
  let description = [{
    It holds only `tile.variant` ops. The first whose guard holds runs.

    ```mlir
    tile.step "sum over axis 1" { ... }
    ```
  }];
  let arguments = (ins StrAttr:$label);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$label attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Tile_VariantOp : Tile_Op<"variant", [HasParent<"StepOp">, NoRegionArguments,
                                         NoTerminator, SingleBlock]> {
  let summary = "One way to do a step";
  let description = [{
    It holds checks, dispatches and repeats. `--explain` shows the mapping's name,
    the reason, in which each `{}` stands for the next value, and any `tile.schedule`.

    ```mlir
    tile.variant "thread" if %short because "rows of {} bytes" (%bytes) { ... }
    ```
  }];
  let arguments = (ins StrAttr:$schedule, I1:$guard, StrAttr:$reason,
                       Variadic<Index>:$values);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $schedule `if` $guard `because` $reason (` ` `(` $values^ `)`)?
    attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def Tile_RepeatOp : Tile_Op<"repeat", [HasParent<"VariantOp">, NoRegionArguments,
                                       NoTerminator, SingleBlock]> {
  let summary = "Runs some dispatches in turn, several times";
  let description = [{
    It holds only dispatches. Their operands are worked out again for each
    trip, with another `tile.query iteration`.

    ```mlir
    tile.repeat %pieces { tile.dispatch ... }
    ```
  }];
  let arguments = (ins Index:$count);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Tile_DispatchOp : Tile_Op<"dispatch", [
    ParentOneOf<["VariantOp", "RepeatOp"]>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on a grid";
  let description = [{
    Buffers come from `tile.bind` and `tile.scratch`. It sees all that earlier
    dispatches wrote.

    ```mlir
    tile.dispatch @rows grid [%groups, %c1, %c1] (%from, %to, %length)
        : (memref<?xf32>, memref<?xf32>, index)
    ```
  }];
  let arguments = (ins SymbolRefAttr:$kernel, Index:$x, Index:$y, Index:$z,
                       Variadic<AnyType>:$arguments);
  let assemblyFormat = [{
    $kernel `grid` ` ` `[` $x `,` $y `,` $z `]` ` ` `(` $arguments `)` attr-dict
    `:` `(` type($arguments) `)`
  }];
}
