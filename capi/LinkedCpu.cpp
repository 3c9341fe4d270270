//===- LinkedCpu.cpp - The cpu device of libtile-runtime ------------------===//

#include "cpu/CpuDevice.h"

[[maybe_unused]] static const bool kHasCpu =
    (tile::runtime::cpu::registerDevice(), true);
