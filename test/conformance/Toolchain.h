//===- Toolchain.h - The compiler and the reference -------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_TOOLCHAIN_H
#define TILE_TEST_CONFORMANCE_TOOLCHAIN_H

#include "Case.h"
#include "ModuleChecker.h"
#include "Workbench.h"
#include "tile/Compiler/CachingCompiler.h"

namespace tile::conformance {

/// A program's entry is `@main`, or else the adjoint of `@primal`.
class Toolchain {
public:
  /// `ptxas` may be empty. With `reparses`, the device and the reference both
  /// get the text that `--tile-select` prints.
  explicit Toolchain(std::string ptxas, bool reparses = false)
      : checker(std::move(ptxas)), reparses(reparses) {}

  /// The case's program for `device`, which is as it really is, whatever the
  /// case's description. The compiler's refusal starts with "compiling: ".
  runtime::Result<runtime::Program>
  getProgram(const Case &test, const runtime::DeviceInfo &device,
             Ledger &ledger, const std::vector<int64_t> &only = {});
  /// What the case's reference program gives for `inputs`.
  runtime::Result<Tensors> askReference(const Case &test, const Tensors &inputs,
                                        Ledger &ledger);
  runtime::Result<Tensors> interpret(const std::string &program,
                                     const Tensors &inputs, runtime::Grid grid,
                                     Ledger &ledger);

private:
  struct Source {
    std::string text, entry;
  };
  runtime::Result<Source> prepare(const std::string &program);

  tools::Workbench workbench;
  CachingCompiler compiler{{.capacity = 1}};
  ModuleChecker checker;
  bool reparses;
  std::map<std::string, Source> selected;
};

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_TOOLCHAIN_H
