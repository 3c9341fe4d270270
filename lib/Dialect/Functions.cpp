//===- Functions.cpp - Building, parsing and printing kernels and plans ---===//

#include "mlir/Interfaces/FunctionImplementation.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

template <typename Op>
static void buildFunction(OpBuilder &builder, OperationState &state,
                          StringRef name, TypeRange arguments) {
  auto &properties = state.getOrAddProperties<typename Op::Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.function_type =
      TypeAttr::get(builder.getFunctionType(arguments, {}));
  state.addRegion()->emplaceBlock().addArguments(
      arguments, SmallVector<Location>(arguments.size(), state.location));
}

template <typename Op>
static ParseResult parseFunction(OpAsmParser &parser, OperationState &state) {
  auto buildType = [](Builder &builder, ArrayRef<Type> arguments,
                      ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(arguments, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      Op::getFunctionTypeAttrName(state.name), buildType,
      Op::getArgAttrsAttrName(state.name), Op::getResAttrsAttrName(state.name));
}

template <typename Op>
static void printFunction(OpAsmPrinter &printer, Op op) {
  function_interface_impl::printFunctionOp(
      printer, op, /*isVariadic=*/false, op.getFunctionTypeAttrName(),
      op.getArgAttrsAttrName(), op.getResAttrsAttrName());
}

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                     TypeRange arguments) {
  buildFunction<KernelOp>(builder, state, name, arguments);
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<KernelOp>(parser, state);
}

void KernelOp::print(OpAsmPrinter &printer) { printFunction(printer, *this); }

void PlanOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                   TypeRange arguments) {
  buildFunction<PlanOp>(builder, state, name, arguments);
}

ParseResult PlanOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<PlanOp>(parser, state);
}

void PlanOp::print(OpAsmPrinter &printer) { printFunction(printer, *this); }
