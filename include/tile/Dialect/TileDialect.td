//===- TileDialect.td - The tile dialect -------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_TD
#define TILE_DIALECT_TD

include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tile";
  let summary = "Reductions with one meaning on every device";
  let description = [{
    The dialect holds only what upstream lacks. Tiles are builtin tensors of
    static shape, element-wise work is `arith` and `math`, and control flow is
    `scf`. Its ops fall into five groups:

    | Group | Ops |
    | --- | --- |
    | Arithmetic | `reduce` `softmax` `unrounded_sum` `addf` `mulf` `truncf` `map` `yield` `iota` `reshape` `broadcast` `transpose` |
    | Scheduling | `fused` |
    | Kernels | `kernel` `return` `block_id` `grid_size` `load` `store` `atomic_add` `print` `gather` `scatter` `take` `ticket` `claim` `convert_layout` |
    | Launch plans | `plan` `query` `check` `result_shape` `scratch` `bind` `step` `variant` `dispatch` |
    | Thread code | `read` `write` `add_to` `compare_exchange` `atomic` `barrier` |
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect"];
  let discardableAttrs = (ins "::tile::TargetAttr":$target,
                              "::tile::RoundingAttr":$rounding,
                              "::tile::ScheduleAttr":$schedule,
                              "::mlir::DictionaryAttr":$prints);
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    void registerAttributes();
  }];
}

def Tile_KnownAttributes : NativeOpTrait<"KnownAttributes"> {
  let cppNamespace = "::tile";
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, !listconcat(traits, [Tile_KnownAttributes])>;

def Tile_Float : AnyTypeOf<[F16, BF16, F32, F64]>;
def Tile_Scalar : AnyTypeOf<[I1, I8, I16, I32, I64, F16, BF16, F32, F64]>;
def Tile_FloatLike : AnyTypeOf<
    [Tile_Float, FixedVectorOfAnyRank<[Tile_Float]>,
     RankedTensorOf<[Tile_Float, FixedVectorOfAnyRank<[Tile_Float]>]>],
    "a float, or a tensor or vector of floats">;
def Tile_Tile : StaticShapeTensorOf<[AnyType]>;
def Tile_FlatMemRef : MemRefRankOf<[Tile_Scalar], [1]>;

#endif // TILE_DIALECT_TD
