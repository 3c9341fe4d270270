//===- Pieces.cpp - A problem whose tensors no binding holds --------------===//

#include "Plan/Pieces.h"

#include "tile/Runtime/Program.h"

using namespace mlir;
using namespace tile;

/// Keeps a window's indices within 32 bits.
constexpr int64_t kMaxPieceBytes = 1 << 30;
/// For a window's alignment and its last element, or the last line's states.
constexpr int64_t kSpareBytes = 1 << 16;
/// A line has two states between pieces, and a forced split adds two.
constexpr int64_t kStatesPerOutput = 4;

/// A sort of ids has two copies of a key and of a row's number.
constexpr int64_t kSortedBytes = 16;

/// Only the rows of segments are cut, so their results stay whole.
static void forEachCut(auto &problem, const auto &visit) {
  forEachTensor(problem, [&](auto &tensor, bool hasAllAxes) {
    if (hasAllAxes || !problem.segments)
      visit(tensor, hasAllAxes);
  });
}

static bool isSorted(const Problem &problem) {
  return problem.segments && !problem.segments->offsets;
}

/// The elements of the argument or temporary, if it is static.
static std::optional<int64_t> countElements(const Tensor &tensor) {
  auto bind = tensor.buffer.getDefiningOp<BindOp>();
  if (!bind)
    return tensor.span.getConstant();
  MemRefType type = bind.getMemref().getType();
  return type.hasStaticShape() ? std::optional(type.getNumElements())
                               : std::nullopt;
}

bool Pieces::mayBeNeeded(const Problem &whole, int64_t askedBytes) {
  TargetAttr target = whole.getTarget();
  bool mayNeedCuts =
      isSorted(whole) && target.getBindingBytes() != 0 &&
      !(whole.length <= target.getBindingBytes() / 2 / kSortedBytes).is(1);
  forEachCut(whole, [&](const Tensor &tensor, bool) {
    if (!tensor.buffer)
      return;
    std::optional<int64_t> count = countElements(tensor);
    int64_t width = getStorageBytes(tensor.getElementType());
    for (int64_t limit : {target.getBindingBytes(), askedBytes})
      mayNeedCuts |=
          limit != 0 &&
          (!count || *count > (limit - runtime::kBindingAlignment) / width);
    // A binding of 4 GiB holds more bytes than an index counts.
    mayNeedCuts |= target.getIndexBits() == 32 &&
                   count.value_or(0) > kMaxCount32 - runtime::kBindingAlignment;
  });
  return mayNeedCuts;
}

void Pieces::shorten(ArrayRef<Val> strides, int64_t elementBytes, Val unless) {
  for (auto [length, size, stride] :
       llvm::zip_equal(lengths, whole.sizes, strides)) {
    if (size.is(1) || stride.is(0))
      continue;
    // The stride of an axis with one element may be anything.
    Val step = select(size > 1, stride, 1);
    Val most = room / elementBytes / max(max(step, 0 - step), 1) + 1;
    length = select(unless, length, min(length, most));
  }
}

Pieces::Pieces(const Problem &whole, int64_t askedBytes)
    : whole(whole), fits(whole.plan->getEmitter().boolean(true)),
      plan(*whole.plan), lengths(whole.sizes) {
  TargetAttr target = plan.getTarget();
  Val limit = plan.query(Query::MaxBindingBytes) / 4 * 4;
  room = min(max(limit - kSpareBytes, 0), kMaxPieceBytes);
  if (askedBytes != 0) {
    limit = min(limit, askedBytes);
    room = min(room, askedBytes);
  }
  room = room /
         std::max<int64_t>(
             llvm::count_if(whole.sizes, [](Val n) { return !n.is(1); }), 1);

  forEachCut(whole, [&](const Tensor &tensor, bool hasAllAxes) {
    if (!tensor.buffer)
      return;
    int64_t width = getStorageBytes(tensor.getElementType());
    Val &isSmall = isBindable[tensor.buffer];
    if (!isSmall) {
      Val most = limit / width;
      isSmall = tensor.span <=
                (target.getIndexBits() == 32 ? min(most, kMaxCount32) : most);
      fits = fits & isSmall;
    }
    shorten(hasAllAxes ? tensor.strides : whole.toAllAxes(tensor.strides),
            width, isSmall);
  });
  if (whole.segments) {
    std::copy(whole.sizes.begin() + 1, whole.sizes.end(), lengths.begin() + 1);
    // The other half of the binding is for the offsets and partial results.
    Val most = max(plan.query(Query::MaxBindingBytes) / 2 / kSortedBytes, 1);
    if (isSorted(whole)) {
      fits = fits & (whole.length <= most);
      lengths[0] = min(lengths[0], most);
    }
  } else {
    Problem online = whole;
    online.goOnline();
    int64_t stateBytes =
        std::max<int64_t>(online.getMost(target.getIndexBits(),
                                         std::mem_fn(&Combiner::getStateBytes)),
                          1);
    Vals keptSizes = whole.getKept(whole.sizes);
    shorten(whole.toAllAxes(plan.getDenseStrides(keptSizes)),
            kStatesPerOutput * stateBytes, fits);
  }

  for (auto [size, length] : llvm::zip_equal(whole.sizes, lengths))
    counts.push_back(isSame(size, length)
                         ? size.like(1)
                         : max(ceilDiv(size, max(length, 1)), 1));
  count = plan.product(counts);
  countPerLine = plan.product(whole.getReduced(counts));
}

/// The addresses from the first up to the second.
using Window = std::pair<Val, Val>;

/// What the tensor covers of its buffer. A reshape of strided data may reach
/// anywhere.
static Window getWindow(const Tensor &tensor) {
  auto [lowest, highest] = tensor.getBounds(tensor.getDenseOffset());
  Val isKnown =
      Tensor{.offset = tensor.offset, .bases = tensor.bases}.isDense();
  return {select(isKnown, lowest, 0),
          select(isKnown, highest + 1, tensor.span)};
}

Val Piece::locate(Val position, Type type) const {
  Emitter &e = position.getEmitter();
  // The steps may be beyond the target's indices, so they multiply in `type`.
  Axes coordinates{extents, {}};
  for (size_t axis : llvm::seq(extents.size()))
    coordinates.strides.emplace_back(extents.size(), e.index(0))[axis] =
        e.index(1);
  Val whole = e.splat(firstPosition.zext(type), position.withElements(type));
  for (auto [coordinate, step] : llvm::zip_equal(
           coordinates.locate(position.zext(e.getIndexType())), steps))
    whole = whole + coordinate.zext(type) * step.zext(type);
  return whole;
}

Piece Pieces::cut(Val index) const {
  Emitter &e = plan.getEmitter();
  Piece piece = {*this, whole, index % countPerLine};
  Problem &problem = piece.problem;
  Vals origin(lengths.size());
  for (bool reduced : {true, false})
    for (size_t axis : llvm::reverse(llvm::seq(lengths.size()))) {
      if (whole.isReduced[axis] != reduced)
        continue;
      origin[axis] = index % counts[axis] * lengths[axis];
      index = index / counts[axis];
      problem.sizes[axis] =
          counts[axis].is(1)
              ? lengths[axis]
              : min(lengths[axis], whole.sizes[axis] - origin[axis]);
      if (reduced && whole.scan && whole.scan->isReversed)
        origin[axis] = whole.sizes[axis] - origin[axis] - problem.sizes[axis];
    }
  problem.setReducedAxes(whole.isReduced);

  auto measure = [&](ArrayRef<Val> steps, ArrayRef<Val> strides) {
    Val distance = e.index(0);
    for (auto [step, stride] : llvm::zip_equal(steps, strides))
      distance = distance + step * stride;
    return distance;
  };
  piece.extents = whole.getReduced(problem.sizes);
  piece.steps = plan.getDenseStrides(whole.getReduced(whole.sizes));
  piece.firstPosition = measure(whole.getReduced(origin), piece.steps);

  // Tensors that share a buffer share a window, as a kernel binds only a few.
  DenseMap<Value, Window> windows;
  forEachCut(problem, [&](Tensor &tensor, bool hasAllAxes) {
    tensor.sizes = hasAllAxes ? problem.sizes : whole.getKept(problem.sizes);
    tensor.offset =
        tensor.offset +
        measure(hasAllAxes ? origin : whole.getKept(origin), tensor.strides);
    if (!tensor.buffer)
      return;
    auto [begin, end] = getWindow(tensor);
    Window &all = windows[tensor.buffer];
    all = all.first ? Window(min(all.first, begin), max(all.second, end))
                    : Window(begin, end);
  });
  DenseMap<Value, Tensor> bound;
  forEachCut(problem, [&](Tensor &tensor, bool) {
    if (!tensor.buffer)
      return;
    Tensor &window = bound[tensor.buffer];
    if (!window.buffer) {
      auto [begin, end] = windows.at(tensor.buffer);
      Val isSmall = isBindable.at(tensor.buffer);
      // An empty tensor may lie outside its buffer.
      begin = select(isSmall, 0, min(max(begin, 0), tensor.span));
      end = select(isSmall, tensor.span, min(max(end, begin), tensor.span));
      window = plan.narrow(tensor.buffer, begin, end);
    }
    Val &offset = tensor.bases.empty() ? tensor.offset : tensor.bases[0].offset;
    offset = offset + window.offset;
    tensor.buffer = window.buffer;
    tensor.span = window.span;
  });
  return piece;
}
