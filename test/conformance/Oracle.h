//===- Oracle.h - What a case should give -----------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_ORACLE_H
#define TILE_TEST_CONFORMANCE_ORACLE_H

#include "Case.h"
#include "mlir/IR/BuiltinOps.h"

namespace tile::conformance {

using Tensors = std::vector<HostTensor>;

/// Parses `program` and hands it to `use`. If either fails, the diagnostics
/// are the error's message.
runtime::Status
withModule(mlir::MLIRContext &context, const std::string &program,
           llvm::function_ref<mlir::LogicalResult(mlir::ModuleOp)> use);

Tensors makeInputs(const Case &test);

runtime::Result<Tensors> runOnReference(mlir::MLIRContext &context,
                                        const std::string &program,
                                        const Tensors &inputs,
                                        runtime::Grid grid);

/// Compares with the case's limits or its stated values, or failing those with
/// the reference.
runtime::Status checkOutputs(mlir::MLIRContext &context, const Case &test,
                             const Tensors &inputs, const Tensors &outputs);

/// Checks how a case with invalid inputs ended.
runtime::Status checkError(const Case &test, const runtime::Status &status);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_ORACLE_H
