//===- CpuDriver.cpp - The cpu device, with LLVM's loader -----------------===//

#include "tile/Runtime/CpuDriver.h"
#include "Object.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/TargetParser/Host.h"

void tile::runtime::registerCpuDriver() {
  static constexpr cpu::Loader loader = {
      cpu::loadObject, [] { return llvm::sys::getHostCPUName().str(); }};
  cpu::registerDevice(&loader);
}
