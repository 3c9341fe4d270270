//===- Verify.cpp - The invariants of a program ---------------------------===//

#include "Names.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

namespace tile::runtime {
namespace {

/// Drivers take sizes as 32-bit integers.
constexpr int64_t kMaxSize = INT32_MAX;

size_t getNumOperands(ExprOp op) {
  switch (op) {
  case ExprOp::Multiprocessors:
  case ExprOp::MaxLoopTrips:
  case ExprOp::MaxBindingBytes:
  case ExprOp::Iteration:
    return 0;
  case ExprOp::Constant:
  case ExprOp::Offset:
  case ExprOp::Scalar:
  case ExprOp::Grid:
    return 1;
  case ExprOp::Select:
    return 3;
  default:
    return 2;
  }
}

Status checkIndex(std::string_view what, int64_t index, size_t count) {
  if (index < 0 || std::cmp_greater_equal(index, count))
    return invalid(what, ' ', index, " is out of range, as there are ", count);
  return {};
}

Status checkCount(std::string_view what, size_t actual, size_t expected) {
  if (actual != expected)
    return invalid("expected ", countOf(expected, what), ", got ", actual);
  return {};
}

Status checkSize(std::string_view what, int64_t size, int64_t least) {
  if (size < least || size > kMaxSize)
    return invalid(what, ' ', size, " is not from ", least, " to ", kMaxSize);
  return {};
}

class PlanVerifier {
public:
  PlanVerifier(const Program &program, const Entry &entry, const Plan &plan)
      : program(program), entry(entry), plan(plan) {}

  Status run() {
    for (const Expr &expr : plan.expressions)
      TILE_TRY(
          withContext(concat("expression ", readsResult.size()), define(expr)));
    TILE_TRY(checkResultShapes());
    for (const Check &check : plan.checks) {
      TILE_TRY(use(check.condition, Phase::BeforeResults));
      TILE_TRY(use(check.message, Phase::BeforeResults));
    }
    for (auto [index, rows] : plan.offsets) {
      TILE_TRY(checkIndex("parameter", index, entry.parameters.size()));
      const Parameter &offsets = entry.parameters[index];
      if (offsets.shape.size() != 1 || (offsets.type != ElementType::I32 &&
                                        offsets.type != ElementType::I64))
        return invalid("expected offsets of one axis, and of i32 or i64");
      TILE_TRY(use(rows));
    }
    for (const Scratch &scratch : plan.scratch)
      TILE_TRY(use(scratch.bytes));
    for (const Step &step : plan.steps) {
      if (step.variants.empty())
        return invalid("step '", step.label, "' has no variant");
      for (const Variant &variant : step.variants)
        TILE_TRY(
            withContext(concat("step '", step.label, "'"), check(variant)));
    }
    return {};
  }

private:
  enum class Phase { BeforeResults, Launch };

  Result<const Parameter *> getParameter(int64_t index, bool scalar) const {
    TILE_TRY(checkIndex("parameter", index, entry.parameters.size()));
    const Parameter &parameter = entry.parameters[index];
    if ((parameter.role == Parameter::Role::Scalar) != scalar)
      return invalid("parameter ", index, " is not a ",
                     scalar ? "scalar" : "tensor");
    return &parameter;
  }

  Status define(const Expr &expr) {
    TILE_TRY(
        checkCount("operand", expr.operands.size(), getNumOperands(expr.op)));
    bool reads = false;
    switch (expr.op) {
    case ExprOp::Constant:
      break;
    case ExprOp::Offset:
    case ExprOp::Size:
    case ExprOp::Stride:
    case ExprOp::Scalar: {
      TILE_ASSIGN(const Parameter *parameter,
                  getParameter(expr.operands[0], expr.op == ExprOp::Scalar));
      if (expr.operands.size() == 2)
        TILE_TRY(
            checkIndex("dimension", expr.operands[1], parameter->shape.size()));
      reads = parameter->role == Parameter::Role::Result;
      break;
    }
    case ExprOp::Grid:
      if (!entry.takesGrid)
        return invalid("the entry takes no grid");
      TILE_TRY(checkIndex("dimension", expr.operands[0], 3));
      break;
    default:
      for (int64_t operand : expr.operands) {
        TILE_TRY(checkIndex("earlier expression", operand, readsResult.size()));
        reads = reads || readsResult[operand];
      }
    }
    readsResult.push_back(reads);
    return {};
  }

  Status use(ExprId id, Phase phase = Phase::Launch) const {
    TILE_TRY(checkIndex("expression", id, readsResult.size()));
    if (phase == Phase::BeforeResults && readsResult[id])
      return invalid("expression ", id,
                     " depends on a result, but is needed before there is one");
    return {};
  }

  Status use(const Message &message, Phase phase = Phase::Launch) const {
    size_t holes = 0;
    for (size_t at = 0; (at = message.text.find("{}", at)) != std::string::npos;
         at += 2)
      ++holes;
    TILE_TRY(withContext(concat("message '", message.text, "'"),
                         checkCount("value", message.values.size(), holes)));
    for (ExprId id : message.values)
      TILE_TRY(use(id, phase));
    return {};
  }

  Status checkResultShapes() const {
    size_t numResults = std::ranges::count(
        entry.parameters, Parameter::Role::Result, &Parameter::role);
    TILE_TRY(checkCount("result shape", plan.resultShapes.size(), numResults));
    auto parameter = entry.parameters.end() - numResults;
    for (const std::vector<ExprId> &shape : plan.resultShapes) {
      TILE_TRY(
          checkCount("result extent", shape.size(), parameter++->shape.size()));
      for (ExprId id : shape)
        TILE_TRY(use(id, Phase::BeforeResults));
    }
    return {};
  }

  Status check(const Variant &variant) const {
    TILE_TRY(use(variant.guard));
    TILE_TRY(use(variant.reason));
    for (const Check &check : variant.checks) {
      TILE_TRY(use(check.condition));
      TILE_TRY(use(check.message));
    }
    size_t left = variant.dispatches.size();
    for (const Dispatch &dispatch : variant.dispatches) {
      TILE_TRY(checkIndex("follower", dispatch.followers, left--));
      TILE_TRY(check(dispatch));
    }
    return {};
  }

  Status check(const Dispatch &dispatch) const {
    TILE_TRY(checkIndex("kernel", dispatch.kernel, program.kernels.size()));
    const Kernel &kernel = program.kernels[dispatch.kernel];
    TILE_TRY(
        checkCount("binding", dispatch.bindings.size(), kernel.numBuffers));
    TILE_TRY(checkCount("scalar", dispatch.scalars.size(),
                        kernel.scalarBits.size()));
    for (ExprId id : dispatch.grid)
      TILE_TRY(use(id));
    for (ExprId id : dispatch.scalars)
      TILE_TRY(use(id));
    if (dispatch.repeat)
      TILE_TRY(use(*dispatch.repeat));
    for (const Binding &binding : dispatch.bindings) {
      if (binding.source == Binding::Source::Scratch)
        TILE_TRY(checkIndex("scratch", binding.index, plan.scratch.size()));
      else if (binding.source == Binding::Source::Prints)
        TILE_TRY(checkIndex("print buffer", binding.index,
                            entry.prints.empty() ? 0 : 1));
      else if (binding.source == Binding::Source::Constant)
        TILE_TRY(
            checkIndex("constant", binding.index, program.constants.size()));
      else
        TILE_TRY(getParameter(binding.index, /*scalar=*/false));
      TILE_TRY(use(binding.byteOffset));
      TILE_TRY(use(binding.byteSize));
    }
    return {};
  }

  const Program &program;
  const Entry &entry;
  const Plan &plan;
  /// For each expression so far, whether it reads a result's layout.
  std::vector<bool> readsResult;
};

Status verifyModule(const Module &module) {
  TILE_TRY(checkSize("subgroup size", module.minSubgroupSize, 1));
  TILE_TRY(checkSize("compute capability", module.computeCapability, 0));
  if (module.code.empty())
    return invalid("it has no code");
  return {};
}

Status verifyKernel(const Program &program, const Kernel &kernel) {
  auto isWordCharacter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           (c >= '0' && c <= '9') || c == '_';
  };
  if (kernel.name.empty() || !std::ranges::all_of(kernel.name, isWordCharacter))
    return invalid("the name must be of letters, digits and underscores");
  TILE_TRY(checkIndex("module", kernel.module, program.modules.size()));
  TILE_TRY(checkSize("workgroup size", kernel.workgroupSize, 1));
  TILE_TRY(checkSize("workgroup memory", kernel.workgroupMemoryBytes, 0));
  for (uint32_t bits : kernel.scalarBits)
    if (bits != 32 && bits != 64)
      return invalid("expected a scalar of 32 or 64 bits, got ", bits);
  for (const BufferView &view : kernel.views) {
    TILE_TRY(checkIndex("buffer", view.buffer, kernel.numBuffers));
    if (view.minBytes != 4 && view.minBytes != 8 && view.minBytes != 16)
      return invalid("expected a view of 4, 8 or 16 bytes, got ",
                     view.minBytes);
  }
  return {};
}

Status checkRank(const std::vector<int64_t> &shape) {
  if (shape.size() > kMaxRank)
    return invalid("rank ", shape.size(), " is above the limit of ", kMaxRank);
  return {};
}

Status verifyPrint(const Print &print) {
  // An empty tile still prints a list for each of its outer elements.
  constexpr int64_t limit = 1 << 20;
  TILE_TRY(checkRank(print.shape));
  int64_t count = 1;
  for (int64_t extent : print.shape) {
    if (extent < 0 || extent > limit / count)
      return invalid("expected a static shape of at most ", limit, " elements");
    count *= std::max<int64_t>(extent, 1);
  }
  return {};
}

Status verifyEntry(const Program &program, const Entry &entry) {
  auto isNotResult = [](const Parameter &parameter) {
    return parameter.role != Parameter::Role::Result;
  };
  if (!std::ranges::is_partitioned(entry.parameters, isNotResult))
    return invalid("results must be the last parameters");
  for (const Parameter &parameter : entry.parameters) {
    if (parameter.role == Parameter::Role::Scalar && !parameter.shape.empty())
      return invalid("a scalar parameter has a shape");
    TILE_TRY(checkRank(parameter.shape));
    for (int64_t extent : parameter.shape)
      if (extent < 0 && extent != kDynamic)
        return invalid("extent ", extent, " is negative");
  }
  for (size_t i = 0; i < entry.prints.size(); ++i)
    TILE_TRY(withContext(concat("print ", i), verifyPrint(entry.prints[i])));
  if (entry.printBytes < 0 || entry.printBytes > kMaxPrintBytes ||
      entry.printBytes % 4 != 0)
    return invalid("expected a multiple of 4 up to ", kMaxPrintBytes,
                   " as the bytes for prints, got ", entry.printBytes);
  if (entry.plans.empty())
    return invalid("it has no plan");
  for (size_t i = 0; i < entry.plans.size(); ++i)
    TILE_TRY(withContext(concat("plan ", i),
                         PlanVerifier(program, entry, entry.plans[i]).run()));
  return {};
}

} // namespace

Status verify(const Program &program) {
  if (program.target.empty())
    return invalid("the program has no target");
  for (size_t i = 0; i < program.modules.size(); ++i)
    TILE_TRY(
        withContext(concat("module ", i), verifyModule(program.modules[i])));
  for (const Kernel &kernel : program.kernels)
    TILE_TRY(withContext(concat("kernel '", kernel.name, "'"),
                         verifyKernel(program, kernel)));
  std::set<std::string_view> names;
  for (const Entry &entry : program.entries) {
    if (!names.insert(entry.name).second)
      return invalid("two entries are named '", entry.name, "'");
    TILE_TRY(withContext(concat("entry '", entry.name, "'"),
                         verifyEntry(program, entry)));
  }
  return {};
}

} // namespace tile::runtime
