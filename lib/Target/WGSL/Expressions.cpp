//===- Expressions.cpp - How WGSL spells ops without effects --------------===//

#include "Target/WGSL/Expressions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::wgsl;
using enum Expression::Binding;

//===----------------------------------------------------------------------===//
// Types and literals
//===----------------------------------------------------------------------===//

bool wgsl::isHalf(Type type) { return type.isInteger(16) || type.isF16(); }

std::string wgsl::spellType(Type type) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    int64_t count = vector.getNumElements();
    bool exists = vector.getRank() == 1 && count >= 2 && count <= 4 &&
                  vector.getElementType().isInteger(32);
    return exists ? "vec" + std::to_string(count) + "<i32>" : "";
  }
  if (type.isInteger(1))
    return "bool";
  if (type.isInteger(32) || type.isIndex())
    return "i32";
  if (isHalf(type))
    return "f16";
  return type.isF32() ? "f32" : "";
}

/// Large numbers are mostly masks, which read better in hexadecimal.
static std::string spellMagnitude(uint32_t value) {
  return value < 0xFFFF || value % 1000 == 0
             ? std::to_string(value)
             : "0x" + llvm::utohexstr(value, /*LowerCase=*/true);
}

static Expression call(StringRef function, ArrayRef<Expression> arguments) {
  SmallVector<std::string> texts;
  // Otherwise `a < b, c > d` would be read as a template's arguments.
  for (const Expression &argument : arguments)
    texts.push_back(argument.binding == Loose &&
                            StringRef(argument.text).contains(" < ") &&
                            &argument != &arguments.back()
                        ? "(" + argument.text + ")"
                        : argument.text);
  return {(function + "(" + llvm::join(texts, ", ") + ")").str()};
}

std::optional<Expression> wgsl::spellLiteral(TypedAttr value) {
  if (isHalf(value.getType()))
    return std::nullopt;
  if (auto elements = dyn_cast<DenseIntElementsAttr>(value)) {
    SmallVector<Expression> parts;
    for (auto element : elements.getValues<TypedAttr>())
      parts.push_back(*spellLiteral(element));
    return Expression{call(spellType(value.getType()), parts).text, Primary,
                      value};
  }
  if (auto flag = dyn_cast<BoolAttr>(value))
    return Expression{flag.getValue() ? "true" : "false", Primary, value};
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    auto bits = static_cast<uint32_t>(integer.getInt());
    bool isNegative = integer.getInt() < 0;
    return Expression{
        isNegative ? "-" + spellMagnitude(-bits) : spellMagnitude(bits),
        isNegative ? Prefix : Primary, value, spellMagnitude(bits) + "u"};
  }
  APFloat real = cast<FloatAttr>(value).getValue();
  if (!real.isNormal() && !real.isPosZero())
    return std::nullopt;
  // Tint refuses the decimal that rounds to the largest float.
  char hex[32];
  real.convertToHexString(hex, /*HexDigits=*/0, /*UpperCase=*/false,
                          APFloat::rmNearestTiesToEven);
  float number = real.convertToFloat();
  std::string text = real.isInteger() && std::abs(number) < 1e6F
                         ? std::to_string(static_cast<int>(number)) + ".0"
                         : hex;
  return Expression{text + "f", real.isNegative() ? Prefix : Primary, value};
}

Expression wgsl::toUnsigned(const Expression &value) {
  if (value.asUnsigned.empty())
    return call("u32", value);
  return {value.asUnsigned, value.literal ? Primary : Loose};
}

// naga has no cast from a word to two halves.
Expression wgsl::toHalf(const Expression &bits) {
  return call("f16", Expression{call("unpack2x16float", bits).text + ".x"});
}

static Expression fromUnsigned(const Expression &value) {
  return {call("i32", value).text, Primary, {}, value.text};
}

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

static std::string within(const Expression &value, Expression::Binding limit) {
  return value.binding <= limit ? value.text : "(" + value.text + ")";
}

static Expression infix(StringRef symbol, const Expression &lhs,
                        const Expression &rhs) {
  auto join = [&](auto left, auto right, auto own) {
    return Expression{
        (within(lhs, left) + " " + symbol + " " + within(rhs, right)).str(),
        own};
  };
  if (symbol == "*" || symbol == "/" || symbol == "%")
    return join(Product, Prefix, Product);
  if (symbol == "+" || symbol == "-")
    return join(Sum, Product, Sum);
  bool compares =
      llvm::is_contained({"==", "!=", "<", "<=", ">", ">="}, symbol);
  return compares ? join(Sum, Sum, Loose) : join(Prefix, Prefix, Loose);
}

static Expression shift(StringRef symbol, Expression value,
                        const Expression &amount) {
  // A literal on the left would have no type, and one of 32 is refused on the
  // right.
  if (value.literal)
    value = call("i32", value);
  auto constant = dyn_cast_if_present<IntegerAttr>(amount.literal);
  return infix(symbol, value,
               constant
                   ? Expression{std::to_string(constant.getInt() & 31) + "u"}
                   : toUnsigned(amount));
}

static Expression compare(arith::CmpIOp op, ArrayRef<Expression> operands) {
  constexpr StringLiteral symbols[] = {"==", "!=", "<",  "<=", ">",
                                       ">=", "<",  "<=", ">",  ">="};
  StringRef symbol = symbols[llvm::to_underlying(op.getPredicate())];
  if (op.getPredicate() < arith::CmpIPredicate::ult)
    return infix(symbol, operands[0], operands[1]);
  return infix(symbol, toUnsigned(operands[0]), toUnsigned(operands[1]));
}

static std::optional<Expression> convert(Operation *op,
                                         const Expression &value) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::BitcastOp>(op) &&
      spellType(from) == spellType(to))
    return value;
  if (isa<arith::BitcastOp>(op))
    return call("bitcast<" + spellType(to) + ">", value);
  if (isHalf(from) || isHalf(to)) {
    if (isa<arith::TruncIOp>(op))
      return toHalf(toUnsigned(value));
    return isa<arith::ExtFOp>(op) ? std::optional(call("f32", value))
                                  : std::nullopt;
  }
  if (isa<arith::UIToFPOp>(op))
    return call("f32", from.isInteger(1) ? value : toUnsigned(value));
  if (isa<arith::FPToUIOp>(op) && to.isInteger(32))
    return fromUnsigned(call("u32", value));
  if ((isa<arith::ExtUIOp>(op) && from.isInteger(1)) ||
      (isa<arith::FPToSIOp>(op) && to.isInteger(32)) ||
      isa<arith::SIToFPOp>(op))
    return call(spellType(to), value);
  return std::nullopt;
}

/// The operator or function that takes an op's operands as they are.
static StringRef getSpelling(Operation *op) {
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Cases({"arith.addi", "arith.addf", "tile.addf"}, "+")
      .Cases({"arith.subi", "arith.subf"}, "-")
      .Cases({"arith.muli", "arith.mulf", "tile.mulf"}, "*")
      .Cases({"arith.divsi", "arith.divui", "arith.divf"}, "/")
      .Cases({"arith.remsi", "arith.remui"}, "%")
      .Case("arith.andi", "&")
      .Case("arith.ori", "|")
      .Case("arith.xori", "^")
      .Cases({"arith.minsi", "arith.minui"}, "min")
      .Cases({"arith.maxsi", "arith.maxui"}, "max")
      .Case("math.ctlz", "countLeadingZeros")
      .Case("math.ctpop", "countOneBits")
      .Case("math.sqrt", "sqrt")
      .Default("");
}

static std::optional<Expression> apply(Operation *op,
                                       ArrayRef<Expression> operands) {
  StringRef spelling = getSpelling(op);
  if (spelling.empty())
    return std::nullopt;
  if (op->getResult(0).getType().isInteger(1) && spelling != "&" &&
      spelling != "|") {
    if (spelling != "^")
      return std::nullopt;
    if (operands[1].text == "true")
      return Expression{"!" + within(operands[0], Primary), Prefix};
    spelling = "!=";
  }
  auto build = [&](ArrayRef<Expression> values) {
    return llvm::isAlpha(spelling[0]) ? call(spelling, values)
                                      : infix(spelling, values[0], values[1]);
  };
  if (isa<arith::DivUIOp, arith::RemUIOp, arith::MinUIOp, arith::MaxUIOp>(op))
    return fromUnsigned(build(llvm::map_to_vector(operands, toUnsigned)));
  return build(operands);
}

std::optional<Expression> wgsl::spell(Operation *op,
                                      ArrayRef<Expression> operands) {
  if (op->getNumResults() != 1 ||
      (llvm::any_of(op->getOperandTypes(), isHalf) &&
       !isa<CastOpInterface, arith::SelectOp>(op)))
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<Expression>>(op)
      .Case([&](arith::CmpIOp order) { return compare(order, operands); })
      .Case([&](arith::SelectOp) {
        return call("select", {operands[2], operands[1], operands[0]});
      })
      .Case(
          [&](arith::ShLIOp) { return shift("<<", operands[0], operands[1]); })
      .Case(
          [&](arith::ShRSIOp) { return shift(">>", operands[0], operands[1]); })
      .Case([&](arith::ShRUIOp) {
        return fromUnsigned(shift(">>", toUnsigned(operands[0]), operands[1]));
      })
      .Case([&](func::CallOp callee) {
        return call(callee.getCallee(), operands);
      })
      .Case([&](vector::FromElementsOp join) {
        return call(spellType(join.getType()), operands);
      })
      .Case([&](vector::ExtractOp extract) -> std::optional<Expression> {
        if (extract.hasDynamicPosition())
          return std::nullopt;
        return Expression{within(operands[0], Primary) + "." +
                          "xyzw"[extract.getStaticPosition()[0]]};
      })
      .Case([&](CastOpInterface) { return convert(op, operands[0]); })
      .Default([&](Operation *) { return apply(op, operands); });
}
