//===- Scheduler.cpp - A function's reductions, as steps of a plan --------===//

#include "Conversion/Schedule/Scheduler.h"

#include "Conversion/Schedule/Producers.h"
#include "Conversion/Schedule/ReductionKernel.h"
#include "Conversion/Schedule/Strips/Strips.h"
#include "Conversion/Support/ExactSums.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;

Scheduler::Scheduler(func::FuncOp function, TargetAttr target,
                     Schedule schedule)
    : function(function), schedule(schedule),
      plan(function,
           llvm::to_vector(llvm::concat<const Type>(function.getArgumentTypes(),
                                                    function.getResultTypes())),
           target),
      e(plan.getEmitter()) {}

Problem Scheduler::describeInputs(ValueRange operands) {
  Problem problem;
  Producers producers(operands, inMemory);
  SmallVector<Vals> shapes;
  for (Value leaf : producers.getLeaves()) {
    problem.inputs.push_back(inMemory.at(leaf));
    shapes.push_back(problem.inputs.back().sizes);
  }
  for (Operation *op : producers.getOps())
    if (auto splat = dyn_cast<tensor::SplatOp>(op))
      shapes.push_back(getSizes(splat.getType(), splat.getDynamicSizes()));
  if (shapes.empty())
    shapes.push_back(
        getSizes(cast<RankedTensorType>(operands[0].getType()), {}));
  for (const Vals &shape : llvm::drop_begin(shapes))
    for (auto [axis, expected, actual] : llvm::enumerate(shapes[0], shape))
      plan.require(eq(expected, actual),
                   {"expected operands of one shape, got extents {} and {} "
                    "along axis " +
                        std::to_string(axis),
                    {expected, actual}});

  // Kernels take their shape from an input, so one word stands in for it.
  if (problem.inputs.empty()) {
    Tensor &word = problem.inputs.emplace_back(
        plan.allocate(e.getI32Type(), {}, /*zeroed=*/true));
    word.sizes = shapes[0];
    word.strides.assign(word.sizes.size(), e.index(0));
  }
  problem.produce = std::move(producers);
  return problem;
}

Vals Scheduler::describeAxes(Problem &problem, ArrayRef<bool> isReduced,
                             bool keepdims) {
  problem.isReduced.assign(isReduced);
  Vals resultSizes, reducedSizes;
  for (auto [goes, size] :
       llvm::zip_equal(isReduced, problem.inputs[0].sizes)) {
    if (!goes || keepdims)
      resultSizes.push_back(goes ? e.index(1) : size);
    if (goes)
      reducedSizes.push_back(size);
  }
  problem.numOutputs = plan.product(resultSizes);
  problem.numReduced = plan.product(reducedSizes);
  return resultSizes;
}

Tensor Scheduler::claimResult(unsigned index, ArrayRef<Val> sizes, Type type) {
  claimedResults.insert(index);
  index += function.getNumArguments();
  plan.getPlan().setArgAttr(index, PlanOp::kResultAttrName, e.getUnitAttr());
  ResultShapeOp::create(e, plan.getPlan().getArgument(index), toValues(sizes));
  Tensor tensor = plan.getArgument(index, type);
  tensor.sizes.assign(sizes);
  return tensor;
}

/// A result that is returned is written straight to the caller's buffer.
Tensor Scheduler::placeResult(Value result, ArrayRef<Val> sizes) {
  ValueRange returned = function.front().getTerminator()->getOperands();
  auto use = llvm::find(returned, result);
  Tensor tensor = use == returned.end()
                      ? plan.allocate(getElementTypeOrSelf(result), sizes)
                      : claimResult(use - returned.begin(), sizes);
  return inMemory[result] = tensor;
}

void Scheduler::addStep(const Problem &problem, StringRef label) {
  plan.addStep(label, [&] {
    if (plan.getTarget().hasVectors())
      return addStripVariants(plan, problem, schedule);
    for (const Choice &choice : chooseTilings(plan, problem, schedule))
      plan.addVariant(stringifySchedule(choice.tiling.schedule), choice.guard,
                      choice.reason,
                      [&] { addReductionKernels(plan, problem, choice); });
  });
}

static std::string describe(StringRef what, ArrayRef<bool> isReduced) {
  SmallVector<std::string> axes;
  for (auto [axis, goes] : llvm::enumerate(isReduced))
    if (goes)
      axes.push_back(std::to_string(axis));
  return what.str() + " over axes [" + llvm::join(axes, ", ") + "]";
}

void Scheduler::scheduleReduce(ReduceOp op) {
  Problem problem = describeInputs(op.getInputs());
  problem.reduction = Reduction::get(op);
  Vals sizes = describeAxes(problem, op.getReducedAxes(), op.getKeepdims());

  std::string kind = stringifyKind(op.getKind()).str();
  if (op.isArgKind()) {
    plan.require(problem.numReduced > 0,
                 {"'" + kind + "' of an empty axis has no result", {}});
    Val last = problem.numReduced - 1;
    if (problem.reduction.resultType.isInteger(32))
      plan.require(last <= llvm::maxIntN(32),
                   {"expected an index type that holds {}, got i32", {last}});
  }
  for (Value result : op.getResults())
    problem.outputs.push_back(placeResult(result, sizes));

  if (!op.getExact())
    return addStep(problem, describe(kind, problem.isReduced));
  if (!canEstimate(plan.getTarget()))
    return addStep(problem, describe("exact sum", problem.isReduced));
  Problem estimate = problem;
  estimate.reduction.exactness = Exactness::Estimated;
  addStep(estimate, describe("bounds on an exact sum", problem.isReduced));
  problem.isRedone = true;
  addStep(problem, "exact sum, where the bounds don't decide it");
}

void Scheduler::scheduleUnrounded(UnroundedSumOp op) {
  Problem problem = describeInputs(Value(op.getInput()));
  problem.reduction = Reduction::get(op);
  Vals sizes = describeAxes(problem, op.getReducedAxes(), /*keepdims=*/false);
  int64_t words = op.getType().getDimSize(0);
  sizes.insert(sizes.begin(), e.index(words));
  Tensor all = placeResult(op, sizes);
  for (int64_t word = 0; word < words; ++word)
    problem.outputs.push_back({all.buffer, all.span,
                               all.offset + all.strides[0] * word,
                               Vals(llvm::drop_begin(all.sizes)),
                               Vals(llvm::drop_begin(all.strides))});
  addStep(problem, describe("unrounded sum", problem.isReduced));
}

/// It is the `or` of the bits, over no axes.
void Scheduler::scheduleCopy(Value tensor, StringRef label,
                             function_ref<Tensor(ArrayRef<Val>, Type)> place) {
  Problem problem = describeInputs(tensor);
  Type bits =
      e.getIntegerType(getElementTypeOrSelf(tensor).getIntOrFloatBitWidth());
  problem.reduction = {Kind::Or, bits, bits};
  problem.produce = [bits, produce = problem.produce](const Vals &tiles) {
    return Vals{produce(tiles)[0].bitcast(bits)};
  };
  SmallVector<bool> none(problem.inputs[0].sizes.size(), false);
  problem.outputs = {place(describeAxes(problem, none, false), bits)};
  addStep(problem, label);
}

LogicalResult Scheduler::run() {
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()))
      inMemory[argument] = plan.getArgument(argument.getArgNumber());

  for (Operation &op : function.front()) {
    e.setLoc(op.getLoc());
    TypeSwitch<Operation *>(&op)
        .Case([&](tensor::DimOp dim) {
          Val extent = describeInputs(Value(dim.getSource()))
                           .inputs[0]
                           .sizes[*dim.getConstantIndex()];
          extents[dim] = extent;
          plan.map(dim, extent);
        })
        .Case([&](ReduceOp reduce) { scheduleReduce(reduce); })
        .Case([&](UnroundedSumOp sum) { scheduleUnrounded(sum); })
        .Case<IotaOp, BroadcastOp, TransposeOp, ReshapeOp>([&](auto shaping) {
          Tensor tensor = view(shaping);
          inMemory[shaping] = tensor;
        });
  }
  for (OpOperand &returned : function.front().getTerminator()->getOpOperands())
    if (unsigned index = returned.getOperandNumber();
        !claimedResults.contains(index))
      scheduleCopy(returned.get(), "element-wise result",
                   [&](ArrayRef<Val> sizes, Type bits) {
                     return claimResult(index, sizes, bits);
                   });
  return failure(hasFailed);
}
