//===- ExportPlan.cpp - From a tile.plan to the program's data ------------===//

#include "Compiler/ExportPlan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace tile;
using runtime::ExprId;
using runtime::ExprOp;

/// The runtime's types have MLIR's names. Its `index` is `i64`.
static runtime::ElementType exportElementType(Type type) {
  return runtime::parseElementType(llvm::to_string(getElementTypeOrSelf(type)))
      .value_or(runtime::ElementType::I64);
}

/// The labels of the entry's prints, or null if it has none.
static ArrayAttr findPrints(PlanOp plan) {
  DictionaryAttr tables = TileDialect::PrintsAttrHelper(plan.getContext())
                              .getAttr(plan->getParentOp());
  return tables ? tables.getAs<ArrayAttr>(plan.getName()) : nullptr;
}

/// The last argument of an entry that prints, which is not the caller's.
static BlockArgument findPrintBuffer(PlanOp plan) {
  if (!findPrints(plan) || plan.getNumArguments() == 0)
    return {};
  BlockArgument last = plan.getArguments().back();
  auto type = dyn_cast<MemRefType>(last.getType());
  bool isBuffer = type && type.getRank() == 1 && type.hasStaticShape() &&
                  type.getElementType().isInteger(32);
  return isBuffer ? last : BlockArgument();
}

static int64_t countWords(BlockArgument printBuffer) {
  return cast<MemRefType>(printBuffer.getType()).getNumElements();
}

runtime::Entry tile::exportSignature(PlanOp plan) {
  using Role = runtime::Parameter::Role;
  runtime::Entry entry{plan.getName().str(), plan.getTakesGrid(), {}, {}};
  ArrayRef<Type> types = plan.getArgumentTypes();
  if (BlockArgument buffer = findPrintBuffer(plan)) {
    types = types.drop_back();
    for (auto label : findPrints(plan).getAsRange<StringAttr>()) {
      auto type = cast<RankedTensorType>(label.getType());
      entry.prints.push_back(
          {label.str(), exportElementType(type), type.getShape().vec()});
    }
    entry.printBytes = 4 * (countWords(buffer) - 1 - std::ssize(entry.prints));
  }
  for (auto [index, type] : llvm::enumerate(types)) {
    runtime::Parameter &parameter = entry.parameters.emplace_back();
    parameter.type = exportElementType(type);
    auto memref = dyn_cast<MemRefType>(type);
    parameter.role =
        !memref                                           ? Role::Scalar
        : plan.getArgAttr(index, PlanOp::kResultAttrName) ? Role::Result
        : plan.getArgAttr(index, PlanOp::kInOutAttrName)  ? Role::InOut
                                                          : Role::Input;
    if (memref)
      for (int64_t extent : memref.getShape())
        parameter.shape.push_back(
            ShapedType::isDynamic(extent) ? runtime::kDynamic : extent);
  }
  return entry;
}

namespace {

/// Exports only the values that something uses. After an error it goes on with
/// zeros, and fails at the end.
class Exporter {
public:
  Exporter(PlanOp source, const DenseMap<Attribute, uint32_t> &kernels,
           SetVector<ElementsAttr> &constants)
      : source(source), printBuffer(findPrintBuffer(source)), kernels(kernels),
        constants(constants) {}
  FailureOr<runtime::Plan> run();

private:
  ExprId add(ExprOp op, std::vector<int64_t> operands);
  ExprId constant(int64_t value) { return add(ExprOp::Constant, {value}); }
  ExprId refuse(Value value);
  ExprId get(Value root);
  std::vector<ExprId> get(ValueRange values);
  ExprId compute(Value value);
  ExprId computeMetadata(memref::ExtractStridedMetadataOp op, Value value);
  ExprId computeComparison(arith::CmpIOp op);
  ExprId toBytes(Value count, Value buffer);

  runtime::Check exportCheck(CheckOp op);
  runtime::Binding exportBinding(Value buffer);
  runtime::Dispatch exportDispatch(DispatchOp op);
  runtime::Variant exportVariant(VariantOp op);

  PlanOp source;
  BlockArgument printBuffer;
  const DenseMap<Attribute, uint32_t> &kernels;
  SetVector<ElementsAttr> &constants;
  runtime::Plan plan;
  DenseMap<Value, ExprId> expressions;
  DenseMap<Value, uint32_t> scratch;
  bool hasFailed = false;
};

} // namespace

ExprId Exporter::add(ExprOp op, std::vector<int64_t> operands) {
  plan.expressions.push_back({op, std::move(operands)});
  return plan.expressions.size() - 1;
}

ExprId Exporter::refuse(Value value) {
  if (!std::exchange(hasFailed, true))
    emitError(value.getLoc(), "a launch plan can't compute this value");
  return constant(0);
}

/// Operands are computed first, so that a long chain needs no deep stack.
ExprId Exporter::get(Value root) {
  SmallVector<std::pair<Value, bool>> pending = {{root, false}};
  while (!pending.empty()) {
    auto [value, hasOperands] = pending.pop_back_val();
    if (expressions.contains(value))
      continue;
    Operation *op = value.getDefiningOp();
    if (!hasOperands && op && isa<arith::ArithDialect>(op->getDialect())) {
      pending.emplace_back(value, true);
      for (Value operand : llvm::reverse(op->getOperands()))
        pending.emplace_back(operand, false);
      continue;
    }
    ExprId id = compute(value);
    expressions[value] = id;
  }
  return expressions.at(root);
}

std::vector<ExprId> Exporter::get(ValueRange values) {
  std::vector<ExprId> ids;
  for (Value value : values)
    ids.push_back(get(value));
  return ids;
}

ExprId Exporter::computeMetadata(memref::ExtractStridedMetadataOp op,
                                 Value value) {
  auto argument = dyn_cast<BlockArgument>(op.getSource());
  if (!argument)
    return refuse(value);
  if (argument == printBuffer)
    return constant(value == op.getOffset()     ? 0
                    : value == op.getSizes()[0] ? countWords(printBuffer)
                                                : 1);
  int64_t parameter = argument.getArgNumber(), rank = op.getSizes().size();
  if (value == op.getOffset())
    return add(ExprOp::Offset, {parameter});
  int64_t position = cast<OpResult>(value).getResultNumber() - 2;
  return add(position < rank ? ExprOp::Size : ExprOp::Stride,
             {parameter, position % rank});
}

ExprId Exporter::computeComparison(arith::CmpIOp op) {
  int64_t lhs = get(op.getLhs()), rhs = get(op.getRhs());
  switch (op.getPredicate()) {
  case arith::CmpIPredicate::eq:
    return add(ExprOp::Eq, {lhs, rhs});
  case arith::CmpIPredicate::ne:
    return add(ExprOp::Ne, {lhs, rhs});
  case arith::CmpIPredicate::slt:
    return add(ExprOp::Lt, {lhs, rhs});
  case arith::CmpIPredicate::sle:
    return add(ExprOp::Le, {lhs, rhs});
  case arith::CmpIPredicate::sgt:
    return add(ExprOp::Lt, {rhs, lhs});
  case arith::CmpIPredicate::sge:
    return add(ExprOp::Le, {rhs, lhs});
  default:
    return refuse(op);
  }
}

ExprId Exporter::compute(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return add(ExprOp::Scalar, {argument.getArgNumber()});
  bool isFlag = value.getType().isInteger(1);
  if (APInt known; matchPattern(value, m_ConstantInt(&known)))
    return constant(isFlag ? known.getBoolValue() : known.getSExtValue());

  Operation *op = value.getDefiningOp();
  auto node = [&](ExprOp kind) {
    std::vector<ExprId> operands = get(op->getOperands());
    return add(kind, {operands.begin(), operands.end()});
  };
  auto arithmetic = [&](ExprOp kind) {
    return [&, kind](auto) {
      return value.getType().isIndex() ? node(kind) : refuse(value);
    };
  };
  auto logic = [&](ExprOp kind) {
    return [&, kind](auto) { return isFlag ? node(kind) : refuse(value); };
  };
  // Plans divide only sizes, for which signed and unsigned agree.
  return TypeSwitch<Operation *, ExprId>(op)
      .Case<arith::AddIOp>(arithmetic(ExprOp::Add))
      .Case<arith::SubIOp>(arithmetic(ExprOp::Sub))
      .Case<arith::MulIOp>(arithmetic(ExprOp::Mul))
      .Case<arith::DivUIOp, arith::DivSIOp>(arithmetic(ExprOp::Div))
      .Case<arith::RemUIOp, arith::RemSIOp>(arithmetic(ExprOp::Rem))
      .Case<arith::CeilDivUIOp, arith::CeilDivSIOp>(arithmetic(ExprOp::CeilDiv))
      .Case<arith::MinSIOp>(arithmetic(ExprOp::Min))
      .Case<arith::MaxSIOp>(arithmetic(ExprOp::Max))
      .Case<arith::AndIOp>(logic(ExprOp::And))
      .Case<arith::OrIOp>(logic(ExprOp::Or))
      .Case<arith::XOrIOp>(logic(ExprOp::Ne))
      .Case([&](arith::SelectOp) { return node(ExprOp::Select); })
      .Case([&](arith::CmpIOp compare) { return computeComparison(compare); })
      .Case([&](arith::IndexCastOp cast) {
        return value.getType().isIndex() ? get(cast.getIn()) : refuse(value);
      })
      .Case([&](arith::IndexCastUIOp cast) {
        // A kernel gets the low bits, and the plan can't compute with it.
        return cast.getIn().getType().isIndex() && !isFlag ? get(cast.getIn())
                                                           : refuse(value);
      })
      .Case([&](memref::ExtractStridedMetadataOp metadata) {
        return computeMetadata(metadata, value);
      })
      .Case([&](QueryOp query) {
        switch (query.getQuery()) {
        case Query::Multiprocessors:
          return add(ExprOp::Multiprocessors, {});
        case Query::MaxLoopTrips:
          return add(ExprOp::MaxLoopTrips, {});
        case Query::MaxBindingBytes:
          return add(ExprOp::MaxBindingBytes, {});
        case Query::Iteration:
          return add(ExprOp::Iteration, {});
        default:
          return add(ExprOp::Grid, {static_cast<int64_t>(query.getQuery())});
        }
      })
      .Default([&](Operation *) { return refuse(value); });
}

ExprId Exporter::toBytes(Value count, Value buffer) {
  return add(
      ExprOp::Mul,
      {get(count), constant(getStorageBytes(getElementTypeOrSelf(buffer)))});
}

runtime::Check Exporter::exportCheck(CheckOp op) {
  return {get(op.getCondition()),
          op.getLimit(),
          {op.getMessage().str(), get(op.getValues())}};
}

runtime::Binding Exporter::exportBinding(Value buffer) {
  using Source = runtime::Binding::Source;
  if (auto op = buffer.getDefiningOp<ScratchOp>()) {
    auto [known, isNew] = scratch.try_emplace(buffer, plan.scratch.size());
    if (isNew)
      plan.scratch.push_back({toBytes(op.getCount(), buffer), op.getZeroed()});
    return {Source::Scratch, known->second, constant(0),
            plan.scratch[known->second].bytes};
  }
  if (auto op = buffer.getDefiningOp<DataOp>()) {
    ElementsAttr data = op.getValue();
    constants.insert(data);
    auto index =
        static_cast<uint32_t>(llvm::find(constants, data) - constants.begin());
    return {Source::Constant, index, constant(0),
            constant(data.size() * getStorageBytes(data.getElementType()))};
  }
  auto op = buffer.getDefiningOp<BindOp>();
  if (op &&
      isa_and_present<ScratchOp, DataOp>(op.getMemref().getDefiningOp())) {
    runtime::Binding whole = exportBinding(op.getMemref());
    return {whole.source, whole.index, toBytes(op.getFirst(), buffer),
            toBytes(op.getCount(), buffer)};
  }
  auto argument = op ? dyn_cast<BlockArgument>(op.getMemref()) : nullptr;
  if (!argument)
    return {Source::Parameter, 0, refuse(buffer), 0};
  bool isPrints = argument == printBuffer;
  return {isPrints ? Source::Prints : Source::Parameter,
          isPrints ? 0 : argument.getArgNumber(),
          toBytes(op.getFirst(), buffer), toBytes(op.getCount(), buffer)};
}

runtime::Dispatch Exporter::exportDispatch(DispatchOp op) {
  runtime::Dispatch dispatch;
  auto kernel = kernels.find(op.getKernel());
  if (kernel == kernels.end()) {
    op.emitOpError("expected ") << op.getKernel() << " to name a kernel";
    hasFailed = true;
    return dispatch;
  }
  dispatch.kernel = kernel->second;
  dispatch.grid = {get(op.getX()), get(op.getY()), get(op.getZ())};
  for (Value argument : op.getArguments()) {
    if (isa<MemRefType>(argument.getType()))
      dispatch.bindings.push_back(exportBinding(argument));
    else
      dispatch.scalars.push_back(get(argument));
  }
  return dispatch;
}

runtime::Variant Exporter::exportVariant(VariantOp op) {
  runtime::Variant variant{op.getSchedule().str(),
                           {op.getReason().str(), get(op.getValues())},
                           get(op.getGuard()),
                           {},
                           {}};
  if (Attribute own =
          TileDialect::ScheduleAttrHelper(op.getContext()).getAttr(op))
    variant.attribute = llvm::to_string(own);
  for (CheckOp check : op.getOps<CheckOp>())
    variant.checks.push_back(exportCheck(check));
  op.walk([&](DispatchOp dispatch) {
    runtime::Dispatch &exported =
        variant.dispatches.emplace_back(exportDispatch(dispatch));
    auto loop = dyn_cast<RepeatOp>(dispatch->getParentOp());
    if (loop && !dispatch->getPrevNode()) {
      exported.repeat = get(loop.getCount());
      exported.followers = loop.getBody()->getOperations().size() - 1;
    }
  });
  return variant;
}

FailureOr<runtime::Plan> Exporter::run() {
  for (BlockArgument argument : source.getArguments())
    for (Operation *user : argument.getUsers())
      if (auto shape = dyn_cast<ResultShapeOp>(user))
        plan.resultShapes.push_back(get(shape.getSizes()));
  for (CheckOp check : source.getOps<CheckOp>())
    plan.checks.push_back(exportCheck(check));
  for (CheckOffsetsOp check : source.getOps<CheckOffsetsOp>()) {
    auto argument = dyn_cast<BlockArgument>(check.getOffsets());
    plan.offsets.push_back(
        {argument ? argument.getArgNumber() : 0,
         argument ? get(check.getRows()) : refuse(check.getOffsets())});
  }
  for (StepOp op : source.getOps<StepOp>()) {
    runtime::Step step{op.getLabel().str(), {}};
    for (VariantOp variant : op.getOps<VariantOp>())
      step.variants.push_back(exportVariant(variant));
    plan.steps.push_back(std::move(step));
  }
  if (hasFailed)
    return failure();
  return std::move(plan);
}

FailureOr<runtime::Plan>
tile::exportPlan(PlanOp plan, const DenseMap<Attribute, uint32_t> &kernels,
                 SetVector<ElementsAttr> &constants) {
  return Exporter(plan, kernels, constants).run();
}

std::string tile::exportConstant(ElementsAttr value) {
  int64_t width = getStorageBytes(value.getElementType());
  auto bits = cast<DenseElementsAttr>(value);
  if (value.getElementType().isFloat())
    bits = bits.bitcast(IntegerType::get(value.getContext(), 8 * width));
  std::string bytes(value.size() * width, 0);
  for (auto [i, element] : llvm::enumerate(bits.getValues<APInt>()))
    llvm::StoreIntToMemory(
        element, reinterpret_cast<uint8_t *>(&bytes[i * width]), width);
  return bytes;
}
