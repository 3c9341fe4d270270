//===- DiskCache.h - Programs that outlast a process ------------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_DISKCACHE_H
#define TILE_LIB_COMPILER_DISKCACHE_H

#include "tile/Compiler/CachingCompiler.h"
#include "tile/Runtime/Program.h"

namespace tile {

/// Any number of processes may share a folder. Nothing here fails: a program
/// that can't be kept is compiled again.
std::optional<runtime::Program> readCached(const CacheOptions &options,
                                           const std::string &key);
void writeCached(const CacheOptions &options, const std::string &key,
                 const runtime::Program &program);

/// The linker's, of the binary that holds this code. It is taken from memory,
/// as the file may have been rebuilt since it was loaded.
std::string getBuildId();

} // namespace tile

#endif // TILE_LIB_COMPILER_DISKCACHE_H
