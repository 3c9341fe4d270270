//===- Evaluator.cpp - The values of a plan's expressions -----------------===//

#include "Evaluator.h"
#include "Names.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

namespace tile::runtime {

static int64_t getValue(Scalar scalar) {
  int64_t unused = 64 - 8 * getByteWidth(scalar.type);
  uint64_t high = scalar.bits << unused;
  if (scalar.type == ElementType::I1)
    return high != 0;
  if (isFloat(scalar.type))
    return static_cast<int64_t>(high >> unused);
  return static_cast<int64_t>(high) >> unused;
}

static Result<int64_t> computeArithmetic(ExprOp op, int64_t left,
                                         int64_t right) {
  int64_t result = 0;
  bool overflow = false;
  if (op == ExprOp::Add) {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if (op == ExprOp::Sub) {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if (op == ExprOp::Mul) {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else if (right == 0) {
    return invalid("the launch plan divides ", left, " by zero");
  } else if (right == -1) {
    // The lowest value traps when divided by -1, even for its remainder.
    overflow = op != ExprOp::Rem && __builtin_sub_overflow(0, left, &result);
  } else if (op == ExprOp::Rem) {
    result = left % right;
  } else {
    result = left / right;
    if (op == ExprOp::CeilDiv && left % right != 0 && (left < 0) == (right < 0))
      ++result;
  }
  if (overflow)
    return invalid("a size in the launch plan overflows 64 bits: ", getName(op),
                   '(', left, ", ", right, ')');
  return result;
}

std::optional<ExprId> Evaluator::findMissingOperand(const Expr &expr) const {
  if (expr.op < ExprOp::Add)
    return std::nullopt;
  int64_t first = expr.operands[0];
  if (!isKnown(first))
    return first;
  bool holds = memos[first].value != 0;
  if ((expr.op == ExprOp::And && !holds) || (expr.op == ExprOp::Or && holds))
    return std::nullopt;
  int64_t second = expr.operands[expr.op == ExprOp::Select && !holds ? 2 : 1];
  if (!isKnown(second))
    return second;
  return std::nullopt;
}

Result<int64_t> Evaluator::compute(const Expr &expr) const {
  auto value = [&](size_t i) { return memos[expr.operands[i]].value; };
  auto layout = [&]() -> const Layout & {
    return std::get<View>(arguments[expr.operands[0]]).layout;
  };
  switch (expr.op) {
  case ExprOp::Constant:
    return expr.operands[0];
  case ExprOp::Offset:
    return layout().offset;
  case ExprOp::Size:
    return layout().sizes[expr.operands[1]];
  case ExprOp::Stride:
    return layout().strides[expr.operands[1]];
  case ExprOp::Scalar:
    return getValue(std::get<Scalar>(arguments[expr.operands[0]]));
  case ExprOp::Grid:
    return grid[expr.operands[0]];
  case ExprOp::Multiprocessors:
    return device.multiprocessors;
  case ExprOp::MaxLoopTrips:
    return device.maxLoopTrips;
  case ExprOp::MaxBindingBytes:
    return device.maxBindingBytes;
  case ExprOp::Iteration:
    return iteration;
  case ExprOp::Min:
    return std::min(value(0), value(1));
  case ExprOp::Max:
    return std::max(value(0), value(1));
  case ExprOp::Eq:
    return value(0) == value(1);
  case ExprOp::Ne:
    return value(0) != value(1);
  case ExprOp::Lt:
    return value(0) < value(1);
  case ExprOp::Le:
    return value(0) <= value(1);
  case ExprOp::And:
    return value(0) != 0 && value(1) != 0;
  case ExprOp::Or:
    return value(0) != 0 || value(1) != 0;
  case ExprOp::Select:
    return value(value(0) != 0 ? 1 : 2);
  case ExprOp::Add:
  case ExprOp::Sub:
  case ExprOp::Mul:
  case ExprOp::Div:
  case ExprOp::Rem:
  case ExprOp::CeilDiv:
    break;
  }
  return computeArithmetic(expr.op, value(0), value(1));
}

Result<int64_t> Evaluator::evaluate(ExprId root) {
  stack.assign(1, root);
  while (!isKnown(root)) {
    ExprId id = stack.back();
    if (std::optional<ExprId> operand = findMissingOperand(expressions[id])) {
      stack.push_back(*operand);
      continue;
    }
    TILE_ASSIGN(int64_t value, compute(expressions[id]));
    memos[id] = {value, epoch};
    stack.pop_back();
  }
  return memos[root].value;
}

Result<std::string> Evaluator::format(const Message &message) {
  std::string text;
  std::string_view rest = message.text;
  for (ExprId id : message.values) {
    TILE_ASSIGN(int64_t value, evaluate(id));
    size_t hole = rest.find("{}");
    text += concat(rest.substr(0, hole), value);
    rest.remove_prefix(hole + 2);
  }
  return concat(text, rest);
}

Status Evaluator::require(std::span<const Check> checks) {
  for (const Check &check : checks) {
    TILE_ASSIGN(int64_t holds, evaluate(check.condition));
    if (holds != 0)
      continue;
    TILE_ASSIGN(std::string message, format(check.message));
    return check.isLimit ? unsupported(message) : invalid(message);
  }
  return {};
}

void Evaluator::setIteration(int64_t value) {
  if (std::exchange(iteration, value) != value)
    ++epoch;
}

} // namespace tile::runtime
