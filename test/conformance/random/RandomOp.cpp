//===- RandomOp.cpp - Single reductions that are made from seeds ----------===//

#include "random/RandomOp.h"

using namespace tile;
using namespace tile::conformance;

constexpr int64_t kMaxElements = 1 << 16;

Reduction conformance::drawOp(Dice &dice) {
  static const std::vector<Reduction> all = listReductions();
  Reduction op = all[dice.below(std::ssize(all))];
  // These have the most modes, and few of the types.
  if (dice.oneIn(4)) {
    op = {Kind::Sum, kFloatTypes[dice.below(4)]};
    op.exact = dice.oneIn(2);
  }
  if (dice.oneIn(4)) {
    op = {dice.among<Kind>(
              {Kind::Mean, Kind::Var, Kind::Std, Kind::Norm, Kind::LogSumExp}),
          kFloatTypes[dice.below(4)]};
    op.exact = op.kind != Kind::LogSumExp && dice.oneIn(8);
    op.skipNan = dice.oneIn(3);
    op.correction =
        (op.kind == Kind::Var || op.kind == Kind::Std) && dice.oneIn(2);
  }
  if (isFloat(op.type) && !op.isArg() && !op.isStatistic())
    op.flushToZero = dice.oneIn(4);
  if (isFloat(op.type) && (op.kind == Kind::Sum || op.kind == Kind::Prod))
    op.rounding = dice.among<Rounding>(
        {Rounding::ToNearestEven, Rounding::ToNearestEven, Rounding::TowardZero,
         Rounding::Downward, Rounding::Upward});
  op.keepdims = dice.oneIn(3);
  op.isDynamic = dice.oneIn(3);
  return op;
}

/// Each magnitude is as likely as another. Half the extents are at or beside a
/// power of two, where schedules change.
static Shape drawShape(Dice &dice, bool mayBeEmpty) {
  Shape shape;
  int64_t room = kMaxElements;
  for (int64_t rank = dice.among({1, 2, 2, 2, 3, 3, 4, dice.below(9)});
       rank > 0; --rank) {
    int64_t power = int64_t{1} << dice.below(llvm::Log2_64(room) + 1);
    int64_t extent =
        power + (dice.oneIn(2) ? dice.below(3) - 1 : dice.below(power));
    extent = std::clamp<int64_t>(extent, 1, room);
    room /= extent;
    auto place = shape.begin() + dice.below(std::ssize(shape) + 1);
    shape.insert(place, mayBeEmpty && dice.oneIn(100) ? 0 : extent);
  }
  return shape;
}

static std::optional<Shape> drawAxes(Dice &dice, int64_t rank, bool isArg) {
  if (rank == 0 || dice.oneIn(8))
    return std::nullopt;
  Shape axes;
  int64_t certain = dice.below(rank);
  for (int64_t axis = 0; axis < rank; ++axis)
    if (axis == certain || (!isArg && dice.oneIn(4)))
      axes.push_back(dice.oneIn(4) ? axis - rank : axis);
  return axes;
}

static View drawView(Dice &dice, int64_t rank) {
  if (!dice.oneIn(3))
    return {};
  View view = {.offset = dice.among({0, 0, 1, 3, 16}),
               .step = dice.among({1, 1, 1, 2}),
               .padding = dice.among({0, 0, 1, 8}),
               .transposed = dice.oneIn(4)};
  if (rank > 0 && dice.oneIn(5))
    view.reversed = dice.below(rank);
  return view;
}

static Fill drawFill(Dice &dice, const Reduction &op, const Shape &shape) {
  if (op.isStatistic() && !op.exact)
    return [reals = randomReals(1, 9), holes = dice.among({2, 7, 1 << 20})](
               ElementType type, int64_t index) {
      return index % holes == 1 ? Number(kNaN).encode(type)
                                : reals(type, index);
    };
  bool rounds = isFloat(op.type) && !op.exact &&
                (op.kind == Kind::Sum || op.kind == Kind::Prod);
  if (!rounds && dice.oneIn(3))
    return randomBits(dice.getBits());
  Pattern pattern = dice.oneIn(4) ? getSpecialPattern()
                                  : getTellingPattern(op.kind, op.isUnsigned);
  return op.spread(shape, pattern, dice.below(kSpecialLines));
}

Case conformance::drawCase(Dice &dice, const Reduction &op,
                           const std::string &group, const Shape &shape) {
  bool mayStrain = op.exact || (op.isStatistic() && op.kind != Kind::LogSumExp);
  if (!mayStrain || !dice.oneIn(2))
    return op.on(group, shape, drawFill(dice, op, shape));
  Case test = op.straining(group, shape, dice.below(100));
  // A long line has each value many times, so its roundings don't cancel.
  if (test.tolerance && getBitWidth(op.getResultType()) >= 32)
    test.tolerance->relative *= 4;
  return test;
}

Case conformance::makeRandomOp(uint64_t seed) {
  Dice dice(seed);
  Reduction op = drawOp(dice);
  Shape shape = drawShape(dice, /*mayBeEmpty=*/!op.isArg());
  op.axes = drawAxes(dice, std::ssize(shape), op.isArg());
  op.isMasked = dice.oneIn(6);
  // A workgroup for each of more outputs takes a simulator many seconds.
  if (dice.oneIn(2) && countElements(op.getResultShape(shape)) <= 300)
    op.schedule = kForcedSchedules[dice.below(4)];
  Case test = drawCase(dice, op, concat("ops/", seed), shape);
  test.inputs[0].view = drawView(dice, std::ssize(shape));
  test.inputs.back().view = drawView(dice, std::ssize(shape));
  test.resultView = drawView(dice, std::ssize(op.getResultShape(shape)));
  test.probesLoopLimit = op.schedule != Schedule::Auto;
  test.maySpill = true;
  return test;
}

/// Lengths of one magnitude, or of any. Half the time some rows are in none.
static Grouping drawGrouping(Dice &dice, int64_t rows) {
  int64_t skipped = dice.oneIn(2) ? dice.below(rows / 8 + 1) : 0;
  int64_t scale = dice.below(15);
  bool varies = dice.oneIn(2);
  std::vector<int64_t> lengths;
  for (int64_t left = rows - 2 * skipped; left > 0 || dice.oneIn(2);
       left -= lengths.back())
    lengths.push_back(std::min(
        left, dice.below(2 << (varies ? dice.below(scale + 1) : scale))));
  return makeOffsets("drawn", lengths, skipped);
}

Case conformance::makeRandomWalk(uint64_t seed) {
  Dice dice(~seed);
  Reduction op = drawOp(dice);
  op.keepdims = false;
  if (dice.oneIn(6))
    op = {.kind = Kind::Custom,
          .type = ElementType::I32,
          .isDynamic = op.isDynamic};
  Shape shape = drawShape(dice, /*mayBeEmpty=*/true);
  if (shape.empty())
    shape = {1};
  if (dice.oneIn(3) && countElements(shape) <= 1 << 13)
    op.schedule = kForcedSchedules[dice.below(4)];
  std::string group = concat("walks/", seed);
  Case test;
  if (op.scans() && dice.oneIn(2)) {
    int64_t axis = dice.below(std::ssize(shape));
    bool isExclusive = dice.oneIn(2);
    op = op.scanning(axis, isExclusive, dice.oneIn(2));
    test = dice.oneIn(2) || op.kind == Kind::Custom
               ? op.on(group, shape)
               : drawCase(dice, op, group, shape);
  } else {
    op = op.grouped(dice.among<Form>({Form::Offsets, Form::Ids}));
    op.indexType =
        dice.among<ElementType>({ElementType::I32, ElementType::I64});
    op.isMasked = dice.oneIn(5);
    Grouping grouping = drawGrouping(dice, shape[0]);
    if (op.form == Form::Ids)
      grouping = toIds(grouping, !dice.oneIn(4));
    test = op.by(group, grouping, Shape(shape.begin() + 1, shape.end()),
                 dice.oneIn(2) ? Fill() : drawFill(dice, op, shape));
  }
  test.inputs[0].view = drawView(dice, std::ssize(shape));
  test.resultView = drawView(dice, std::ssize(shape));
  // Vulkan's validation takes minutes over thousands of dispatches.
  if (op.form == Form::Scan && dice.oneIn(5))
    test.tuning = concat("piece_bytes = ", test.inputs[0].view.transposed ||
                                                   test.resultView.transposed
                                               ? 1 << 17
                                               : 1 << 14);
  test.probesLoopLimit = op.schedule != Schedule::Auto;
  test.maySpill = true;
  return test;
}
