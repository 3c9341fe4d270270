//===- Groups.cpp - Which ops share a pass over memory --------------------===//
//
// A *task* is a reduction, or a tensor that must be stored. It is ready when
// the tasks before it are done, and all the ready ones of one shape share a
// group. Element-wise work costs less than memory does, so any that several
// groups need is done again in each.
//
//===----------------------------------------------------------------------===//

#include "Fuse/Groups.h"

#include "Kinds/Exact/ExactSums.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SparseBitVector.h"

using namespace mlir;
using namespace tile;

SmallVector<Value> Group::getRoots() const {
  SmallVector<Value> roots;
  for (Operation *reduction : reductions)
    llvm::append_range(roots, getTensorOperands(reduction));
  for (const Copy &copy : copies)
    roots.push_back(copy.value);
  return roots;
}

SmallVector<Value> tile::getUsedTensors(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return llvm::filter_to_vector(
      used, [](Value value) { return isa<TensorType>(value.getType()); });
}

namespace {

/// What one value may be computed from. More would spill a thread's registers.
constexpr size_t kMaxLoads = 12;

bool isGiven(Operation *op) {
  return isa_and_present<FusedOp, tensor::ConcatOp, SegmentSpreadOp>(op);
}

/// The tensors that `op` finds by their address, and not as it goes along.
SmallVector<Value> getAddressed(Operation *op) {
  if (auto grouped = dyn_cast<SegmentReduceOp>(op))
    return {grouped.getIndices()};
  return isa<FusedOp, SegmentSpreadOp>(op) ? getUsedTensors(op)
                                           : SmallVector<Value>();
}

class Grouper {
public:
  Grouper(const FunctionPlan &plan, bool fuses)
      : body(func::FuncOp(plan.function).front()), shapes(plan.shapes),
        target(plan.builder.getTarget()), fuses(fuses) {}
  std::vector<Group> run();

private:
  using Tasks = llvm::SparseBitVector<>;
  struct Task {
    /// Null for a copy. It may also be a given op.
    Operation *reduction;
    Group::Copy copy;
    Tasks needs;

    Value getRoot() const {
      return reduction ? reduction->getOperand(0) : copy.value;
    }
  };

  void cutLongExpressions();
  void listTasks();
  bool isPending(size_t number) const;
  bool fits(const Group &group, const Task &task) const;
  size_t countBuffers(const Group &group) const;
  bool isFinishedFirst(ReductionOpInterface op) const;
  void chooseResults(Group &group, bool fusesResults) const;
  Group formGroup(ArrayRef<size_t> ready);

  Block &body;
  const Shapes &shapes;
  TargetAttr target;
  bool fuses;
  /// The values that are stored though a group could compute them.
  DenseSet<Value> cuts;
  std::vector<Task> tasks;
  /// The tasks that each tensor depends on.
  DenseMap<Value, Tasks> needs;
  Tasks done;
  DenseSet<Value> inMemory;
};

} // namespace

void Grouper::cutLongExpressions() {
  // A split also binds a result, two kinds of partial ones, and tickets.
  int64_t spare =
      int64_t{target.getMaxBuffers()} - 3 - target.has(Native::DeviceOrdering);
  size_t most = std::clamp<int64_t>(spare, 3, kMaxLoads);
  // Each is a tensor, or null for a uniform one, and a hash of its views.
  using Loads = llvm::SmallSetVector<std::pair<Value, size_t>, 4>;
  DenseMap<Value, Loads> loads;
  auto getLoads = [&](Value value) {
    Loads own;
    own.insert({value, 0});
    return loads.contains(value) && !cuts.contains(value) ? loads.at(value)
                                                          : own;
  };
  auto collect = [&](Operation *op) {
    Loads all;
    if (isUniform(op))
      all.insert({Value(), 0});
    for (Value operand : getTensorOperands(op))
      for (auto [leaf, views] : getLoads(operand))
        all.insert(
            {leaf, isView(op) ? size_t(llvm::hash_combine(views, op)) : views});
    return all;
  };
  // Segments bind one more, for where each part starts.
  auto isTooMany = [&](const Loads &all, bool isSegmented) {
    auto isRead = [](const auto &load) { return bool(load.first); };
    return all.size() > 2 * kMaxLoads ||
           size_t(llvm::count_if(all, isRead)) + isSegmented > most;
  };
  for (Operation &op : body.without_terminator()) {
    if (isa<tensor::ConcatOp>(op)) {
      cuts.insert_range(llvm::make_filter_range(op.getOperands(),
                                                std::not_fn(isStoredInPlace)));
      continue;
    }
    if (!fuses && isElementwise(&op))
      cuts.insert_range(op.getResults());
    for (Value used : getAddressed(&op))
      if (Operation *source = skipViews(used).getDefiningOp();
          source &&
          (isElementwise(source) || (isUniform(source) && !isa<FusedOp>(op))))
        cuts.insert(skipViews(used));
    auto operands = getTensorOperands(&op);
    while (isTooMany(collect(&op), isa<SegmentReduceOp>(op))) {
      Value longest = *llvm::max_element(operands, [&](Value a, Value b) {
        return getLoads(a).size() < getLoads(b).size();
      });
      if (getLoads(longest).size() == 1)
        break;
      cuts.insert(longest);
    }
    if (isElementwise(&op) || isView(&op) || isUniform(&op))
      for (Loads all = collect(&op); Value result : op.getResults())
        loads[result] = all;
  }
}

void Grouper::listTasks() {
  inMemory.insert_range(body.getArguments());
  for (Operation &op : body.without_terminator()) {
    Tasks before;
    for (Value operand : getUsedTensors(&op))
      before |= needs.lookup(operand);
    if (isa<ReductionOpInterface>(op) || isGiven(&op)) {
      tasks.push_back({&op, {}, before});
      before.set(tasks.size() - 1);
    }
    for (Value result : op.getResults()) {
      needs[result] = before;
      if (getData(result))
        inMemory.insert(result);
      if (!cuts.contains(result))
        continue;
      needs[result].set(tasks.size());
      tasks.push_back({nullptr, {result, std::nullopt}, before});
    }
  }
  for (OpOperand &returned : body.getTerminator()->getOpOperands())
    tasks.push_back({nullptr,
                     {returned.get(), returned.getOperandNumber()},
                     needs.lookup(returned.get())});
}

/// What a group stores goes to the first of the function's results that it is.
bool Grouper::isPending(size_t number) const {
  const Task &task = tasks[number];
  if (done.test(number))
    return false;
  if (task.reduction || !inMemory.contains(task.copy.value))
    return true;
  return task.copy.result &&
         (isa<BlockArgument>(task.copy.value) || getData(task.copy.value) ||
          llvm::is_contained(
              body.getTerminator()->getOperands().take_front(*task.copy.result),
              task.copy.value));
}

bool Grouper::fits(const Group &group, const Task &task) const {
  if (!fuses || isGiven(task.reduction))
    return false;
  Value first = group.getRoots()[0], root = task.getRoot();
  if (isPart(first) || isPart(root) ||
      !shapes.areEqual(shapes.of(first), shapes.of(root)))
    return false;
  if (!task.reduction)
    return group.reductions.empty() || !runsAlone(group.reductions[0]);
  auto own = cast<ReductionOpInterface>(task.reduction),
       lead = group.reductions[0];
  return !isa<UnroundedSumOp>(own) && !isa<UnroundedSumOp>(lead) &&
         runAlike(own, lead) &&
         cast<ShapedType>(root.getType()).getShape() ==
             cast<ShapedType>(first.getType()).getShape() &&
         own.getReducedAxes() == lead.getReducedAxes();
}

/// A split, or a tensor's pieces, bind one more for each type in the states.
size_t Grouper::countBuffers(const Group &group) const {
  DenseSet<Value> buffers(llvm::from_range, group.results);
  for (const Producers *producers : {&group.before, &group.after})
    for (const Producers::Leaf &leaf : producers->getLeaves())
      if (inMemory.contains(leaf.value))
        buffers.insert(leaf.value);
  auto reductions =
      llvm::map_to_vector(group.reductions, [](ReductionOpInterface op) {
        return op.getReduction();
      });
  DenseSet<Type> types;
  for (unsigned bits :
       {target.getIndexBits(), countPositionBits(reductions, target)})
    types.insert_range(
        Combiner::getJoint(reductions, target, bits)->getTypes());
  if (!reductions.empty() && reductions[0].isSegmented)
    types.insert(IntegerType::get(target.getContext(), 32));
  return buffers.size() + group.copies.size() + types.size() +
         target.has(Native::DeviceOrdering);
}

/// Whether it is broadcast again, perhaps after some work.
static bool isSpread(Value result) {
  SetVector<Operation *> users(llvm::from_range, result.getUsers());
  for (size_t i = 0; i < users.size(); ++i)
    if (isElementwise(users[i]) || keepsAxes(users[i]))
      users.insert_range(users[i]->getUsers());
  return llvm::any_of(users, llvm::IsaPred<BroadcastOp>);
}

/// Outside a chain, an exact sum's estimate is mended by a step of its own, so
/// that its kernel needs no registers for digits.
bool Grouper::isFinishedFirst(ReductionOpInterface op) const {
  if (runsAlone(op))
    return false;
  Exactness exactness = op.getReduction().exactness;
  return exactness == Exactness::Unrounded ||
         (exactness == Exactness::Rounded && canEstimate(target) &&
          needs.lookup(op->getOperand(0)).empty());
}

void Grouper::chooseResults(Group &group, bool fusesResults) const {
  SetVector<Value> atHand;
  DenseSet<Operation *> after;
  group.results.clear();
  group.isCramped = !fusesResults;
  group.finishesFirst =
      llvm::any_of(
          group.reductions,
          [&](ReductionOpInterface op) { return isFinishedFirst(op); }) &&
      llvm::none_of(group.reductions, [](ReductionOpInterface op) {
        return isSpread(op->getResult(0)) && !isa<UnroundedSumOp>(op);
      });
  for (ReductionOpInterface op : group.reductions)
    if (fusesResults && !(group.finishesFirst && op.getReduction().isBulky()))
      atHand.insert_range(op->getResults());
    else
      llvm::append_range(group.results, op->getResults());
  for (Operation &op : body.without_terminator()) {
    auto isAtHand = [&](Value value) { return atHand.contains(value); };
    auto isKnown = [&](Value value) {
      return isAtHand(value) || done.contains(needs.lookup(value));
    };
    if (llvm::any_of(op.getOperands(), isAtHand) &&
        (isElementwise(&op) ||
         (keepsAxes(&op) && !isa<ScanOp>(group.reductions[0]))) &&
        llvm::all_of(getTensorOperands(&op), isKnown)) {
      after.insert(&op);
      atHand.insert_range(op.getResults());
    }
  }
  auto readsElements = [&](Operation *user) {
    return !after.contains(user) && !isa<ShapedDimOpInterface>(user);
  };
  for (Value value : atHand)
    if (cuts.contains(value) || llvm::any_of(value.getUsers(), readsElements))
      group.results.push_back(value);
  group.after = Producers(group.results, [&](Value value) {
    return inMemory.contains(value) ||
           value.getDefiningOp<ReductionOpInterface>();
  });
}

/// The first task decides the shape and the axes.
Group Grouper::formGroup(ArrayRef<size_t> ready) {
  Group group;
  if (isGiven(tasks[ready[0]].reduction)) {
    group.given = tasks[ready[0]].reduction;
    done.set(ready[0]);
    group.before = Producers(getUsedTensors(group.given), [&](Value value) {
      return inMemory.contains(value);
    });
    inMemory.insert_range(group.given->getResults());
    return group;
  }
  Tasks taken;
  auto fitsDevice = [&](const Group &candidate) {
    return countBuffers(candidate) <= target.getMaxBuffers();
  };
  for (size_t number : ready) {
    const Task &task = tasks[number];
    if (!taken.empty() && !fits(group, task))
      continue;
    Group larger = group;
    if (task.reduction)
      larger.reductions.push_back(cast<ReductionOpInterface>(task.reduction));
    else
      larger.copies.push_back(task.copy);
    larger.before = Producers(larger.getRoots(), [&](Value value) {
      return inMemory.contains(value);
    });
    chooseResults(larger, fuses);
    if (!fitsDevice(larger))
      chooseResults(larger, /*fusesResults=*/false);
    if (!taken.empty() && !fitsDevice(larger))
      continue;
    group = std::move(larger);
    taken.set(number);
  }
  done |= taken;
  inMemory.insert_range(group.results);
  for (const Group::Copy &copy : group.copies)
    if (!copy.result)
      inMemory.insert(copy.value);
  return group;
}

std::vector<Group> Grouper::run() {
  cutLongExpressions();
  listTasks();
  std::vector<Group> groups;
  while (true) {
    SmallVector<size_t> ready;
    for (auto [number, task] : llvm::enumerate(tasks))
      if (!isPending(number))
        done.set(number);
      else if (done.contains(task.needs))
        ready.push_back(number);
    if (ready.empty())
      return groups;
    // What has the last group's shape comes next, as it may share its kernel.
    // Of either sort, reductions come first.
    auto getRank = [&](size_t number) {
      const Task &task = tasks[number];
      bool follows = !groups.empty() && !groups.back().reductions.empty() &&
                     fits(groups.back(), task);
      return std::tuple(!follows, !task.reduction, number);
    };
    llvm::sort(ready,
               [&](size_t a, size_t b) { return getRank(a) < getRank(b); });
    if (!tasks[ready[0]].reduction)
      llvm::erase_if(ready,
                     [&](size_t number) { return tasks[number].reduction; });
    groups.push_back(formGroup(ready));
  }
}

std::vector<Group> tile::formGroups(const FunctionPlan &plan, bool fuses) {
  return Grouper(plan, fuses).run();
}
