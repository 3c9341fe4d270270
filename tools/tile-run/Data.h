//===- Data.h - Reading inputs and delivering results -----------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_DATA_H
#define TILE_TOOLS_TILE_RUN_DATA_H

#include "tile/Runtime/TensorIO.h"
#include "llvm/ADT/ArrayRef.h"

namespace tile::tools {

/// `data` is inline data, a .npy file, or "-" for one on standard input.
runtime::Result<runtime::ArrayView>
readData(const std::string &data, std::optional<runtime::DataType> type);

/// Writes each result to its path, or prints them all if there are no paths.
runtime::Status deliver(llvm::ArrayRef<runtime::HostView> results,
                        bool isUnsigned, llvm::ArrayRef<std::string> paths);

/// Writes the lines to standard output, or to standard error if one of the
/// results' `paths` takes standard output.
runtime::Status deliver(const runtime::Printout &printout,
                        llvm::ArrayRef<std::string> paths);

} // namespace tile::tools

#endif // TILE_TOOLS_TILE_RUN_DATA_H
