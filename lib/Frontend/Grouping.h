//===- Grouping.h - Which elements are reduced together ---------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_GROUPING_H
#define TILE_LIB_FRONTEND_GROUPING_H

#include "Frontend/Reals.h"

namespace tile::reals {

/// The lines, the prefixes or the segments of a reduction. A formula that is
/// written with it serves them all.
class Grouping {
public:
  /// Lines along `axes`, whose results keep those.
  Grouping(Emitter &e, llvm::ArrayRef<int64_t> axes);
  /// Those of `op`, with results of its shape.
  explicit Grouping(ReductionOpInterface op);
  /// The same, but the results of lines keep their axes.
  static Grouping keepingAxes(Emitter &e, ReductionOpInterface op);

  /// An op with no modifiers. By default its results have the inputs' elements.
  mlir::Operation *create(Kind kind, llvm::ArrayRef<Val> inputs, Val mask = {},
                          mlir::Type element = {}) const;
  Real reduce(Kind kind, Real x, Val mask = {}) const;
  /// How many elements of `x` each has, where `mask` holds.
  Real count(Real x, Val mask = {}) const;
  /// Gives each element of `like` the result of its line or segment, or else 0.
  Real spread(Real results, mlir::Value like) const;

  /// Null unless they are lines.
  const llvm::SmallVector<int64_t> *getAxes() const {
    return model ? nullptr : &axes;
  }

private:
  /// A scan, or a reduction by segments.
  mlir::Operation *model = nullptr;
  llvm::SmallVector<int64_t> axes;
  mlir::ArrayAttr axisAttr;
  bool keepdims = true;
};

/// Gives an op other inputs, and a mask unless that is null.
void setTensors(ReductionOpInterface op, llvm::ArrayRef<Val> inputs, Val mask);
/// Gives a `custom` op its identities, and a region that merges scalars.
void defineCustom(Emitter &e, mlir::Operation *op,
                  llvm::ArrayRef<mlir::Attribute> identities,
                  llvm::function_ref<Vals(llvm::ArrayRef<Val> left,
                                          llvm::ArrayRef<Val> right)>
                      merge);

} // namespace tile::reals

#endif // TILE_LIB_FRONTEND_GROUPING_H
