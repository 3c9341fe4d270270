//===- Linkable.h - Programs as C functions ---------------------*- C++ -*-===//
//
// What `tile-compile --emit=object` writes. tile-c/Linked.h has the convention.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_COMPILER_LINKABLE_H
#define TILE_COMPILER_LINKABLE_H

#include "tile/Runtime/Program.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tile {

/// A C header, with a function for each entry. Its name is the entry's, after
/// `prefix`. One that C or its library has taken is an error.
llvm::Expected<std::string> writeHeader(llvm::ArrayRef<runtime::Entry> entries,
                                        llvm::StringRef prefix);

/// An ELF object that defines those functions. The programs have the same
/// entries, each for another target. That for "cpu" is compiled with
/// `emitsText`, and decides the kind of processor, which is otherwise this one.
llvm::Expected<std::string> writeObject(std::vector<runtime::Program> programs,
                                        llvm::StringRef prefix);

} // namespace tile

#endif // TILE_COMPILER_LINKABLE_H
