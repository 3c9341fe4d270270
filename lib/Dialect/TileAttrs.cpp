//===- TileAttrs.cpp - Enums and attributes -------------------------------===//

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;

#include "tile/Dialect/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileAttrs.cpp.inc"

void TileDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/Dialect/TileAttrs.cpp.inc"
      >();
}

LogicalResult TuningAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 unsigned workgroupSize, unsigned bytesInFlight,
                                 unsigned residentGroups, unsigned indexBits,
                                 bool, unsigned serialBytes,
                                 int64_t pieceBytes) {
  struct Range {
    StringRef name;
    unsigned value, least, most;
    bool isPowerOfTwo = true;
  };
  for (Range range : {Range{"workgroup_size", workgroupSize, 32, 1024},
                      Range{"bytes_in_flight", bytesInFlight, 16, 256},
                      Range{"resident_groups", residentGroups, 1, 64, false},
                      Range{"index_bits", indexBits, 32, 64},
                      Range{"serial_bytes", serialBytes, 64, 1 << 20, false}})
    if (range.value < range.least || range.value > range.most ||
        (range.isPowerOfTwo && !llvm::isPowerOf2_32(range.value)))
      return emitError() << "expected '" << range.name << "' to be "
                         << (range.isPowerOfTwo ? "a power of two " : "")
                         << "from " << range.least << " to " << range.most
                         << ", got " << range.value;
  if (pieceBytes != 0 && pieceBytes < 64)
    return emitError() << "expected 'piece_bytes' to be 0 or at least 64, got "
                       << pieceBytes;
  return success();
}

LogicalResult
TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                   StringRef backend, unsigned arch, Native,
                   unsigned minSubgroupSize, unsigned maxSubgroupSize,
                   unsigned maxWorkgroupSize, unsigned workgroupMemory,
                   unsigned maxGrid, unsigned indexBits, unsigned, TuningAttr,
                   unsigned vectorBytes, StringRef, unsigned, int64_t) {
  if (!llvm::is_contained({"cpu", "cuda", "vulkan", "webgpu"}, backend))
    return emitError()
           << "expected the back end 'cpu', 'cuda', 'vulkan' or 'webgpu', got '"
           << backend << "'";
  if (backend == "cpu" ? !llvm::is_contained({16U, 32U, 64U}, vectorBytes)
                       : vectorBytes != 0)
    return emitError() << "expected vectors of 16, 32 or 64 bytes on cpu, and "
                          "none elsewhere, got "
                       << vectorBytes;
  if (backend == "cuda" && arch < 75)
    return emitError() << "expected sm_75 or later, got sm_" << arch;
  if (!llvm::isPowerOf2_32(minSubgroupSize) ||
      !llvm::isPowerOf2_32(maxSubgroupSize) ||
      minSubgroupSize > maxSubgroupSize)
    return emitError() << "expected subgroup sizes that are ascending powers "
                          "of two, got "
                       << minSubgroupSize << " and " << maxSubgroupSize;
  // No Vulkan or WebGPU device may offer less, and the scheduler relies on it.
  if ((maxWorkgroupSize < 128 && vectorBytes == 0) || workgroupMemory < 16384 ||
      maxGrid == 0)
    return emitError() << "expected at least 128 threads, 16384 bytes of "
                          "workgroup memory and a grid of 1";
  if (indexBits != 32 && indexBits != 64)
    return emitError() << "expected 32 or 64 index bits, got " << indexBits;
  if (vectorBytes != 0 && indexBits != 64)
    return emitError() << "expected 64 index bits on cpu";
  return success();
}

TargetAttr TargetAttr::with(Native bits) const {
  return get(getContext(), getBackend(), getArch(), getNative() | bits,
             getMinSubgroupSize(), getMaxSubgroupSize(), getMaxWorkgroupSize(),
             getWorkgroupMemory(), getMaxGrid(), getIndexBits(),
             getMultiprocessors(), getTuning(), getVectorBytes(),
             getInstructionSet(), getMaxBuffers(), getBindingBytes());
}

TargetAttr TargetAttr::withTuning(TuningAttr tuning) const {
  return get(getContext(), getBackend(), getArch(), getNative(),
             getMinSubgroupSize(), getMaxSubgroupSize(), getMaxWorkgroupSize(),
             getWorkgroupMemory(), getMaxGrid(), getIndexBits(),
             getMultiprocessors(), tuning, getVectorBytes(),
             getInstructionSet(), getMaxBuffers(), getBindingBytes());
}

FailureOr<TargetAttr> TargetAttr::lookup(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto target = scope->getAttrOfType<TargetAttr>(
            TileDialect::TargetAttrHelper::getNameStr()))
      return target;
  return emitError(op->getLoc(), "the module has no 'tile.target'; run "
                                 "--tile-attach-target first");
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 DenseI64ArrayAttr threads,
                                 DenseI64ArrayAttr strides,
                                 DenseI64ArrayAttr widths) {
  if (threads.size() != strides.size())
    return emitError() << "expected " << threads.size() << " strides, got "
                       << strides.size();
  auto isPositive = [](int64_t value) { return value > 0; };
  if (!llvm::all_of(threads.asArrayRef(), isPositive) ||
      !llvm::all_of(strides.asArrayRef(), isPositive))
    return emitError() << "expected positive thread counts and strides";
  if (widths && (widths.size() != threads.size() ||
                 !llvm::all_of(widths.asArrayRef(), isPositive)))
    return emitError() << "expected " << threads.size() << " positive widths";
  return success();
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (getThreads().size() != static_cast<int64_t>(shape.size()))
    return emitError() << "expected a layout of rank " << shape.size()
                       << ", got " << getThreads().size();
  return success();
}
