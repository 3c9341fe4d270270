//===- Plugin.cpp - Tile's dialect and passes, for mlir-opt ---------------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Compiler/Registration.h"

/// Either option of mlir-opt brings the passes, and both may be given.
static void registerPassesOnce() {
  [[maybe_unused]] static const bool done = (tile::registerPasses(), true);
}

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", tile::getVersion(),
          [](mlir::DialectRegistry *registry) {
            tile::registerDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", tile::getVersion(),
          registerPassesOnce};
}
