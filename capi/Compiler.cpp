//===- Compiler.cpp - The C API for compiling programs --------------------===//

#include "tile-c/Compiler.h"

#include "Handles.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Runtime/CpuDriver.h"

using namespace tile;
using namespace tile::capi;

struct TileCompiler {
  CachingCompiler value;
};

// This library has LLVM anyway.
[[maybe_unused]] static const bool kHasCpu =
    (runtime::registerCpuDriver(), true);

static const char *orElse(const char *text, const char *fallback = "") {
  return text ? text : fallback;
}

const char *tileGetVersion() { return getVersion(); }

TileError *tileCompilerCreate(const char *cacheDirectory,
                              TileCompiler **compiler) {
  return guard({compiler}, [&] {
    *compiler = new TileCompiler{
        CachingCompiler(CacheOptions{.directory = orElse(cacheDirectory)})};
    return runtime::Status();
  });
}

TileError *tileCompilerCompile(TileCompiler *compiler, const char *source,
                               size_t size, const TileCompileOptions *options,
                               TileProgram **program) {
  return guard({compiler, source, options, program}, [&] {
    CompileRequest request{.target = orElse(options->target),
                           .arch = orElse(options->arch),
                           .entry = orElse(options->entry),
                           .schedule = orElse(options->schedule, "auto"),
                           .tuning = orElse(options->tuning),
                           .deviceSubnormals = options->deviceSubnormals,
                           .fuses = !options->noFusion};
    if (options->device)
      request.device = options->device->value.getInfo();
    auto report = [&](const CompileDiagnostic &diagnostic) {
      if (options->onDiagnostic)
        options->onDiagnostic(static_cast<TileSeverity>(diagnostic.severity),
                              diagnostic.line, diagnostic.column,
                              diagnostic.message.c_str(), options->userData);
    };
    return give(program, compiler->value.compile(std::string_view(source, size),
                                                 request, report));
  });
}

void tileCompilerDestroy(TileCompiler *compiler) { delete compiler; }
