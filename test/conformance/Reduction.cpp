//===- Reduction.cpp - Cases that are one reducing op ---------------------===//

#include "Reduction.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;
using runtime::join;
using runtime::kDynamic;
using enum runtime::ElementType;

std::string conformance::formatShape(const Shape &shape) {
  return shape.empty() ? "scalar" : join(shape, "x");
}

Reduction Reduction::along(std::optional<Shape> newAxes) const {
  Reduction copy = *this;
  copy.axes = std::move(newAxes);
  return copy;
}

Reduction Reduction::dynamic() const {
  Reduction copy = *this;
  copy.isDynamic = true;
  return copy;
}

Reduction Reduction::under(Schedule newSchedule) const {
  Reduction copy = *this;
  copy.schedule = newSchedule;
  return copy;
}

Reduction Reduction::masked() const {
  Reduction copy = *this;
  copy.isMasked = true;
  return copy;
}

Reduction Reduction::scanning(int64_t axis, bool isExclusive,
                              bool isReversed) const {
  Reduction copy = along(Shape{axis});
  copy.form = Form::Scan;
  copy.exclusive = isExclusive;
  copy.reverse = isReversed;
  return copy;
}

Reduction Reduction::grouped(Form by) const {
  Reduction copy = along(Shape{0});
  copy.form = by;
  return copy;
}

Grouping conformance::makeOffsets(std::string name,
                                  const std::vector<int64_t> &lengths,
                                  int64_t skipped) {
  std::vector<int64_t> offsets = {skipped};
  for (int64_t length : lengths)
    offsets.push_back(offsets.back() + length);
  return {std::move(name), offsets, offsets.back() + skipped,
          std::ssize(lengths)};
}

Grouping conformance::toIds(const Grouping &offsets, bool shuffles) {
  Grouping made = offsets;
  made.name += shuffles ? "-shuffled" : "-sorted";
  std::vector<int64_t> &ids = made.indices;
  ids.assign(offsets.indices[0], -1);
  for (int64_t segment = 0; segment < made.segments; ++segment)
    ids.resize(offsets.indices[segment + 1], segment);
  ids.resize(made.rows, made.segments);
  for (int64_t i = 1; shuffles && i < made.rows; ++i)
    std::swap(ids[i], ids[getRandom(5, i) % (i + 1)]);
  return made;
}

Pattern conformance::getMaskPattern() {
  return [](ElementType, Place at) -> uint64_t {
    if (at.line % 8 == 1 || at.line % 8 == 2)
      return at.line % 8 == 2 && at.position == at.length - 1;
    return getRandom(at.line + 77, at.position) % 2;
  };
}

double conformance::getCloseness(ElementType type) {
  int precision =
      static_cast<int>(llvm::APFloat::semanticsPrecision(getSemantics(type)));
  return std::ldexp(getBitWidth(type) < 32 ? 2 : 64, -precision);
}

static bool isReduced(const Reduction &op, int64_t axis, int64_t rank) {
  return !op.axes || llvm::is_contained(*op.axes, axis) ||
         llvm::is_contained(*op.axes, axis - rank);
}

ElementType Reduction::getResultType() const {
  return result.value_or(isArg() ? ElementType::I32 : type);
}

Shape Reduction::getResultShape(const Shape &shape) const {
  if (form == Form::Scan)
    return shape;
  Shape kept;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (!isReduced(*this, axis, shape.size()))
      kept.push_back(extent);
    else if (keepdims)
      kept.push_back(1);
  }
  return kept;
}

int64_t Reduction::getLength(const Shape &shape) const {
  int64_t length = 1;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (isReduced(*this, axis, shape.size()))
      length *= extent;
  return length;
}

Fill Reduction::spread(const Shape &shape, Pattern pattern,
                       int64_t firstLine) const {
  std::vector<bool> reduced(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    reduced[axis] = isReduced(*this, axis, shape.size());
  return [=, pattern = std::move(pattern)](ElementType element, int64_t index) {
    Place place = {firstLine, 0, 1};
    int64_t lines = 1;
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      int64_t &scale = reduced[axis] ? place.length : lines;
      (reduced[axis] ? place.position : place.line) +=
          index % shape[axis] * scale;
      scale *= shape[axis];
    }
    return pattern(element, place);
  };
}

static std::string getTensorType(const Shape &shape, ElementType type) {
  std::string text = "tensor<";
  for (int64_t extent : shape)
    text += extent == kDynamic ? "?x" : concat(extent, 'x');
  return concat(text, toString(type), '>');
}

static std::string getAxisClause(const Reduction &op) {
  return concat(op.axes ? concat(" axis [", join(*op.axes, ", "), ']') : "",
                op.keepdims ? " keepdims" : "");
}

static std::vector<std::string> getModifiers(const Reduction &op) {
  std::vector<std::string> words;
  if (op.rounding != Rounding::ToNearestEven)
    words.push_back("rounding " + stringifyRounding(op.rounding).str());
  for (auto [isSet, word] : {std::pair(op.exclusive, "exclusive"),
                             {op.reverse, "reverse"},
                             {op.flushToZero, "flush_to_zero"},
                             {op.exact, "exact"},
                             {op.skipNan, "skip_nan"},
                             {op.isUnsigned, "unsigned"}})
    if (isSet)
      words.emplace_back(word);
  if (op.correction != 0)
    words.push_back(concat("correction ", op.correction));
  return words;
}

/// It is (1 + a)(1 + b) - 1.
static const char *const kCommuting = R"( {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    %product = arith.muli %a, %b : i32
    %both = arith.addi %sum, %product : i32
    tile.yield %both : i32
  })";

/// A word's halves are the factor and the term of an affine map, and this
/// composes two.
static const char *const kOrderedRegion = R"( {
  ^bb0(%a: i32, %b: i32):
    %bits = arith.constant 16 : i32
    %low = arith.constant 65535 : i32
    %first = arith.shrui %a, %bits : i32
    %second = arith.shrui %b, %bits : i32
    %factor = arith.muli %first, %second : i32
    %scaled = arith.muli %a, %second : i32
    %term = arith.addi %scaled, %b : i32
    %upper = arith.shli %factor, %bits : i32
    %lower = arith.andi %term, %low : i32
    %both = arith.ori %upper, %lower : i32
    tile.yield %both : i32
  })";
constexpr int64_t kUnitFactor = 1 << 16;

static std::string getProgram(const Reduction &op, Shape shape,
                              const Grouping *grouping = nullptr) {
  auto hide = [&](int64_t extent) { return op.isDynamic ? kDynamic : extent; };
  llvm::transform(shape, shape.begin(), hide);
  Shape result = op.getResultShape(shape);
  std::string clauses = op.isMasked ? " where %m" : "", types, count;
  std::string more = op.isMasked ? ", %m: " + getTensorType(shape, I1) : "";
  if (grouping) {
    result.insert(result.begin(), hide(grouping->segments));
    types = getTensorType({hide(std::ssize(grouping->indices))}, op.indexType);
    more += ", %i: " + types;
    types = ", " + types;
    clauses += op.form == Form::Ids ? " ids %i segments %n" : " offsets %i";
    if (op.form == Form::Ids && op.isDynamic)
      more += ", %n: index";
    else if (op.form == Form::Ids)
      count = concat("%n = arith.constant ", grouping->segments, " : index");
  } else {
    clauses += op.form == Form::Scan ? concat(" axis ", op.axes->front())
                                     : getAxisClause(op);
  }
  for (const std::string &word : getModifiers(op))
    clauses += " " + word;
  bool isCustom = op.kind == Kind::Custom, isScan = op.form == Form::Scan;
  if (isCustom)
    clauses += concat(" identity [", isScan ? kUnitFactor : 0, " : i32]");
  return substitute(
      R"(
func.func @main(%x: $in$more) -> $out {
  $count
  %r = tile.$op $kind %x$clauses : $in$types -> $out$region
  return %r : $out
})",
      {{"op", grouping ? "segment_reduce"
              : isScan ? "scan"
                       : "reduce"},
       {"kind", stringifyKind(op.kind).str()},
       {"clauses", clauses},
       {"count", count},
       {"more", more},
       {"types", types},
       {"region", !isCustom ? ""
                  : isScan  ? kOrderedRegion
                            : kCommuting},
       {"in", getTensorType(shape, op.type)},
       {"out", getTensorType(result, op.getResultType())}});
}

/// Such as "sum-i8-i32-unsigned-axis1-dynamic".
static std::string getName(const Reduction &op) {
  std::string name = concat(stringifyKind(op.kind), '-', toString(op.type));
  if (op.getResultType() != op.type)
    name += concat('-', toString(op.getResultType()));
  for (const std::string &word : getModifiers(op))
    name += "-" + word.substr(word.find(' ') + 1);
  if (op.isMasked)
    name += "-where";
  if (op.form == Form::Offsets || op.form == Form::Ids)
    name += concat(op.form == Form::Ids ? "-ids-" : "-offsets-",
                   toString(op.indexType));
  else if (op.axes)
    name += "-axis" + join(*op.axes, ",");
  if (op.keepdims)
    name += "-keepdims";
  if (op.isDynamic)
    name += "-dynamic";
  if (op.schedule != Schedule::Auto)
    name += concat('-', stringifySchedule(op.schedule));
  return name;
}

Case Reduction::on(const std::string &group, const Shape &shape,
                   Fill fill) const {
  Case made = {.name =
                   concat(group, '/', getName(*this), '/', formatShape(shape)),
               .program = getProgram(*this, shape),
               .inputs = {{type, shape, std::move(fill)}},
               .schedule = schedule};
  made.fixesNaNs = exact;
  made.maySpill = exact && isStatistic();
  if (isMasked)
    made.inputs.push_back({I1, shape, spread(shape, getMaskPattern())});
  if (isStatistic() && !exact)
    made.tolerance = {getCloseness(getResultType())};
  return made;
}

/// A prefix or a segment is only part of a line, so its winner must change
/// often.
static Fill getTellingFill(const Reduction &op, const Shape &shape) {
  // Far from zero, so that no result cancels.
  if (op.isStatistic())
    return randomReals(1, 9);
  if (op.kind == Kind::Custom)
    return [form = op.form](ElementType, int64_t index) {
      auto noise = static_cast<uint32_t>(getRandom(3, index));
      return form == Form::Scan ? noise | kUnitFactor : noise & ~1U;
    };
  bool isLeast = op.kind == Kind::Min || op.kind == Kind::ArgMin;
  if (op.form == Form::Reduce || op.type == I1 ||
      !(isLeast || op.isArg() || op.kind == Kind::Max))
    return op.spread(shape, getTellingPattern(op.kind, op.isUnsigned));
  int64_t slope = isLeast == op.reverse ? 1 : -1;
  return op.spread(shape, [=](ElementType type, Place at) {
    auto noise = static_cast<int64_t>(getRandom(at.line, at.position) % 16);
    return Number(slope * (at.position * 200 / at.length - 100) + noise)
        .encode(type);
  });
}

Case Reduction::on(const std::string &group, const Shape &shape) const {
  return on(group, shape, getTellingFill(*this, shape));
}

Case Reduction::straining(const std::string &group, const Shape &shape,
                          int64_t firstLine) const {
  Case made = on(
      group, shape,
      spread(shape, isStatistic() ? drawAnySize : drawCancelling, firstLine));
  // Twice the least subnormal.
  if (made.tolerance)
    made.tolerance->absolute = decodeFloat(getResultType(), 2);
  return made;
}

Case Reduction::by(const std::string &group, const Grouping &grouping,
                   Shape row, Fill fill) const {
  row.insert(row.begin(), grouping.rows);
  Case made =
      on(group, row, fill ? std::move(fill) : getTellingFill(*this, row));
  made.name += "/" + grouping.name;
  made.program = getProgram(*this, row, &grouping);
  made.inputs.push_back(
      {indexType,
       {std::ssize(grouping.indices)},
       repeat({grouping.indices.begin(), grouping.indices.end()})});
  if (form == Form::Ids && isDynamic)
    made.inputs.push_back({I64, {}, repeat({grouping.segments})});
  // The few rows of a segment may be close to each other.
  if (made.tolerance)
    made.tolerance->absolute = made.tolerance->relative;
  return made;
}

Case Reduction::stating(const std::string &group, const Shape &shape, Fill fill,
                        std::vector<Number> expected) const {
  Case made = on(group, shape, std::move(fill));
  made.stated = {
      {getResultType(), getResultShape(shape), repeat(std::move(expected))}};
  return made;
}

std::string Reduction::getLimits(const Shape &shape, double tolerance) const {
  // Products are only tested on positive factors, whose bounds multiply.
  return substitute(
      R"(
func.func @main(%x: $in) -> ($out, $out) {
  %abs = math.absf %x : $in
  %scale = tile.reduce $kind %abs$axes : $in -> $out
  %floor = tile.reduce $kind %x$axes rounding downward$exact : $in -> $out
  %ceiling = tile.reduce $kind %x$axes rounding upward$exact : $in -> $out
  %below = arith.constant dense<$below> : $out
  %above = arith.constant dense<$above> : $out
  %low = math.fma %scale, %below, %floor : $out
  %high = math.fma %scale, %above, %ceiling : $out
  return %low, %high : $out, $out
})",
      {
          {"kind", stringifyKind(kind).str()},
          {"axes", getAxisClause(*this)},
          {"exact", kind == Kind::Sum ? " exact" : ""},
          {"in", getTensorType(shape, type)},
          {"out", getTensorType(getResultShape(shape), ElementType::F64)},
          {"below",
           "0x" + llvm::utohexstr(
                      Number(rounding == Rounding::Upward ? 0 : -tolerance)
                          .encode(ElementType::F64))},
          {"above",
           "0x" + llvm::utohexstr(
                      Number(rounding == Rounding::Downward ? 0 : tolerance)
                          .encode(ElementType::F64))},
      });
}

double Reduction::getTolerance(const Shape &shape) const {
  auto getRoundoff = [&](ElementType of) {
    int precision = llvm::APFloat::semanticsPrecision(getSemantics(of));
    return std::ldexp(rounding == Rounding::ToNearestEven ? 1 : 2, -precision);
  };
  // Every multiplication counts, but only the longest path of additions: a
  // chain of up to 1,024 at each level.
  int64_t steps = getLength(shape);
  if (kind == Kind::Sum)
    steps = std::min<int64_t>(
        steps, 1024 * llvm::divideCeil(llvm::Log2_64_Ceil(steps), 10));
  bool narrows = getBitWidth(getResultType()) < 32;
  return steps * getRoundoff(narrows ? ElementType::F32 : getResultType()) +
         (narrows ? getRoundoff(getResultType()) : 0);
}

static std::vector<ElementType> getResultTypes(Kind kind, ElementType type) {
  if (kind == Kind::ArgMin || kind == Kind::ArgMax)
    return {I32, I64};
  std::vector<ElementType> results;
  if (kind != Kind::Sum || type != I1)
    results.push_back(type);
  if (kind == Kind::Sum || kind == Kind::Prod)
    for (ElementType wider : {I8, I16, I32, I64, F32, F64})
      if (isFloat(wider) == isFloat(type) &&
          getBitWidth(wider) > getBitWidth(type))
        results.push_back(wider);
  return results;
}

static std::vector<Reduction> getReductions(Kind kind, ElementType type) {
  bool isBitwise = kind == Kind::And || kind == Kind::Or || kind == Kind::Xor;
  bool compares = !isBitwise && kind != Kind::Sum && kind != Kind::Prod;
  std::vector<Reduction> all;
  if (isBitwise && isFloat(type))
    return all;
  for (ElementType result : getResultTypes(kind, type)) {
    Reduction op = {kind, type, result};
    all.push_back(op);
    // A modifier only where it changes the result, and for one index type.
    if (op.isArg() && result == I64)
      continue;
    op.skipNan = compares && isFloat(type);
    op.isUnsigned =
        !isFloat(type) && type != I1 && (compares || result != type);
    if (op.skipNan || op.isUnsigned)
      all.push_back(op);
  }
  return all;
}

std::vector<Reduction> conformance::listReductions() {
  std::vector<Reduction> all;
  for (Kind kind : {Kind::Sum, Kind::Prod, Kind::Min, Kind::Max, Kind::ArgMin,
                    Kind::ArgMax, Kind::And, Kind::Or, Kind::Xor})
    for (ElementType type : {I1, I8, I16, I32, I64, F16, BF16, F32, F64})
      llvm::append_range(all, getReductions(kind, type));
  return all;
}
