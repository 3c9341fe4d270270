//===- TileOps.h - The tile dialect and its ops -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEOPS_H
#define TILE_DIALECT_TILEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "tile/Dialect/TileAttrs.h"

#include "tile/Dialect/TileDialect.h.inc"

namespace tile {

constexpr int64_t kMaxRank = 8;

/// Whether tensors and buffers can have elements of this scalar type.
bool isScalarElementType(mlir::Type type);

/// The bytes that a scalar, or a vector of them, takes in memory.
int64_t getStorageBytes(mlir::Type type);

enum class Exactness : uint8_t {
  None,
  /// The exact sum, or NaN where that would take more work.
  Estimated,
  Rounded,
  /// The results are the words of `tile.unrounded_sum`.
  Unrounded,
};

/// What an op does to the elements of a line, apart from shapes and axes.
struct Reduction {
  bool isArgKind() const {
    return kind == Kind::ArgMin || kind == Kind::ArgMax;
  }
  /// Whether its result is one of the elements, or the position of one.
  bool ranks() const {
    return kind == Kind::Min || kind == Kind::Max || isArgKind();
  }
  bool isStatistic() const {
    return kind >= Kind::Mean && kind <= Kind::LogSumExp;
  }
  /// Whether `--tile-expand-statistics` must turn it into others first.
  bool isComposed() const {
    bool hasMoments = kind == Kind::Var || kind == Kind::Std;
    return kind == Kind::Mean || (isMasked && !hasMoments) ||
           (skipNaN && !ranks()) ||
           (exactness != Exactness::None && kind != Kind::Sum);
  }
  /// Whether one state takes a good part of a thread's registers.
  bool isBulky() const { return exactness >= Exactness::Rounded; }

  Kind kind = Kind::Sum;
  /// Of the first operand and result. The rest, if any, are `custom`'s.
  mlir::Type elementType, resultType;
  Rounding rounding = Rounding::ToNearestEven;
  bool flushToZero = false, skipNaN = false, isUnsigned = false;
  /// For `custom`.
  mlir::ArrayAttr identities;
  mlir::Region *body = nullptr;
  Exactness exactness = Exactness::None;
  /// Whether a last operand says which elements count.
  bool isMasked = false;
  int64_t correction = 0;
  /// Whether a state that is only right for nearly all data will do.
  bool isDraft = false;
  /// Whether its kernel does much other arithmetic.
  bool isChained = false;
  /// For `logsumexp`. If set, it gives that of the elements less their maximum,
  /// or with `sum` the sum of those differences' exponentials.
  std::optional<Kind> belowMax = {};
  /// Whether an arg kind gives -1 for an empty line, which is otherwise
  /// refused.
  bool isSegmented = false;
};

/// Whether `tile.reshape` can tell the extents of `to` from those of `from`.
bool canInferReshape(mlir::ShapedType from, mlir::ShapedType to);

mlir::LogicalResult verifyInKernel(mlir::Operation *op);
mlir::LogicalResult verifyKnownAttributes(mlir::Operation *op);

/// The trait of an op that refuses an attribute that isn't its own and has no
/// dialect prefix. That is most likely a misspelling, which would do nothing.
template <typename ConcreteType>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
struct KnownAttributes
    : mlir::OpTrait::TraitBase<ConcreteType, KnownAttributes> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyKnownAttributes(op);
  }
};

/// The trait of an op that only means something to a workgroup.
template <typename ConcreteType>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
struct InKernel : mlir::OpTrait::TraitBase<ConcreteType, InKernel> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyInKernel(op);
  }
};

} // namespace tile

#include "tile/Dialect/TileInterfaces.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/TileOps.h.inc"

#endif // TILE_DIALECT_TILEOPS_H
