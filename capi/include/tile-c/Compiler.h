//===- Compiler.h - The C API for compiling programs --------------*- C -*-===//
//
// The rules of ownership are those of Runtime.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_COMPILER_H
#define TILE_C_COMPILER_H

#include "tile-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)
typedef struct TileCompiler TileCompiler;

typedef enum TileSeverity {
  TileSeverityError,
  TileSeverityWarning,
  TileSeverityNote
} TileSeverity;

/// It is called on the compiling thread, and `message` lasts for the call. The
/// line and column count from 1, and are 0 if it is about no place.
typedef void (*TileDiagnosticCallback)(TileSeverity severity, unsigned line,
                                       unsigned column, const char *message,
                                       void *userData);

/// Zero or null is each field's default. The strings are as `tile-compile`
/// takes them. Give either a target or a device.
typedef struct TileCompileOptions {
  const char *target;
  const char *arch;
  const TileDevice *device;
  const char *entry;
  const char *schedule;
  const char *tuning;
  bool deviceSubnormals;
  bool noFusion;
  TileDiagnosticCallback onDiagnostic;
  void *userData;
} TileCompileOptions;
// NOLINTEND(modernize-use-using)

const char *tileGetVersion(void);

/// It caches programs in memory, and in `cacheDirectory` unless that is null.
TileError *tileCompilerCreate(const char *cacheDirectory,
                              TileCompiler **compiler);
/// `source` is MLIR text or bytecode, and needs no terminator.
TileError *tileCompilerCompile(TileCompiler *compiler, const char *source,
                               size_t size, const TileCompileOptions *options,
                               TileProgram **program);
void tileCompilerDestroy(TileCompiler *compiler);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_COMPILER_H
