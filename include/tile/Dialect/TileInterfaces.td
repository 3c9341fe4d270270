//===- TileInterfaces.td - How ops reach the passes --------*- tablegen -*-===//

#ifndef TILE_INTERFACES_TD
#define TILE_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Tile_ReductionOpInterface : OpInterface<"ReductionOpInterface"> {
  let cppNamespace = "::tile";
  let description = "An op that merges the elements of each line of its operands.";
  let methods = [
    InterfaceMethod<"Whether each of the operands' axes is reduced.",
                    "::llvm::SmallVector<bool>", "getReducedAxes">,
    InterfaceMethod<"What it does to the elements.",
                    "::tile::Reduction", "getReduction">,
    InterfaceMethod<"The tensors whose elements it takes, and then any mask.",
                    "::mlir::OperandRange", "getTensors">];
  let extraClassDeclaration = [{
    mlir::OperandRange getInputs() {
      return getTensors().drop_back(getMask() ? 1 : 0);
    }
    /// Null if there is none.
    mlir::Value getMask() {
      return (*this)->hasAttr("masked") && !getTensors().empty()
                 ? getTensors().back() : mlir::Value();
    }
  }];
}

#endif // TILE_INTERFACES_TD
