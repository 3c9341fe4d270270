//===- Lines.h - What each kind makes of a line -----------------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_LINES_H
#define TILE_LIB_REFERENCE_LINES_H

#include "Evaluator.h"
#include "Floats.h"

namespace tile::reference {

/// The elements that reduce to one output and aren't left out, in order.
class Line {
public:
  explicit Line(Odometer all) : all(std::move(all)), count(this->all.size()) {}
  /// Some rows of a column, whose first element is at `start`.
  Line(llvm::ArrayRef<int64_t> rows, int64_t start, int64_t stride)
      : all({}, {}, start), rows(rows), stride(stride),
        count(std::ssize(rows)) {}

  /// Leaves out the positions for which `holds` doesn't.
  Line &keep(llvm::function_ref<bool(int64_t)> holds) {
    Line rest = *this;
    for (int64_t i = 0; i < rest.size(); ++i)
      count -= !holds(rest.next());
    keeps = holds;
    return *this;
  }

  int64_t size() const { return count; }
  /// Gives the next one's position in the operand.
  int64_t next() {
    int64_t position = 0;
    do {
      ++index;
      position = all.next() + getIndex() * stride;
    } while (keeps && !keeps(position));
    return position;
  }
  /// Of the latest, in the whole line or column.
  int64_t getIndex() const { return rows.empty() ? index : rows[index]; }

private:
  Odometer all;
  llvm::ArrayRef<int64_t> rows;
  llvm::function_ref<bool(int64_t)> keeps;
  int64_t stride = 0, count, index = -1;
};

/// The tensors of an op that reduces.
struct Reducer {
  /// Defines the op's results, as zeros.
  static mlir::FailureOr<Reducer> create(Evaluator &e, ReductionOpInterface op,
                                         const Shape &resultShape);
  /// Whether an element counts, by `where` and `skip_nan`.
  bool keeps(int64_t position) const;
  /// Sets an element of each result.
  mlir::LogicalResult reduce(Line line, int64_t output);
  /// Reports an arg kind whose result can't count that many elements.
  mlir::LogicalResult checkIndexType(mlir::Operation *op, int64_t count) const;

  Evaluator &e;
  Reduction r;
  llvm::SmallVector<Tensor *> inputs = {}, results = {};
  const Tensor *mask = nullptr;
};

llvm::APInt getEmptyInteger(Kind kind, unsigned width, bool isSigned);
llvm::APInt combineIntegers(Kind kind, const llvm::APInt &lhs,
                            const llvm::APInt &rhs, bool isSigned);
llvm::APFloat getEmptyFloat(Kind kind, const llvm::fltSemantics &semantics);
/// One step of a sum, a product, a minimum or a maximum.
llvm::APFloat combineFloats(const Reduction &r, const llvm::APFloat &lhs,
                            const llvm::APFloat &rhs);
ExactSum sumExactly(const Tensor &input, Line &line, FloatMode mode);
std::vector<llvm::APFloat> collect(const Tensor &input, Line &line);

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_LINES_H
