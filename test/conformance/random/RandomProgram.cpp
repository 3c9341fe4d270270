//===- RandomProgram.cpp - Programs with random plans ---------------------===//

#include "random/RandomLaunch.h"
#include "tile/Runtime/Support.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

/// From `least` to `most` of what `make` gives.
template <typename Make>
static auto makeSome(Dice &dice, int64_t least, int64_t most, Make make) {
  std::vector<decltype(make())> items(least + dice.below(most - least + 1));
  for (auto &item : items)
    item = make();
  return items;
}

namespace {
/// Braces fix the order in which the dice are rolled, so operands come in
/// lists, and never as a function's arguments.
class PlanMaker {
public:
  PlanMaker(Dice &dice, const Program &program, const Entry &entry)
      : dice(dice), program(program), entry(entry) {}

  Plan run() && {
    for (const Parameter &parameter : entry.parameters)
      if (parameter.role == Parameter::Role::Result) {
        int64_t rank = std::ssize(parameter.shape);
        plan.resultShapes.push_back(
            makeSome(dice, rank, rank, [&] { return makeCount(0, 40); }));
      }
    plan.checks = makeChecks();
    mayReadResults = true;
    plan.scratch = makeSome(dice, 1, 3, [&] {
      return Scratch{dice.oneIn(50) ? constant(-1) : makeCount(1021, 5000),
                     dice.oneIn(2)};
    });
    plan.steps = makeSome(dice, 1, 2, [&] {
      return Step{concat("step ", dice.below(100)),
                  makeSome(dice, 1, 3, [&] { return makeVariant(); })};
    });
    return std::move(plan);
  }

private:
  ExprId add(ExprOp op, std::vector<int64_t> operands = {}) {
    plan.expressions.push_back({op, std::move(operands)});
    return plan.expressions.size() - 1;
  }
  ExprId constant(int64_t value) { return add(ExprOp::Constant, {value}); }

  ExprId makeLeaf() {
    int64_t index = dice.below(std::ssize(entry.parameters));
    const Parameter &parameter = entry.parameters[index];
    if (dice.oneIn(3) &&
        (mayReadResults || parameter.role != Parameter::Role::Result)) {
      if (parameter.role == Parameter::Role::Scalar)
        return add(ExprOp::Scalar, {index});
      if (parameter.shape.empty() || dice.oneIn(4))
        return add(ExprOp::Offset, {index});
      ExprOp op = dice.oneIn(2) ? ExprOp::Size : ExprOp::Stride;
      return add(op, {index, dice.below(std::ssize(parameter.shape))});
    }
    if (entry.takesGrid && dice.oneIn(8))
      return add(ExprOp::Grid, {dice.below(3)});
    if (dice.oneIn(4))
      return add(dice.among<ExprOp>(
          {ExprOp::Multiprocessors, ExprOp::MaxLoopTrips,
           ExprOp::MaxBindingBytes, ExprOp::Iteration, ExprOp::Iteration}));
    return constant(dice.getInteger());
  }

  ExprId makeValue(int depth = 3) {
    // Sharing is what tests that remembered values are dropped in time.
    if (!plan.expressions.empty() && dice.oneIn(5))
      return dice.below(std::ssize(plan.expressions));
    if (depth == 0 || dice.oneIn(2))
      return makeLeaf();
    int64_t first = llvm::to_underlying(ExprOp::Add);
    auto op = static_cast<ExprOp>(
        first + dice.below(llvm::to_underlying(ExprOp::Select) - first + 1));
    int64_t count = op == ExprOp::Select ? 3 : 2;
    return add(op, makeSome(dice, count, count,
                            [&] { return int64_t{makeValue(depth - 1)}; }));
  }

  /// Nearly always from `least` to `most`.
  ExprId makeCount(int64_t least, int64_t most) {
    if (dice.oneIn(40))
      return dice.oneIn(2) ? makeValue() : constant(dice.getLarge());
    if (dice.oneIn(2))
      return constant(least + dice.below(most - least + 1));
    return add(ExprOp::Min, {add(ExprOp::Max, {makeValue(), constant(least)}),
                             constant(most)});
  }

  /// True more often than not.
  ExprId makeCondition() { return add(ExprOp::Or, {makeValue(), makeValue()}); }

  Message makeMessage(const std::string &text) {
    // "$&" means something to JavaScript's `replace`.
    Message message = {text + " ($&, größe)",
                       makeSome(dice, 0, 2, [&] { return makeValue(); })};
    for (size_t i = 0; i < message.values.size(); ++i)
      message.text += " {}";
    return message;
  }

  std::vector<Check> makeChecks() {
    return makeSome(dice, 0, 1, [&] {
      bool isLimit = dice.oneIn(2);
      return Check{makeCondition(), isLimit,
                   makeMessage(isLimit ? "over a limit" : "a failed check")};
    });
  }

  Binding makeBinding() {
    uint32_t index = dice.below(std::ssize(entry.parameters));
    if (entry.parameters[index].role != Parameter::Role::Scalar &&
        dice.oneIn(2))
      return {Binding::Source::Parameter, index, constant(0), makeCount(0, 4)};
    index = dice.below(std::ssize(plan.scratch));
    ExprId offset =
        dice.oneIn(20)
            ? makeValue()
            : add(ExprOp::Mul, {makeCount(0, 2), constant(kBindingAlignment)});
    return {Binding::Source::Scratch, index, offset,
            dice.oneIn(100) ? constant(-1) : makeCount(0, 512)};
  }

  Dispatch makeDispatch() {
    uint32_t index = dice.below(std::ssize(program.kernels));
    const Kernel &kernel = program.kernels[index];
    int64_t numScalars = std::ssize(kernel.scalarBits);
    Dispatch dispatch = {
        index,
        {makeCount(dice.oneIn(8) ? 0 : 1, 65536), makeCount(1, 3),
         makeCount(1, 2)},
        makeSome(dice, kernel.numBuffers, kernel.numBuffers,
                 [&] { return makeBinding(); }),
        makeSome(dice, numScalars, numScalars, [&] { return makeValue(); })};
    if (dice.oneIn(2))
      dispatch.repeat =
          constant(dice.among({0, 1, 2, 5, dice.getInteger() % 4}));
    else if (dice.oneIn(4))
      dispatch.repeat = add(ExprOp::Rem, {makeValue(), constant(4)});
    if (dice.oneIn(200)) {
      // Empty dispatches count towards the limit, and cost little to compare.
      dispatch.grid = {constant(0), constant(1), constant(1)};
      dispatch.repeat = constant(kMaxDispatches - 1 + dice.below(3));
    }
    return dispatch;
  }

  Variant makeVariant() {
    Variant variant = {
        dice.among<const char *>({"thread", "subgroup", "block", "split"}),
        makeMessage("a reason"), makeCondition(), makeChecks(),
        makeSome(dice, 0, 2, [&] { return makeDispatch(); })};
    if (variant.dispatches.size() == 2)
      variant.dispatches[0].followers = dice.below(2);
    return variant;
  }

  Dice &dice;
  const Program &program;
  const Entry &entry;
  Plan plan;
  bool mayReadResults = false;
};
} // namespace

static Kernel makeKernel(Dice &dice, const Program &program) {
  Kernel kernel = {
      .name = "kernel",
      .module = static_cast<uint32_t>(dice.below(std::ssize(program.modules))),
      .workgroupSize = dice.oneIn(20) ? 257 : dice.among({1, 6, 64, 256}),
      .workgroupMemoryBytes = dice.oneIn(20) ? 16385 : dice.among({0, 16384}),
      .numBuffers = static_cast<uint32_t>(dice.below(4)),
      .scalarBits =
          makeSome(dice, 0, 3, [&] { return dice.among<uint32_t>({32, 64}); })};
  if (kernel.numBuffers != 0)
    kernel.views = makeSome(dice, 0, 9, [&] {
      return BufferView{static_cast<uint32_t>(dice.below(kernel.numBuffers))};
    });
  return kernel;
}

static Parameter makeParameter(Dice &dice, Parameter::Role role) {
  Parameter parameter = {role, dice.getType()};
  if (role != Parameter::Role::Scalar)
    parameter.shape = makeSome(dice, 0, 3, [&] {
      return role != Parameter::Role::Result && dice.oneIn(4) ? dice.below(9)
                                                              : kDynamic;
    });
  return parameter;
}

Program conformance::makeRandomProgram(Dice &dice) {
  using enum Parameter::Role;
  Program program = {"webgpu"};
  program.modules = makeSome(dice, 1, 3, [&] {
    return Module{.features = dice.getFeatures(30),
                  .minSubgroupSize = dice.among({1, 1, 1, 1, 4, 32}),
                  .code = "never loaded"};
  });
  program.kernels =
      makeSome(dice, 1, 4, [&] { return makeKernel(dice, program); });

  Entry entry = {"main", dice.oneIn(2)};
  entry.parameters = makeSome(dice, 1, 3, [&] {
    return makeParameter(dice,
                         dice.among<Parameter::Role>({Scalar, Input, InOut}));
  });
  llvm::append_range(entry.parameters, makeSome(dice, 0, 2, [&] {
                       return makeParameter(dice, Result);
                     }));
  entry.plans = makeSome(dice, 1, 3,
                         [&] { return PlanMaker(dice, program, entry).run(); });
  program.entries.push_back(std::move(entry));
  return program;
}
