//===- Oracle.h - What a case should give -----------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_ORACLE_H
#define TILE_TEST_CONFORMANCE_ORACLE_H

#include "Toolchain.h"

namespace tile::conformance {

Tensors makeInputs(const Case &test);

/// Compares with the case's limits or its stated values, or failing those with
/// the reference.
runtime::Status checkOutputs(Toolchain &toolchain, const Case &test,
                             const Tensors &inputs, const Tensors &outputs,
                             Ledger &ledger);

/// Checks how a case with invalid inputs ended.
runtime::Status checkError(const Case &test, const runtime::Status &status);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_ORACLE_H
