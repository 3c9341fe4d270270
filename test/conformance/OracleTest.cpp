//===- OracleTest.cpp - The interpreter against MPFR ----------------------===//
//
// Devices are held to the interpreter's bits on the table's pairs, and here the
// interpreter is held to MPFR's on the same pairs and on more.
//
//===----------------------------------------------------------------------===//

#include "Mpfr.h"
#include "Pairs.h"
#include "Toolchain.h"

#include <gtest/gtest.h>

using namespace tile::conformance;

namespace {

void check(const Reduction &op, const Shape &shape, Fill fill) {
  static Toolchain toolchain("");
  Case test = op.on("oracle", shape, std::move(fill));
  SCOPED_TRACE(test.name);
  Ledger ledger;
  HostTensor input = test.inputs[0].materialize();
  auto outputs = toolchain.askReference(test, {input}, ledger);
  ASSERT_TRUE(outputs) << outputs.error().message;
  checkAgainstMpfr(op, test.inputs[0], outputs->front());
}

void forEachMode(Kind kind, llvm::function_ref<void(Reduction)> visit) {
  using enum Rounding;
  for (ElementType type : kFloatTypes)
    for (Rounding rounding : {ToNearestEven, TowardZero, Downward, Upward})
      for (bool flushes : {false, true})
        visit({.kind = kind,
               .type = type,
               .axes = Shape{1},
               .rounding = rounding,
               .flushToZero = flushes});
}

TEST(Oracle, Pairs) {
  for (Kind kind : {Kind::Sum, Kind::Prod})
    forEachMode(kind, [](const Reduction &op) {
      check(op, {20000, 2}, makePairs(op.type));
    });
}

TEST(Oracle, ExactSums) {
  forEachMode(Kind::Sum, [](Reduction op) {
    op.exact = true;
    for (int64_t length : {2, 6, 50})
      check(op, {12000 / length, length}, makePairs(op.type, length));
  });
}

} // namespace
