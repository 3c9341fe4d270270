//===- TileDialect.cpp - The dialect and its generated ops ----------------===//

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/InliningUtils.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

// An optional scalar operand has the tile's element type, which isn't spelled.
static ParseResult
parseElementType(OpAsmParser &, Type &type,
                 const std::optional<OpAsmParser::UnresolvedOperand> &operand,
                 Type tile) {
  if (operand)
    type = getElementTypeOrSelf(tile);
  return success();
}

static void printElementType(OpAsmPrinter &, Operation *, Type, Value, Type) {}

static ParseResult parseAxes(OpAsmParser &parser, ArrayAttr &axes) {
  SMLoc place = parser.getCurrentLocation();
  int64_t axis = 0;
  if (OptionalParseResult bare = parser.parseOptionalInteger(axis);
      bare.has_value() && succeeded(*bare))
    return parser.emitError(place, "expected a list of axes, as in 'axis [")
           << axis << "]'";
  return parser.parseAttribute(axes);
}

static void printAxes(OpAsmPrinter &printer, Operation *, ArrayAttr axes) {
  printer << axes;
}

using Operands = SmallVectorImpl<OpAsmParser::UnresolvedOperand>;

static ParseResult parseMask(OpAsmParser &parser, Operands &tensors,
                             UnitAttr &masked) {
  if (failed(parser.parseOptionalKeyword("where")))
    return success();
  masked = parser.getBuilder().getUnitAttr();
  return parser.parseOperand(tensors.emplace_back());
}

static ParseResult parseMasked(OpAsmParser &parser, Operands &tensors,
                               UnitAttr &masked) {
  return failure(parser.parseOperandList(tensors) ||
                 parseMask(parser, tensors, masked));
}

static void printMasked(OpAsmPrinter &printer, ReductionOpInterface op,
                        OperandRange, UnitAttr) {
  printer << op.getInputs();
  if (op.getMask())
    printer << " where " << op.getMask();
}

/// The mask's type isn't spelled.
static void addMaskType(SmallVectorImpl<Type> &types, UnitAttr masked) {
  auto first = dyn_cast<ShapedType>(types[0]);
  if (masked)
    types.push_back(first ? first.clone(IntegerType::get(first.getContext(), 1))
                          : types[0]);
}

static ParseResult parseMaskedTypes(OpAsmParser &parser,
                                    SmallVectorImpl<Type> &types,
                                    UnitAttr masked) {
  if (parser.parseTypeList(types))
    return failure();
  addMaskType(types, masked);
  return success();
}

static void printMaskedTypes(OpAsmPrinter &printer, ReduceOp op, TypeRange,
                             UnitAttr) {
  printer << op.getInputs().getTypes();
}

using Operand = OpAsmParser::UnresolvedOperand;

/// `counted` is the sort of indices after which `noun` gives a count.
static ParseResult parseIndices(OpAsmParser &parser, Operand &indices,
                                std::optional<Operand> &count,
                                StringRef counted, StringRef noun) {
  StringRef sort;
  if (parser.parseOptionalKeyword(&sort, {"offsets", "ids"}))
    return parser.emitError(parser.getCurrentLocation(),
                            "expected 'offsets' or 'ids'");
  return failure(parser.parseOperand(indices) ||
                 (sort == counted && (parser.parseKeyword(noun) ||
                                      parser.parseOperand(count.emplace()))));
}

/// The mask may come before the indices, or after them.
static ParseResult parseGrouped(OpAsmParser &parser, Operands &tensors,
                                UnitAttr &masked, Operand &indices,
                                std::optional<Operand> &segments) {
  if (parseMasked(parser, tensors, masked) ||
      parseIndices(parser, indices, segments, "ids", "segments"))
    return failure();
  return masked ? ParseResult::success() : parseMask(parser, tensors, masked);
}

static void printGrouped(OpAsmPrinter &printer, SegmentReduceOp op,
                         OperandRange tensors, UnitAttr masked, Value indices,
                         Value segments) {
  printMasked(printer, op, tensors, masked);
  printer << (segments ? " ids " : " offsets ") << indices;
  if (segments)
    printer << " segments " << segments;
}

static ParseResult parseGroupedTypes(OpAsmParser &parser,
                                     SmallVectorImpl<Type> &types,
                                     UnitAttr masked, Type &indices) {
  SMLoc place = parser.getCurrentLocation();
  if (parser.parseTypeList(types))
    return failure();
  if (types.size() < 2)
    return parser.emitError(place, "expected the type of the indices too");
  indices = types.pop_back_val();
  addMaskType(types, masked);
  return success();
}

static void printGroupedTypes(OpAsmPrinter &printer, ReductionOpInterface op,
                              TypeRange, UnitAttr, Type indices) {
  printer << op.getInputs().getTypes() << ", " << indices;
}

static ParseResult parseSpread(OpAsmParser &parser, Operand &indices,
                               std::optional<Operand> &rows) {
  return parseIndices(parser, indices, rows, "offsets", "rows");
}

static void printSpread(OpAsmPrinter &printer, Operation *, Value indices,
                        Value rows) {
  printer << (rows ? "offsets " : "ids ") << indices;
  if (rows)
    printer << " rows " << rows;
}

static ParseResult parseLines(OpAsmParser &parser, ArrayAttr &list) {
  return parser.parseAttribute(list);
}

static void printLines(OpAsmPrinter &printer, Operation *, ArrayAttr list) {
  printer << '[';
  for (auto [number, item] : llvm::enumerate(list)) {
    printer.printNewline();
    printer << "  " << item << (number + 1 < list.size() ? "," : "");
  }
  printer.printNewline();
  printer << ']';
}

#include "tile/Dialect/TileDialect.cpp.inc"
#include "tile/Dialect/TileInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/TileOps.cpp.inc"

namespace {
struct Version final : DialectVersion {
  explicit Version(uint64_t number) : number(number) {}
  uint64_t number;
};

/// Raise the version when an op's meaning or encoding changes, and bring older
/// ops up to date in `upgradeFromVersion`.
struct Bytecode final : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}
  static constexpr uint64_t kVersion = 2;

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(kVersion);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= kVersion)
      return std::make_unique<Version>(version);
    reader.emitError("expected version ")
        << kVersion << " or less of the tile dialect, got " << version;
    return nullptr;
  }

  /// Release 0.1 took any attribute, and ignored it.
  LogicalResult upgradeFromVersion(Operation *root,
                                   const DialectVersion &) const override {
    root->walk([&](Operation *op) {
      if (op->getDialect() != getDialect())
        return;
      for (NamedAttribute own : llvm::to_vector(op->getDiscardableAttrs())) {
        StringRef name = own.getName();
        if (name.contains('.'))
          continue;
        emitWarning(op->getLoc(), "the attribute '")
            << name << "' means nothing to Tile, and becomes 'my." << name
            << "'";
        op->setDiscardableAttr(("my." + name).str(),
                               op->removeDiscardableAttr(name));
      }
    });
    return success();
  }
};

struct Inliner final : DialectInlinerInterface {
  explicit Inliner(Dialect *dialect) : DialectInlinerInterface(dialect) {}

  /// A check must stay at the top of its function.
  bool isLegalToInline(Operation *op, Region *into, bool,
                       IRMapping &) const override {
    return !isa<CheckOp>(op) || isa<FunctionOpInterface>(into->getParentOp());
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override {
    return true;
  }
};
} // namespace

/// Version 2 added the last two.
LogicalResult ReduceOp::readProperties(DialectBytecodeReader &reader,
                                       OperationState &state) {
  Properties &own = state.getOrAddProperties<Properties>();
  auto read = [&](auto &...attributes) {
    return (succeeded(reader.readOptionalAttribute(attributes)) && ...);
  };
  FailureOr<const DialectVersion *> version =
      reader.getDialectVersion<TileDialect>();
  return success(succeeded(version) &&
                 read(own.axis, own.exact, own.flush_to_zero, own.identity,
                      own.is_unsigned, own.keepdims) &&
                 succeeded(reader.readAttribute(own.kind)) &&
                 read(own.rounding, own.skip_nan) &&
                 (static_cast<const Version *>(*version)->number < 2 ||
                  read(own.correction, own.masked)));
}

void ReduceOp::writeProperties(DialectBytecodeWriter &writer) {
  const Properties &own = getProperties();
  auto write = [&](auto... attributes) {
    (writer.writeOptionalAttribute(attributes), ...);
  };
  write(own.axis, own.exact, own.flush_to_zero, own.identity, own.is_unsigned,
        own.keepdims);
  writer.writeAttribute(own.kind);
  write(own.rounding, own.skip_nan, own.correction, own.masked);
}

void TileDialect::initialize() {
  addInterfaces<Bytecode, Inliner>();
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/TileOps.cpp.inc"
      >();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

/// Whether it gives each entry a list of labels, typed as what is printed.
static bool isPrintTable(Attribute attribute) {
  auto isPrint = [](Attribute print) {
    auto label = dyn_cast<StringAttr>(print);
    auto type = label ? dyn_cast<RankedTensorType>(label.getType()) : nullptr;
    return type && type.hasStaticShape() &&
           isScalarElementType(type.getElementType());
  };
  auto entries = dyn_cast<DictionaryAttr>(attribute);
  return entries && llvm::all_of(entries, [&](NamedAttribute entry) {
           auto prints = dyn_cast<ArrayAttr>(entry.getValue());
           return prints && !prints.empty() && llvm::all_of(prints, isPrint);
         });
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  StringAttr name = attribute.getName();
  Attribute value = attribute.getValue();
  auto expect = [&](bool holds, StringRef what) -> LogicalResult {
    return holds
               ? success()
               : op->emitError("'") << name.getValue() << "' must be " << what;
  };
  if (name == getPrintsAttrHelper().getName())
    return expect(
        isa<ModuleOp>(op) && isPrintTable(value),
        "on a module, and give each entry a list of labels with tile types");
  if (name == getRoundingAttrHelper().getName())
    return expect(isa<gpu::GPUFuncOp>(op) && isa<RoundingAttr>(value),
                  "a rounding mode on a 'gpu.func'");
  if (name == getScheduleAttrHelper().getName())
    return expect(isa<VariantOp>(op) && isa<ScheduleAttr>(value),
                  "a #tile.schedule on a 'tile.variant'");
  if (name == getTargetAttrHelper().getName())
    return expect(isa<ModuleOp>(op) && isa<TargetAttr>(value),
                  "a #tile.target on a module");
  return op->emitError("unknown attribute ") << name;
}

LogicalResult tile::verifyKnownAttributes(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs()) {
    StringRef name = attribute.getName();
    if (name.contains('.'))
      continue;
    InFlightDiagnostic error = op->emitOpError("has no attribute '") << name;
    for (StringRef own : op->getName().getAttributeNames())
      if (name.contains(own) || own.contains(name) ||
          name.edit_distance_insensitive(own) <= 2)
        return error << "'; did you mean '" << own << "'?";
    return error << "'; one of your own needs a prefix, as in 'my." << name
                 << "'";
  }
  return success();
}

bool tile::isScalarElementType(Type type) {
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  return type.isF16() || type.isBF16() || type.isF32() || type.isF64();
}

int64_t tile::getStorageBytes(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * getStorageBytes(vector.getElementType());
  return type.isIndex() ? 8 : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
}
