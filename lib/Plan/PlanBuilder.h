//===- PlanBuilder.h - Builds a launch plan and its kernels -----*- C++ -*-===//

#ifndef TILE_LIB_PLAN_PLANBUILDER_H
#define TILE_LIB_PLAN_PLANBUILDER_H

#include "Support/Emitter.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Dialect/TileOps.h"

namespace tile {

/// The most elements that a 32-bit index counts. It leaves room for the masked
/// lanes that run past the end.
constexpr int64_t kMaxCount32 = (int64_t(1) << 31) - (1 << 24);

/// A tensor in device memory, as the plan's values describe it.
struct Tensor {
  /// What a reshape was applied to.
  struct Base {
    Val offset;
    Vals sizes, strides;
  };

  /// A flat memref of `span` elements, which covers the tensor. If it is null,
  /// each element is its own address, as a `positionType`.
  Value buffer;
  Val span;
  /// Of the first element, within `buffer`.
  Val offset;
  Vals sizes, strides;
  Type positionType = {};
  /// With any, the offset and strides give a row-major index into the last,
  /// which gives one into the one before, and so on.
  SmallVector<Base, 0> bases = {};
  /// Each axis's place before any transposes. Empty if there were none.
  SmallVector<int64_t> depths = {};

  Type getElementType() const {
    return buffer ? getElementTypeOrSelf(buffer) : positionType;
  }
  /// Whether it is known to be broadcast along the axis.
  bool repeats(size_t axis) const {
    return strides[axis].is(0) && !sizes[axis].is(1);
  }
  /// Whether it repeats along none.
  bool isFull() const;
  /// Whether it is row-major, with no gaps, in the axes that don't repeat.
  Val isDense() const;
  /// Its lowest and highest addresses, from `first`. An empty axis counts as
  /// one element.
  std::pair<Val, Val> getBounds(Val first) const;
  /// Of its first element, if it is dense.
  Val getDenseOffset() const;
};

/// Text in which each `{}` stands for the next value.
struct Message {
  std::string text;
  Vals values;
};

class PlanBuilder {
public:
  /// Starts a plan of the same name beside `source`. Tensors and memrefs in
  /// `argumentTypes` become memrefs of any layout. The plan's first arguments
  /// stand for those of `source`.
  PlanBuilder(FunctionOpInterface source, TypeRange argumentTypes,
              TargetAttr target);

  PlanOp getPlan() const { return plan; }
  TargetAttr getTarget() const { return target; }
  Emitter &getEmitter() { return e; }

  Val query(Query query);
  Val product(ArrayRef<Val> factors);
  /// Argument `index`, bound as elements of `type`, by default its own.
  Tensor getArgument(unsigned index, Type type = {});
  Vals getDenseStrides(ArrayRef<Val> sizes);
  /// A tensor of its flat indices, which takes no memory.
  Tensor getPositions(Type type, ArrayRef<Val> sizes);
  /// A dense tensor in scratch memory, with `slack` elements after it.
  Tensor allocate(Type type, ArrayRef<Val> sizes, bool zeroed = false,
                  int64_t slack = 0);
  /// A dense tensor that the program carries.
  Tensor embed(DenseElementsAttr value);
  /// Binds at least the elements of `buffer` from `begin` up to `end`. The
  /// tensor has no axes, and its offset is where the old element 0 would be.
  Tensor narrow(Value buffer, Val begin, Val end);
  /// Makes `from`, a value of the source, stand for `to` in kernels.
  void map(Value from, Value to) { mapping.map(from, to); }

  /// These add to the open variant, if there is one, and else to the plan.
  void require(Val condition, const Message &message);
  void requireLimit(Val condition, const Message &message);
  /// Makes one of the source's checks the plan's. `evaluate` gives the plan's
  /// value for one of the source's integers, or null.
  LogicalResult adopt(CheckOp check, function_ref<Val(Value)> evaluate);
  /// Refuses more elements than an index of `indexBits` counts.
  void requireIndexable(Val count, unsigned indexBits);
  /// Refuses a device that would cut a thread's loops short. `trips` is null if
  /// there is no known bound.
  void requireLoopTrips(Val trips);

  void addStep(StringRef label, function_ref<void()> addVariants);
  VariantOp addVariant(StringRef name, Val guard, const Message &reason,
                       function_ref<void()> addDispatches);
  /// Runs the dispatches that are added meanwhile in turn, `count` times.
  void addRepeat(Val count, function_ref<void()> addDispatches);
  /// Builds a kernel and runs it in the open variant. Its body may use any of
  /// the plan's values, which become its arguments, and the source's scalars.
  KernelOp addDispatch(std::array<Val, 3> grid,
                       function_ref<void(Emitter &)> buildBody);
  /// The same for a line of workgroups, which is folded if it is too long for
  /// the device. The body gets its workgroup's place in the line.
  KernelOp addDispatch(Val workgroups,
                       function_ref<void(Emitter &, Val)> buildBody);

private:
  void addCheck(Val condition, const Message &message, bool isLimit);
  std::string getKernelName();
  SmallVector<Value> isolate(KernelOp kernel);

  TargetAttr target;
  Emitter e;
  PlanOp plan;
  StepOp step;
  VariantOp variant;
  RepeatOp repeat;
  IRMapping mapping;
};

} // namespace tile

#endif // TILE_LIB_PLAN_PLANBUILDER_H
