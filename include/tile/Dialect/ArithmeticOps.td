//===- ArithmeticOps.td - Pure ops on tensors and tiles ----*- tablegen -*-===//

defvar Tile_ReifiesShapes = DeclareOpInterfaceMethods<
    ReifyRankedShapedTypeOpInterface, ["reifyResultShapes"]>;

def Tile_ReduceOp : Tile_Op<"reduce", [
    RecursiveMemoryEffects, DeclareOpInterfaceMethods<Tile_ReductionOpInterface>,
    DeclareOpInterfaceMethods<InferShapedTypeOpInterface,
                              ["inferReturnTypeComponents"]>,
    Tile_ReifiesShapes, DeclareOpInterfaceMethods<ConditionallySpeculatable>,
    DeclareOpInterfaceMethods<TilingInterface, [
        "getLoopIteratorTypes", "getIterationDomain", "getTiledImplementation",
        "getResultTilePosition", "generateResultTileValue"]>]> {
  let summary = "Reduces a tensor along any set of axes";
  let description = [{
    In a `func.func` it reduces a whole tensor, and the compiler chooses the
    kernels. In a `tile.kernel` it reduces a tile, and the workgroup's threads
    cooperate. [Semantics](../semantics.md) defines the result.

    ```mlir
    %rows = tile.reduce sum %x axis [1] keepdims rounding downward
        : tensor<?x?xf32> -> tensor<?x1xf32>
    %spread = tile.reduce std %x where %mask axis [0] correction 1
        : tensor<?x?xf32> -> tensor<?xf32>
    %bits = tile.reduce custom %y identity [0 : i32]
        : tensor<?xi32> -> tensor<i32> {
    ^bb0(%left: i32, %right: i32):
      %both = arith.ori %left, %right : i32
      tile.yield %both : i32
    }
    ```

    Constraints:

    - (R1) There is one operand, or for `custom` one or more of one shape.
      There is one result per operand. A mask, after `where`, has their shape.
    - (R2) The rank is at most 8. In a kernel, the shape is static.
    - (R3) Elements are `i1`, `i8`, `i16`, `i32`, `i64`, `f16`, `bf16`, `f32`
      or `f64`. `sum` also takes vectors of those. `and`, `or` and `xor` take
      integers. The *statistics*, `mean`, `var`, `std`, `norm` and `logsumexp`,
      take floats.
    - (R4) Each axis is in `[-rank, rank)`, and none is named twice.
    - (R5) `argmin` and `argmax` name one axis, or omit `axis`.
    - (R6) The result has the operand's shape without the reduced axes, or
      with `keepdims` with extent 1 along them.
    - (R7) The result's element type is the operand's. For `sum`, `prod` and the
      statistics it may be a wider one of the same class, and a `sum` of `i1`
      needs that. For `argmin` and `argmax` it is `i32` or `i64`.
    - (R8) `argmin` and `argmax` reduce at least one element, and the result's
      type holds every index. Dynamic extents are checked at launch.
    - (R9) `rounding` is for a float `sum` or `prod`.
    - (R10) `flush_to_zero` is for a float `sum`, `prod`, `min` or `max`.
    - (R11) `exact` is for a float `sum` or a statistic.
    - (R12) `skip_nan` is not for `and`, `or`, `xor` or `custom`. It and `where`
      need scalar elements.
    - (R13) `unsigned` is for integers, and not for `custom`.
    - (R14) `custom`, and no other kind, has a region and one identity per
      operand, of its element type.
    - (R15) The region takes the left elements and then the right ones, and
      yields one of each. It has no side effects, and works on scalars.
    - (R16) `correction` is for `var` and `std`, and is not negative.
  }];
  let arguments = (ins
    Arg<Tile_Kind, "what to compute">:$kind,
    Arg<Variadic<AnyRankedTensor>, "the tensors to reduce, and then any mask">:$tensors,
    Arg<OptionalAttr<I64ArrayAttr>,
        "the axes to reduce; all of them if absent">:$axis,
    Arg<UnitAttr, "keeps the reduced axes, with extent 1">:$keepdims,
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
    $kind custom<Masked>($tensors, $masked)
    oilist(`axis` custom<Axes>($axis) | `keepdims` $keepdims
           | `rounding` $rounding | `flush_to_zero` $flush_to_zero | `exact` $exact
           | `skip_nan` $skip_nan | `unsigned` $is_unsigned
           | `identity` $identity | `correction` $correction)
    attr-dict `:` custom<MaskedTypes>(type($tensors), ref($masked)) `->`
    type($results) ($body^)?
  }];
  let builders = [
    // Infers the results. Indices are `i64`, unless `elementType` is given.
    OpBuilder<(ins "Kind":$kind, "::mlir::ValueRange":$inputs,
                   "std::optional<::llvm::ArrayRef<int64_t>>":$axes,
                   "bool":$keepdims,
                   CArg<"::mlir::Type", "{}">:$elementType)>];
  let extraClassDeclaration = [{
    mlir::OperandRange getInputs() {
      return getTensors().drop_back(getMask() ? 1 : 0);
    }
    /// Null if there is none.
    mlir::Value getMask() {
      return getMasked() && !getTensors().empty() ? getTensors().back()
                                                  : mlir::Value();
    }
    /// The type of the first operand, whose shape the others share.
    mlir::RankedTensorType getInputType() {
      return llvm::cast<mlir::RankedTensorType>(getInputs()[0].getType());
    }
    mlir::RankedTensorType getResultType() {
      return llvm::cast<mlir::RankedTensorType>(getResult(0).getType());
    }
    /// Whether each axis is reduced (R4).
    static mlir::FailureOr<llvm::SmallVector<bool>>
    resolveAxes(std::optional<mlir::Location> loc, mlir::ArrayAttr axes, int64_t rank);
    bool isArgKind() { return getReduction().isArgKind(); }
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizer = 1;
  let useCustomPropertiesEncoding = 1;
}

def Tile_SoftmaxOp : Tile_Op<"softmax", [Pure, Tile_ReifiesShapes,
    AllTypesMatch<["input", "result"]>,
    OptionalTypesMatchWith<"the mask has the input's shape", "input", "mask",
        "::llvm::cast<::mlir::RankedTensorType>($_self).clone("
        "::mlir::IntegerType::get($_self.getContext(), 1))">]> {
  let summary = "Each element's share of the exponentials of its line";
  let description = [{
    It takes its axes as `tile.reduce` does, on a whole tensor or on a tile.
    [Statistics](../statistics.md) defines the result.

    ```mlir
    %p = tile.softmax %logits where %visible axis [1] : tensor<?x?xf32>
    %l = tile.softmax %logits axis [1] log exact : tensor<?x?xf32>
    ```
  }];
  let arguments = (ins
    RankedTensorOf<[Tile_Float]>:$input,
    Arg<Optional<RankedTensorOf<[I1]>>, "the elements that count">:$mask,
    Arg<OptionalAttr<I64ArrayAttr>, "the axes of a line; all of them if absent">:$axis,
    Arg<UnitAttr, "gives the logarithms">:$log,
    Arg<UnitAttr, "gives the same bits everywhere">:$exact);
  let results = (outs RankedTensorOf<[Tile_Float]>:$result);
  let assemblyFormat = [{
    $input (`where` $mask^)?
    oilist(`axis` custom<Axes>($axis) | `log` $log | `exact` $exact)
    attr-dict `:` type($input)
  }];
  let extraClassDeclaration = [{
    llvm::SmallVector<bool> getReducedAxes();
  }];
  let hasVerifier = 1;
}

def Tile_UnroundedSumOp : Tile_Op<"unrounded_sum", [
    Pure, DeclareOpInterfaceMethods<Tile_ReductionOpInterface>]> {
  let summary = "The state of an exact sum, before it is rounded";
  let description = [{
    It sums as `tile.reduce sum exact` does, in a function. The result has one
    more axis in front, for the words of each state. States merge by adding
    their words. [Numerics](../numerics.md#exact-sums-across-machines) has the
    format.

    ```mlir
    %state = tile.unrounded_sum %x axis [1] : tensor<?x?xf32> -> tensor<16x?xi64>
    ```
  }];
  let arguments = (ins
    Arg<RankedTensorOf<[Tile_Float]>, "the tensor to sum">:$input,
    Arg<OptionalAttr<I64ArrayAttr>,
        "the axes to reduce; all of them if absent">:$axis,
    Arg<UnitAttr, "turns subnormal terms into zeros">:$flush_to_zero);
  let results = (outs RankedTensorOf<[I64]>:$result);
  let assemblyFormat = [{
    $input oilist(`axis` custom<Axes>($axis) | `flush_to_zero` $flush_to_zero)
    attr-dict `:` type($input) `->` type($result)
  }];
  let extraClassDeclaration = [{
    /// The words that say which kinds of term there were. Digits follow them.
    static constexpr int64_t kCounters = 5;
    /// The words of a state, for terms of a float type.
    static int64_t countWords(mlir::Type element);
  }];
  let hasVerifier = 1;
}

def Tile_MapOp : Tile_Op<"map", [RecursiveMemoryEffects, SameOperandsAndResultShape]> {
  let summary = "Applies a scalar region to each element of some tiles";
  let description = [{
    It carries the region of a `custom` reduction, which may hold control flow
    and so can't always be written as element-wise ops on tiles.

    ```mlir
    %m = tile.map %a, %b : tensor<8xi32>, tensor<8xi32> -> tensor<8xi32> {
    ^bb0(%x: i32, %y: i32):
      %larger = arith.maxsi %x, %y : i32
      tile.yield %larger : i32
    }
    ```

    The region takes an element of each operand and yields one of each result.
    It has no side effects, and works on scalars.
  }];
  let arguments = (ins Variadic<Tile_Tile>:$inputs);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $inputs attr-dict `:` type($inputs) `->` type($results) $body
  }];
  let hasRegionVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, ReturnLike, Terminator, ParentOneOf<[
    "ReduceOp", "ScanOp", "SegmentReduceOp", "PrefixOp", "MapOp", "FusedOp"]>]> {
  let summary = "Ends a region of scalar code, or that of a `tile.fused`";
  let description = [{
    ```mlir
    tile.yield %key, %payload : f32, i32
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

class Tile_RoundedOp<string mnemonic> : Tile_Op<mnemonic,
    !listconcat([Pure, Commutative, SameOperandsAndResultType],
                ElementwiseMappable.traits)> {
  let arguments = (ins
    Tile_FloatLike:$lhs, Tile_FloatLike:$rhs,
    DefaultValuedAttr<Tile_Rounding, "::tile::Rounding::ToNearestEven">:$rounding,
    UnitAttr:$flush_to_zero);
  let results = (outs Tile_FloatLike:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs oilist(`rounding` $rounding | `flush_to_zero` $flush_to_zero)
    attr-dict `:` type($result)
  }];
  let hasFolder = 1;
}

def Tile_AddFOp : Tile_RoundedOp<"addf"> {
  let summary = "Float addition in a rounding mode";
  let description = [{
    Unlike `arith.addf` it is never reassociated or fused, and it folds only in
    ways that hold in its mode. With `flush_to_zero`, subnormal operands become
    zeros, and so does a sum that is subnormal once it is rounded.

    ```mlir
    %s = tile.addf %a, %b rounding downward flush_to_zero : f32
    ```
  }];
}

def Tile_MulFOp : Tile_RoundedOp<"mulf"> {
  let summary = "Float multiplication in a rounding mode";
  let description = [{
    It rounds and flushes as `tile.addf` does.

    ```mlir
    %p = tile.mulf %a, %b rounding upward : tensor<8xf64>
    ```
  }];
}

def Tile_TruncFOp : Tile_Op<"truncf",
    !listconcat([Pure, SameOperandsAndResultShape], ElementwiseMappable.traits)> {
  let summary = "Narrows `f32` to `f16` or `bf16` in a rounding mode";
  let description = [{
    Upstream's lowerings drop the mode of `arith.truncf`. Subnormal results are
    kept.

    ```mlir
    %h = tile.truncf %x rounding toward_zero : f32 to bf16
    ```
  }];
  let arguments = (ins
    AnyTypeOf<[F32, RankedTensorOf<[F32]>, FixedVectorOfAnyRank<[F32]>]>:$input,
    DefaultValuedAttr<Tile_Rounding, "::tile::Rounding::ToNearestEven">:$rounding);
  let results = (outs
    AnyTypeOf<[F16, BF16, RankedTensorOf<[F16, BF16]>,
               FixedVectorOfAnyRank<[F16, BF16]>]>:$result);
  let assemblyFormat = [{
    $input (`rounding` $rounding^)? attr-dict `:` type($input) `to` type($result)
  }];
  let hasFolder = 1;
}

def Tile_IotaOp : Tile_Op<"iota", [Pure, Tile_ReifiesShapes]> {
  let summary = "A tensor of its own positions";
  let description = [{
    Each element is its row-major flat index, or with `axis` its coordinate
    along that axis. `sizes` gives the extents that are dynamic.

    ```mlir
    %flat = tile.iota : tensor<8xi32>
    %column = tile.iota axis 1 sizes [%rows] : tensor<?x4xindex>
    ```
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$axis, Variadic<Index>:$sizes);
  let results = (outs RankedTensorOf<[I8, I16, I32, I64, Index]>:$result);
  let assemblyFormat = [{
    (`axis` $axis^)? (`sizes` ` ` `[` $sizes^ `]`)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_ReshapeOp : Tile_Op<"reshape", [
    Pure, Tile_ReifiesShapes, SameOperandsAndResultElementType]> {
  let summary = "The same elements, in row-major order, in another shape";
  let description = [{
    Both shapes have the same number of elements. If either is dynamic, they
    differ only by extents of 1, or the result has one dynamic extent.

    ```mlir
    %t = tile.reshape %line : tensor<8xi32> -> tensor<2x4xi32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$input);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_BroadcastOp : Tile_Op<"broadcast", [Pure, Tile_ReifiesShapes]> {
  let summary = "Stretches extents of 1";
  let description = [{
    The rank and the element type stay. `sizes` gives the stretched extents
    that are dynamic.

    ```mlir
    %b = tile.broadcast %max sizes [%n] : tensor<?x1xf32> -> tensor<?x?xf32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$input, Variadic<Index>:$sizes);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $input (`sizes` ` ` `[` $sizes^ `]`)? attr-dict `:` type($input) `->` type($result)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_TransposeOp : Tile_Op<"transpose", [
    Pure, Tile_ReifiesShapes, SameOperandsAndResultElementType]> {
  let summary = "Permutes the axes";
  let description = [{
    Axis `i` of the result is axis `permutation[i]` of the operand.

    ```mlir
    %t = tile.transpose %x [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$permutation);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $input $permutation attr-dict `:` type($input) `->` type($result)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$input,
                                 "::llvm::ArrayRef<int64_t>":$permutation)>];
  let hasVerifier = 1;
  let hasFolder = 1;
}
