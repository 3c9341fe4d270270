//===- Formulas.cpp - The arithmetic in a schedule ------------------------===//

#include "Plan/Formulas.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;

/// It bounds the depth of the parser's calls.
constexpr size_t kMaxFormulaLength = 1000;

namespace {
struct Operator {
  /// Its op's name in `arith`, or its comparison's.
  StringLiteral text, op;
  /// 0 for a function.
  int precedence;
  Val (*apply)(Operand, Operand);
};
} // namespace

constexpr Operator kOperators[] = {
    {"or", "ori", 1, operator| },
     {"and", "andi", 2, operator& },
      {"<=", "sle", 3, operator<= },
       {">=", "sge", 3, operator>= },
        {"<", "slt", 3, operator<},
         {">", "sgt", 3, operator> }, {"==", "eq", 3, eq},
          {"+", "addi", 4, operator+ },
           {"*", "muli", 5, operator* },
            {"/", "divui", 5, operator/ },
             {"%", "remui", 5, operator% },
              {"min", "minsi", 0, min},
              {"max", "maxsi", 0, max},
              {"ceil_div", "ceildivui", 0, ceilDiv}};

static bool consume(StringRef &rest, StringRef token) {
  rest = rest.ltrim();
  return rest.consume_front(token);
}

Val Formulas::fail(const Twine &expected, StringRef rest) {
  if (error.empty())
    error = ("expected " + expected +
             (rest.empty() ? " at the end of a formula" : " at '" + rest + "'"))
                .str();
  return {};
}

Val Formulas::parseOperand(StringRef &rest) {
  if (consume(rest, "(")) {
    Val inner = parse(rest);
    return consume(rest, ")") ? inner : fail("')'", rest);
  }
  StringRef start = rest, word = rest.take_while([](char c) {
    return llvm::isAlnum(c) || c == '_';
  });
  rest = rest.drop_front(word.size());
  if (int64_t number = 0; !word.getAsInteger(10, number))
    return e.index(number);
  if (auto named = names.find(word); named != names.end())
    return named->second;
  for (const Operator &function : kOperators)
    if (function.precedence == 0 && function.text == word &&
        consume(rest, "(")) {
      Val a = parse(rest), b = a && consume(rest, ",") ? parse(rest) : Val();
      if (b && a.getType().isIndex() && b.getType().isIndex() &&
          consume(rest, ")"))
        return function.apply(a, b);
      return fail("two numbers in parentheses", start);
    }
  return fail("a number or one of " +
                  llvm::join(llvm::make_first_range(names), ", "),
              start);
}

Val Formulas::parse(StringRef &rest, int leastPrecedence) {
  Val left = parseOperand(rest);
  while (left) {
    StringRef start = rest.ltrim();
    const Operator *op =
        llvm::find_if(kOperators, [&](const Operator &candidate) {
          return candidate.precedence >= leastPrecedence &&
                 consume(rest, candidate.text);
        });
    if (op == std::end(kOperators))
      break;
    Val right = parse(rest, op->precedence + 1);
    bool takesNumbers = op->precedence > 2;
    if (!right || left.getType().isIndex() != takesNumbers ||
        right.getType() != left.getType())
      return fail(takesNumbers ? "a number on each side"
                               : "a condition on each side",
                  start);
    left = op->apply(left, right);
  }
  return left;
}

Val Formulas::evaluate(StringRef text, Val otherwise) {
  if (text.empty())
    return otherwise;
  StringRef rest = text;
  Val value = text.size() > kMaxFormulaLength
                  ? fail("at most " + Twine(kMaxFormulaLength) + " characters",
                         text.take_front(20))
                  : parse(rest);
  if (value && !rest.ltrim().empty())
    value = fail("one of * / % + < <= == >= > and or", rest);
  if (value && value.getType() != otherwise.getType())
    value = fail(value.getType().isIndex() ? "a condition" : "a number", text);
  return value ? value : otherwise;
}

Message Formulas::expand(StringRef text) {
  Message message;
  while (text.contains('{')) {
    auto [before, after] = text.split('{');
    message.text += (before + "{}").str();
    message.values.push_back(evaluate(after.split('}').first, e.index(0)));
    text = after.split('}').second;
  }
  message.text += text;
  return message;
}

Val Formulas::quote(StringRef name, Val value) {
  Emitter &e = value.getEmitter();
  if (value.getConstant())
    return value;
  Location label = NameLoc::get(e.getStringAttr(name));
  return e(UnrealizedConversionCastOp::create(e, label, value.getType(),
                                              ValueRange())
               .getResult(0));
}

static std::string printWithin(Value value, int leastPrecedence) {
  Operation *op = value.getDefiningOp();
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return std::to_string(constant.getZExtValue());
  if (isa<UnrealizedConversionCastOp>(op))
    return cast<NameLoc>(op->getLoc()).getName().str();
  auto compare = dyn_cast<arith::CmpIOp>(op);
  StringRef name = compare ? stringifyCmpIPredicate(compare.getPredicate())
                           : op->getName().stripDialect();
  const Operator *known = std::ranges::find(
      kOperators, name, [](const Operator &o) { return StringRef(o.op); });
  assert(known != std::end(kOperators) && "a formula has no such operator");
  int own = known->precedence;
  std::string a = printWithin(op->getOperand(0), own),
              b = printWithin(op->getOperand(1), own + 1);
  if (own == 0)
    return llvm::formatv("{0}({1}, {2})", known->text, a, b);
  return llvm::formatv(own < leastPrecedence ? "({1} {0} {2})" : "{1} {0} {2}",
                       known->text, a, b);
}

std::string Formulas::print(Val value) {
  return !value || (value.is(1) && !value.getType().isIndex())
             ? ""
             : printWithin(value, 0);
}

std::string Formulas::print(const Message &message) {
  std::string text = message.text;
  for (Val value : message.values)
    text.replace(text.find("{}"), 2,
                 value.getConstant() ? print(value) : "{" + print(value) + "}");
  return text;
}
