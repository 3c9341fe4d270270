//===- FusedOp.td - One pass over memory -------------------*- tablegen -*-===//

def Tile_FusedOp : Tile_Op<"fused", [
    RecursiveMemoryEffects, NoRegionArguments, SingleBlock,
    HasParent<"::mlir::func::FuncOp">]> {
  let summary = "Ops that share one pass over memory";
  let description = [{
    Its results are what the body yields. The body has reductions of one shape
    over the same axes, element-wise ops, and broadcasts of a line's result back
    along that line. The tensors that it uses from outside are loaded, through
    any views of them. A reduction that needs another's result is a later stage.

    In place of those it may have scans that run alike, or reductions by the same
    segments, with element-wise ops before and after them.

    A launch takes the first of the `schedules` that applies. `apart` is for
    `--explain`, and says why it isn't part of the op before.

    `redoes` names a draft of the result, from another `tile.fused`. The draft may
    then leave NaN where an exact sum is hard to round, and this op only computes
    the lines near those. Both must give the same sum.

    ```mlir
    %rows = tile.fused -> tensor<?xf32> {
      %squares = arith.mulf %x, %x : tensor<?x?xf32>
      %sums = tile.reduce sum %squares axis [1] : tensor<?x?xf32> -> tensor<?xf32>
      tile.yield %sums : tensor<?xf32>
    } schedules [#tile.schedule<mapping = thread, reader = rows, threads = 64>]
    ```
  }];
  let arguments = (ins
    Optional<RankedTensorOf<[Tile_Float]>>:$draft, OptionalAttr<StrAttr>:$apart,
    OptionalAttr<TypedArrayAttrBase<Tile_ScheduleAttr, "schedules">>:$schedules);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`redoes` $draft^ `:` type($draft))? (`apart` $apart^)? attr-dict-with-keyword
    `->` type($results) $region (`schedules` custom<Lines>($schedules)^)?
  }];
  let hasRegionVerifier = 1;
}
