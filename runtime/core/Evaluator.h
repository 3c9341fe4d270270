//===- Evaluator.h - The values of a plan's expressions ---------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_EVALUATOR_H
#define TILE_RUNTIME_LIB_EVALUATOR_H

#include "tile/Runtime/LaunchPlan.h"

namespace tile::runtime {

/// Evaluates on demand and remembers, so shared subexpressions cost once. The
/// arguments must match the entry's parameters, but may stop before the
/// results if nothing that is evaluated reads them.
class Evaluator {
public:
  Evaluator(const Plan &plan, const DeviceInfo &device,
            std::span<const ArgumentInfo> arguments, Grid grid)
      : expressions(plan.expressions), device(device), arguments(arguments),
        grid(grid), memos(plan.expressions.size()) {}

  Result<int64_t> evaluate(ExprId root);
  Result<std::string> format(const Message &message);
  /// Fails with the message of the first check that doesn't hold.
  Status require(std::span<const Check> checks);

  void setIteration(int64_t value);

private:
  struct Memo {
    int64_t value = 0;
    /// The value is known while this equals the evaluator's `epoch`.
    uint64_t epoch = 0;
  };

  bool isKnown(int64_t id) const { return memos[id].epoch == epoch; }
  std::optional<ExprId> findMissingOperand(const Expr &expr) const;
  Result<int64_t> compute(const Expr &expr) const;

  std::span<const Expr> expressions;
  const DeviceInfo &device;
  std::span<const ArgumentInfo> arguments;
  Grid grid;
  int64_t iteration = 0;
  uint64_t epoch = 1;
  std::vector<Memo> memos;
  /// In place of recursion, whose depth a file would control.
  std::vector<ExprId> stack;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_EVALUATOR_H
