//===- TileOps.td - Every op of the dialect ----------------*- tablegen -*-===//

#ifndef TILE_OPS_TD
#define TILE_OPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/TilingInterface.td"
include "tile/Dialect/TileAttrs.td"
include "tile/Dialect/TileInterfaces.td"

// A function without results, written like `func.func`.
class Tile_FunctionOp<string mnemonic, dag attributes>
    : Tile_Op<mnemonic, [AutomaticAllocationScope, FunctionOpInterface,
                         IsolatedFromAbove, SingleBlock]> {
  let arguments = !con((ins
    SymbolNameAttr:$sym_name,
    TypeAttrOf<FunctionType>:$function_type,
    OptionalAttr<StrAttr>:$sym_visibility,
    OptionalAttr<DictArrayAttr>:$arg_attrs,
    OptionalAttr<DictArrayAttr>:$res_attrs), attributes);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name,
                                 "::mlir::TypeRange":$arguments)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  code functionDeclarations = [{
    llvm::ArrayRef<mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    llvm::ArrayRef<mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
    mlir::Region *getCallableRegion() { return &getRegion(); }
  }];
  let extraClassDeclaration = functionDeclarations;
}

include "tile/Dialect/ArithmeticOps.td"
include "tile/Dialect/FusedOp.td"
include "tile/Dialect/KernelOps.td"
include "tile/Dialect/PlanOps.td"
include "tile/Dialect/ScanOps.td"
include "tile/Dialect/ThreadOps.td"

#endif // TILE_OPS_TD
