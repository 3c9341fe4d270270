//===- Apply.h - One element-wise op on the device under test ---*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_ELEMENTWISE_APPLY_H
#define TILE_TEST_CONFORMANCE_ELEMENTWISE_APPLY_H

#include "Data.h"

namespace tile::conformance {

/// An operand's type, and the encodings of its elements.
struct Column {
  ElementType type;
  std::vector<uint64_t> bits;
};

/// `body` computes `%y` from `%x0`, `%x1` and so on. In it, `$0`, `$1` and `$y`
/// stand for their types. Both throw what goes wrong.
std::vector<uint64_t> runOnDevice(const std::string &body,
                                  const std::vector<Column> &operands,
                                  ElementType result);
std::vector<uint64_t> interpret(const std::string &body,
                                const std::vector<Column> &operands,
                                ElementType result);

bool deviceHas(ElementType type);
/// How many random arguments a function gets, beside the special ones.
int64_t getSampleCount();

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_ELEMENTWISE_APPLY_H
