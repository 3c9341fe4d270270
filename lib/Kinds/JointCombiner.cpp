//===- JointCombiner.cpp - Several reductions as one ----------------------===//

#include "Kinds/Combiner.h"

using namespace mlir;
using namespace tile;

namespace {

/// Its operands, state and results are those of its members, in order.
class JointCombiner final : public Combiner {
public:
  JointCombiner(ArrayRef<Reduction> reductions, TargetAttr target,
                unsigned indexBits) {
    // Packed positions are as wide as their keys. All get the widest.
    for (const Reduction &reduction : reductions)
      for (TypedAttr part : get(reduction, target, indexBits)->getNeutral())
        if (indexBits == 0 || target.has(Native::Packed))
          indexBits = std::max<unsigned>(indexBits,
                                         8 * getStorageBytes(part.getType()));
    for (const Reduction &reduction : reductions) {
      Member &member = members.emplace_back();
      member.combiner = get(reduction, target, indexBits);
      member.numOperands = reduction.identities ? reduction.identities.size()
                                                : 1 + reduction.isMasked;
      member.first = neutral.size();
      neutral.append(member.combiner->getNeutral());
      member.size = neutral.size() - member.first;
      if (member.combiner->hasPositions())
        positionType = member.combiner->getPositionType();
    }
  }

  SmallVector<TypedAttr> getNeutral() const override { return neutral; }
  bool needsLevels() const override { return any(&Combiner::needsLevels); }
  bool isDoneOnBits() const override { return any(&Combiner::isDoneOnBits); }
  bool hasFunction() const override { return any(&Combiner::hasFunction); }
  bool isDraft() const override { return any(&Combiner::isDraft); }
  bool ignoresRepeats() const override {
    return llvm::all_of(members, [](const Member &one) {
      return one.combiner->ignoresRepeats();
    });
  }
  bool commutes() const override {
    return llvm::all_of(
        members, [](const Member &one) { return one.combiner->commutes(); });
  }
  bool hasPositions() const override { return bool(positionType); }
  Type getPositionType() const override { return positionType; }

  State lift(ArrayRef<Val> elements,
             function_ref<Val()> position) const override {
    return join([&](const Member &one) {
      ArrayRef<Val> own = elements.take_front(one.numOperands);
      elements = elements.drop_front(one.numOperands);
      return one.combiner->lift(own, position);
    });
  }
  State merge(const State &a, const State &b) const override {
    return join([&](const Member &one) {
      return one.combiner->merge(one.of(a), one.of(b));
    });
  }
  State accumulate(const State &earlier, const State &later) const override {
    return join([&](const Member &one) {
      return one.combiner->accumulate(one.of(earlier), one.of(later));
    });
  }
  State mapPosition(State state, function_ref<Val(Val)> map) const override {
    return join([&](const Member &one) {
      return one.combiner->mapPosition(one.of(state), map);
    });
  }
  State reduce(const State &state, ArrayRef<int64_t> axes,
               bool keepdims) const override {
    return join([&](const Member &one) {
      return one.combiner->reduce(one.of(state), axes, keepdims);
    });
  }
  Val prove(State &state) const override {
    Val all;
    state = join([&](const Member &one) {
      State own = one.of(state);
      if (Val holds = one.combiner->prove(own))
        all = all ? all & holds : holds;
      return own;
    });
    return all;
  }
  Vals finish(const State &state) const override {
    return join(
        [&](const Member &one) { return one.combiner->finish(one.of(state)); });
  }
  Vals finishOrEmpty(const State &state, Val isEmpty) const override {
    return join([&](const Member &one) {
      return one.combiner->finishOrEmpty(one.of(state), isEmpty);
    });
  }

private:
  struct Member {
    std::unique_ptr<Combiner> combiner;
    size_t numOperands, first, size;

    State of(ArrayRef<Val> state) const {
      return State(state.slice(first, size));
    }
  };

  bool any(bool (Combiner::*holds)() const) const {
    return llvm::any_of(
        members, [&](const Member &one) { return (*one.combiner.*holds)(); });
  }
  Vals join(function_ref<Vals(const Member &)> getPart) const {
    Vals all;
    for (const Member &member : members)
      all.append(getPart(member));
    return all;
  }

  std::vector<Member> members;
  SmallVector<TypedAttr> neutral;
  Type positionType;
};

} // namespace

std::unique_ptr<Combiner> Combiner::getJoint(ArrayRef<Reduction> reductions,
                                             TargetAttr target,
                                             unsigned indexBits) {
  if (reductions.size() == 1)
    return get(reductions[0], target, indexBits);
  return std::make_unique<JointCombiner>(reductions, target, indexBits);
}
