//===- Reduction.h - Cases that are one reducing op -------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_REDUCTION_H
#define TILE_TEST_CONFORMANCE_REDUCTION_H

#include "Case.h"
#include "Patterns.h"

namespace tile::conformance {

/// Such as "2x3", or "scalar".
std::string formatShape(const Shape &shape);

/// Of the lines, a first has no element, a second only its last, and the others
/// about half.
Pattern getMaskPattern();
/// What a statistic of a result of this type may be off by, on ordinary data.
double getCloseness(ElementType type);

enum class Form { Reduce, Scan, Offsets, Ids };

/// The rows of a tensor, by segment.
struct Grouping {
  std::string name;
  /// The offsets or the ids.
  std::vector<int64_t> indices;
  int64_t rows, segments;
};

/// Segments of these lengths, after `skipped` rows and before as many.
Grouping makeOffsets(std::string name, const std::vector<int64_t> &lengths,
                     int64_t skipped = 0);
/// The same segments. The other rows have ids that name none.
Grouping toIds(const Grouping &offsets, bool shuffles);

/// Cases with equal programs share one compilation, so a dynamic reduction
/// costs little for each further shape.
struct Reduction {
  Kind kind;
  ElementType type;
  /// By default `type`, or `i32` for indices.
  std::optional<ElementType> result = {};
  /// By default all of them.
  std::optional<Shape> axes = {};
  bool keepdims = false;
  Rounding rounding = Rounding::ToNearestEven;
  bool flushToZero = false;
  bool exact = false;
  bool skipNan = false;
  bool isUnsigned = false;
  /// Whether the program leaves every extent open.
  bool isDynamic = false;
  Schedule schedule = Schedule::Auto;
  /// Whether a second input is its `where`.
  bool isMasked = false;
  int64_t correction = 0;
  Form form = Form::Reduce;
  bool exclusive = false, reverse = false;
  /// Of the offsets or the ids.
  ElementType indexType = ElementType::I32;

  Reduction along(std::optional<Shape> newAxes) const;
  Reduction dynamic() const;
  Reduction under(Schedule newSchedule) const;
  Reduction masked() const;
  Reduction scanning(int64_t axis, bool isExclusive = false,
                     bool isReversed = false) const;
  Reduction grouped(Form by) const;

  bool isStatistic() const { return kind >= Kind::Mean; }
  bool isArg() const { return kind == Kind::ArgMin || kind == Kind::ArgMax; }
  /// Whether `tile.scan` has the kind.
  bool scans() const {
    return kind == Kind::LogSumExp || !(isArg() || isStatistic());
  }
  ElementType getResultType() const;
  Shape getResultShape(const Shape &shape) const;
  /// The elements that reduce to each output.
  int64_t getLength(const Shape &shape) const;

  /// Lays a pattern along the reduced axes, from its line `firstLine` on.
  Fill spread(const Shape &shape, Pattern pattern, int64_t firstLine = 0) const;

  /// The case's name is `group`, then the op, then the shape.
  Case on(const std::string &group, const Shape &shape, Fill fill) const;
  /// With the telling pattern.
  Case on(const std::string &group, const Shape &shape) const;
  /// For a statistic or an exact sum: with data that a kernel must read again,
  /// as its first, quick way isn't good enough.
  Case straining(const std::string &group, const Shape &shape,
                 int64_t firstLine = 0) const;
  /// For segments, of rows with that shape.
  Case by(const std::string &group, const Grouping &grouping, Shape row = {},
          Fill fill = {}) const;
  /// With a result that is stated by hand, and repeated as often as it takes.
  Case stating(const std::string &group, const Shape &shape, Fill fill,
               std::vector<Number> expected) const;

  /// A `Case::limits` for a sum or product: the true value, give or take
  /// `tolerance` times that of the magnitudes, but never on the wrong side for
  /// the rounding mode.
  std::string getLimits(const Shape &shape, double tolerance) const;
  /// The tolerance that docs/semantics.md promises.
  double getTolerance(const Shape &shape) const;
};

/// Every kind, element type and result type, with and without the modifiers
/// that aren't about rounding.
std::vector<Reduction> listReductions();

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_REDUCTION_H
