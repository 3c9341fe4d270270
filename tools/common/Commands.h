//===- Commands.h - The tools, as functions ---------------------*- C++ -*-===//
//
// Each is a whole `main`, to be called once in a process. An executable links
// one, and the Python package reaches them in the shared library.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TOOLS_COMMON_COMMANDS_H
#define TILE_TOOLS_COMMON_COMMANDS_H

namespace tile::tools {

int compileMain(int argc, char **argv);
int optMain(int argc, char **argv);
int runMain(int argc, char **argv);

} // namespace tile::tools

#endif // TILE_TOOLS_COMMON_COMMANDS_H
