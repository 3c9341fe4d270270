//===- PlanBuilder.cpp - Builds a launch plan and its kernels -------------===//

#include "Plan/PlanBuilder.h"

#include "Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Runtime/Program.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;

bool Tensor::isFull() const {
  return llvm::none_of(llvm::seq(sizes.size()),
                       [&](size_t axis) { return repeats(axis); });
}

Val Tensor::isDense() const {
  Emitter &e = offset.getEmitter();
  Val isDense = e.boolean(true);
  auto check = [&](const Vals &extents, const Vals &steps, bool mayRepeat) {
    Val expected = e.index(1);
    for (auto [size, stride] : llvm::reverse(llvm::zip_equal(extents, steps))) {
      if (mayRepeat && stride.is(0))
        continue;
      Val isUnused = size <= 1;
      isDense = isDense & (isUnused | eq(stride, expected));
      expected = expected * size;
    }
  };
  check(sizes, strides, /*mayRepeat=*/true);
  for (const Base &base : bases)
    check(base.sizes, base.strides, /*mayRepeat=*/false);
  return isDense;
}

std::pair<Val, Val> Tensor::getBounds(Val first) const {
  Val lowest = first, highest = first;
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    Val reach = max(size - 1, 0) * stride;
    lowest = lowest + min(reach, 0);
    highest = highest + max(reach, 0);
  }
  return {lowest, highest};
}

Val Tensor::getDenseOffset() const {
  Val total = offset;
  for (const Base &base : bases)
    total = total + base.offset;
  return total;
}

static Type getPlanType(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return type;
  SmallVector<int64_t> strides(shaped.getRank(), ShapedType::kDynamic);
  return MemRefType::get(
      shaped.getShape(), shaped.getElementType(),
      StridedLayoutAttr::get(type.getContext(), ShapedType::kDynamic, strides));
}

PlanBuilder::PlanBuilder(FunctionOpInterface source, TypeRange argumentTypes,
                         TargetAttr target)
    : target(target), e(source.getLoc(), OpBuilder(source)) {
  plan = PlanOp::create(e, source.getName(),
                        llvm::map_to_vector(argumentTypes, getPlanType));
  e.setInsertionPointToStart(plan.getBody());
  e.setInsertionPoint(ReturnOp::create(e));
  mapping.map(source.getArguments(), plan.getArguments());
}

Val PlanBuilder::query(Query query) {
  if (query == Query::Multiprocessors && target.getMultiprocessors())
    return e.index(target.getMultiprocessors());
  return e.emit<QueryOp>(query);
}

Val PlanBuilder::product(ArrayRef<Val> factors) {
  Val product = e.index(1);
  for (Val factor : factors)
    product = product * factor;
  return product;
}

Tensor PlanBuilder::getArgument(unsigned index, Type type) {
  auto memref = cast<TypedValue<MemRefType>>(Value(plan.getArgument(index)));
  type = type ? type : memref.getType().getElementType();
  auto metadata = memref::ExtractStridedMetadataOp::create(e, memref);

  Tensor tensor{.strides = e(ValueRange(metadata.getStrides()))};
  Val isEmpty = e.boolean(false);
  for (auto [extent, size] :
       llvm::zip_equal(memref.getType().getShape(), metadata.getSizes())) {
    tensor.sizes.push_back(ShapedType::isStatic(extent) ? e.index(extent)
                                                        : e(size));
    isEmpty = isEmpty | eq(tensor.sizes.back(), 0);
  }
  auto [lowest, highest] = tensor.getBounds(e(metadata.getOffset()));

  // Binding only what the view covers keeps indices small, however deep in its
  // buffer it lies.
  int64_t alignment = runtime::kBindingAlignment / getStorageBytes(type);
  Val first = select(isEmpty, 0, lowest / alignment * alignment);
  tensor.span = select(isEmpty, 0, highest + 1 - first);
  tensor.offset = select(isEmpty, 0, e(metadata.getOffset()) - first);
  tensor.buffer = e.emit<BindOp>(MemRefType::get(ShapedType::kDynamic, type),
                                 memref, first, tensor.span);
  return tensor;
}

Vals PlanBuilder::getDenseStrides(ArrayRef<Val> sizes) {
  Vals strides;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    strides.push_back(product(sizes.drop_front(axis + 1)));
  return strides;
}

Tensor PlanBuilder::getPositions(Type type, ArrayRef<Val> sizes) {
  return {{},          product(sizes),         e.index(0),
          Vals(sizes), getDenseStrides(sizes), type};
}

Tensor PlanBuilder::allocate(Type type, ArrayRef<Val> sizes, bool zeroed,
                             int64_t slack) {
  Tensor tensor = getPositions({}, sizes);
  tensor.span = tensor.span + slack;
  tensor.buffer = ScratchOp::create(
      e, MemRefType::get(ShapedType::kDynamic, type), tensor.span, zeroed);
  return tensor;
}

Tensor PlanBuilder::embed(DenseElementsAttr value) {
  Tensor tensor = getPositions(
      {}, llvm::map_to_vector(value.getType().getShape(),
                              [&](int64_t extent) { return e.index(extent); }));
  tensor.buffer = DataOp::create(
      e, MemRefType::get(ShapedType::kDynamic, value.getElementType()), value);
  return tensor;
}

Tensor PlanBuilder::narrow(Value buffer, Val begin, Val end) {
  int64_t alignment = runtime::kBindingAlignment /
                      getStorageBytes(getElementTypeOrSelf(buffer));
  begin = begin / alignment * alignment;
  auto outer = buffer.getDefiningOp<BindOp>();
  Val span = end - begin;
  Val window =
      e.emit<BindOp>(buffer.getType(), outer ? outer.getMemref() : buffer,
                     outer ? e(outer.getFirst()) + begin : begin, span);
  return {window, span, 0 - begin};
}

void PlanBuilder::addCheck(Val condition, const Message &message,
                           bool isLimit) {
  if (condition.is(1))
    return;
  OpBuilder::InsertionGuard guard(e);
  if (variant)
    e.setInsertionPointToEnd(variant.getBody());
  CheckOp::create(e, condition, message.text, toValues(message.values),
                  isLimit);
}

void PlanBuilder::require(Val condition, const Message &message) {
  addCheck(condition, message, /*isLimit=*/false);
}

void PlanBuilder::requireLimit(Val condition, const Message &message) {
  addCheck(condition, message, /*isLimit=*/true);
}

LogicalResult PlanBuilder::adopt(CheckOp check,
                                 function_ref<Val(Value)> evaluate) {
  Message message = {check.getMessage().str(),
                     llvm::map_to_vector<4>(check.getValues(), evaluate)};
  Val condition;
  if (auto compare = check.getCondition().getDefiningOp<arith::CmpIOp>()) {
    Val lhs = evaluate(compare.getLhs()), rhs = evaluate(compare.getRhs());
    if (lhs && rhs)
      condition = e.emit<arith::CmpIOp>(compare.getPredicate(), lhs, rhs);
  } else if (std::optional<int64_t> known =
                 e(check.getCondition()).getConstant()) {
    condition = e.boolean(*known);
  }
  if (!condition ||
      !llvm::all_of(message.values, [](Val value) { return bool(value); }))
    return check.emitOpError("expected a comparison of integers that are known "
                             "at launch");
  addCheck(condition, message, check.getLimit());
  return success();
}

void PlanBuilder::requireIndexable(Val count, unsigned indexBits) {
  if (indexBits == 32)
    requireLimit(count <= kMaxCount32,
                 {"{} elements are beyond the limit of {} for 32-bit indices",
                  {count, e.index(kMaxCount32)}});
}

void PlanBuilder::requireLoopTrips(Val trips) {
  // No device is known to stop below 65,535.
  if (trips && (trips <= 60000).is(1))
    return;
  Val limit = query(Query::MaxLoopTrips);
  if (!trips)
    return requireLimit(limit > kMaxCount32,
                        {"a loop has no known bound, and the device has a "
                         "limit of {} loop trips per thread",
                         {limit}});
  trips = trips + kMaxAddedLoopTrips;
  requireLimit(trips <= limit,
               {"a thread would make up to {} loop trips, beyond the device's "
                "limit of {}",
                {trips, limit}});
}

void PlanBuilder::addStep(StringRef label, function_ref<void()> addVariants) {
  step = StepOp::create(e, label);
  step.getRegion().emplaceBlock();
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(step);
  addVariants();
}

VariantOp PlanBuilder::addVariant(StringRef name, Val guard,
                                  const Message &reason,
                                  function_ref<void()> addDispatches) {
  auto builder = OpBuilder::atBlockEnd(step.getBody());
  variant = VariantOp::create(builder, e.getLoc(), name, guard, reason.text,
                              toValues(reason.values));
  variant.getRegion().emplaceBlock();
  addDispatches();
  return std::exchange(variant, nullptr);
}

void PlanBuilder::addRepeat(Val count, function_ref<void()> addDispatches) {
  auto builder = OpBuilder::atBlockEnd(variant.getBody());
  repeat = RepeatOp::create(builder, e.getLoc(), count);
  repeat.getRegion().emplaceBlock();
  addDispatches();
  repeat = nullptr;
}

/// A fresh name that is an identifier in every target's language.
std::string PlanBuilder::getKernelName() {
  std::string stem =
      ("tile_" + plan.getName().take_front(64) + "_" + variant.getSchedule())
          .str();
  std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
  std::string name = stem;
  for (int i = 1; SymbolTable::lookupSymbolIn(plan->getParentOp(), name); ++i)
    name = stem + "_" + std::to_string(i);
  return name;
}

/// Whether they are one step of arithmetic, done twice. As one argument, they
/// let a chain's stages share their loads.
static bool areAlike(Value a, Value b) {
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  return first && second && isa<arith::ArithDialect>(first->getDialect()) &&
         first->getNumResults() == 1 &&
         OperationEquivalence::isEquivalentTo(
             first, second,
             [](Value x, Value y) {
               return success(getAsOpFoldResult(x) == getAsOpFoldResult(y));
             },
             /*markEquivalent=*/nullptr, OperationEquivalence::IgnoreLocations);
}

/// Makes the plan's values that `kernel` uses into its arguments, and returns
/// them. Constants, and scalars that the source computes, are copied in.
SmallVector<Value> PlanBuilder::isolate(KernelOp kernel) {
  Block *body = kernel.getBody();
  auto builder = OpBuilder::atBlockBegin(body);
  SmallVector<Value> captures;
  IRMapping inside;
  auto bringIn = [&](auto &self, Value outside) -> Value {
    outside = mapping.lookupOrDefault(outside);
    if (Value known = inside.lookupOrNull(outside))
      return known;
    Operation *op = outside.getDefiningOp();
    if (outside.getParentBlock() == plan.getBody() &&
        !(op && op->hasTrait<OpTrait::ConstantLike>())) {
      auto *twin = llvm::find_if(
          captures, [&](Value other) { return areAlike(outside, other); });
      size_t place = twin - captures.begin();
      if (twin == captures.end()) {
        captures.push_back(outside);
        body->addArgument(outside.getType(), e.getLoc());
      }
      inside.map(outside, body->getArgument(place));
    } else {
      SetVector<Value> used(op->operand_begin(), op->operand_end());
      getUsedValuesDefinedAbove(op->getRegions(), used);
      for (Value operand : used)
        inside.map(operand, self(self, operand));
      builder.clone(*op, inside);
    }
    return inside.lookup(outside);
  };
  SmallVector<OpOperand *> uses;
  body->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (!kernel.getRegion().isAncestor(use.get().getParentRegion()))
        uses.push_back(&use);
  });
  for (OpOperand *use : uses)
    use->set(bringIn(bringIn, use->get()));
  kernel.setFunctionType(e.getFunctionType(body->getArgumentTypes(), {}));
  return captures;
}

KernelOp PlanBuilder::addDispatch(std::array<Val, 3> grid,
                                  function_ref<void(Emitter &)> buildBody) {
  Emitter inner(e.getLoc(), OpBuilder(plan), &e);
  auto kernel = KernelOp::create(inner, getKernelName(), TypeRange());
  kernel.setPrivate();
  inner.setInsertionPointToStart(kernel.getBody());
  buildBody(inner);
  ReturnOp::create(inner);

  auto builder =
      OpBuilder::atBlockEnd(repeat ? repeat.getBody() : variant.getBody());
  DispatchOp::create(builder, e.getLoc(), SymbolRefAttr::get(kernel), grid[0],
                     grid[1], grid[2], isolate(kernel));
  return kernel;
}

KernelOp
PlanBuilder::addDispatch(Val workgroups,
                         function_ref<void(Emitter &, Val)> buildBody) {
  // No tensor is large enough to overflow a line of 2^31.
  Val height = target.getMaxGrid() >= kMaxCount32
                   ? e.index(1)
                   : max(ceilDiv(workgroups, target.getMaxGrid()), 1);
  Val width = ceilDiv(workgroups, height);
  return addDispatch({width, height, e.index(1)}, [&](Emitter &inner) {
    Val id = inner.emit<BlockIdOp>(GridDim::X);
    if (height.is(1))
      return buildBody(inner, workgroups.is(1) ? inner.index(0) : id);
    id = id + inner.emit<BlockIdOp>(GridDim::Y) * width;
    inner.when(id < workgroups, [&] { buildBody(inner, id); });
  });
}
