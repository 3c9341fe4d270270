//===- tile-opt.cpp - Runs Tile's passes on MLIR --------------------------===//

#include "Commands.h"
#include "Files.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Compiler/Parse.h"
#include "tile/Compiler/Registration.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

static int report(const llvm::Twine &message) {
  llvm::errs() << "tile-opt: error: " << message << '\n';
  return 1;
}

int tile::tools::optMain(int argc, char **argv) {
  llvm::cl::AddExtraVersionPrinter([](llvm::raw_ostream &os) {
    os << "Tile " << tile::getVersion() << '\n';
  });
  mlir::DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPasses();
  auto [from, to] = mlir::registerAndParseCLIOptions(
      argc, argv, "Tile optimizer driver\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  // These read no input.
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, from, to, registry));

  llvm::InitLLVM init(argc, argv);
  std::string problem;
  auto input = mlir::openInputFile(from, &problem);
  if (!input)
    return report(problem);
  auto screened = tile::screenSource(std::move(input));
  if (!screened)
    return report(from + ": " + llvm::toString(screened.takeError()));
  // The output's file is only replaced by a whole result.
  bool hasFailed = false;
  auto write = [&](llvm::raw_ostream &os) -> runtime::Status {
    hasFailed = failed(MlirOptMain(os, std::move(*screened), registry, config));
    if (hasFailed)
      return runtime::fail(runtime::ErrorCode::InvalidArgument, "");
    return {};
  };
  runtime::Status status = writeFiles(OutputFile{to, "", write});
  return status ? 0 : hasFailed ? 1 : report(status.error().message);
}
