//===- Lowering.h - The upstream ops that replace one op --------*- C++ -*-===//

#ifndef TILE_LIB_EXPORT_LOWERING_H
#define TILE_LIB_EXPORT_LOWERING_H

#include "Kinds/Combiner.h"

namespace tile {

/// Gives the ops that replace one op.
class LinalgLowering {
public:
  explicit LinalgLowering(Operation *op)
      : op(op), e(op->getLoc(), OpBuilder(op)) {}
  void run();

private:
  using Body = function_ref<Vals(const Vals &)>;
  using Sizes = SmallVector<OpFoldResult>;

  Sizes getResultSizes();
  Value makeEmpty(Type element) {
    return e.emit<tensor::EmptyOp>(getResultSizes(), element);
  }
  /// `maps` has one for each input, and one that the outputs share.
  Vals loop(ValueRange inputs, ValueRange outputs, SmallVector<AffineMap> maps,
            ArrayRef<bool> isReduced, Body body);
  /// The op's results, element by element. By default each input has their
  /// axes.
  Vals map(ValueRange inputs, Body body, AffineMap from = {});
  Val getFlatIndex(ArrayRef<OpFoldResult> sizes, ArrayRef<bool> counts);

  /// Sets `combiner`, for an op that reduces.
  void chooseCombiner();
  /// Tensors of neutral states.
  SmallVector<Value> makeStates(ArrayRef<OpFoldResult> sizes);
  Vals finish(const State &state, Val isEmpty);

  // In Loops.cpp.
  using RowBody = function_ref<Vals(Val row, Val segment, const Vals &)>;
  Vals forEachRow(Value indices, bool hasOffsets, Val rows, Val segments,
                  const Vals &initial, RowBody body);
  Vals updateSlices(ValueRange inputs, Val from, const Vals &outputs,
                    ArrayRef<Val> to, int64_t axis, Body body);
  Vals lower(ScanOp scan);
  Vals lower(SegmentReduceOp reduce);
  Vals lower(SegmentSpreadOp spread);

  Vals lower(ReduceOp reduce);
  Vals lower(ReshapeOp reshape);
  Vals lowerElementwise();

  Operation *op;
  Emitter e;
  std::unique_ptr<Combiner> combiner;
};

} // namespace tile

#endif // TILE_LIB_EXPORT_LOWERING_H
