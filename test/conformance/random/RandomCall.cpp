//===- RandomCall.cpp - Random arguments and devices ----------------------===//

#include "random/RandomLaunch.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

static DeviceInfo makeDevice(Dice &dice) {
  // Without limits, even huge tensors get plans.
  bool isBoundless = dice.oneIn(2);
  auto limit = [&](int64_t usual) {
    if (isBoundless)
      return INT64_MAX;
    return dice.oneIn(10) ? usual >> dice.below(llvm::Log2_64(usual) + 2)
                          : usual;
  };
  return {.id = "random",
          .target = dice.oneIn(300) ? "cuda" : "webgpu",
          .features = dice.getFeatures(dice.among({1, 2, 9})),
          .subgroupSize = dice.among({1, 4, 8, 32, 128}),
          .needsWholeSubgroups = dice.oneIn(2),
          .multiprocessors = dice.among({1, 2, 16, 132, 1 + dice.below(999)}),
          .maxWorkgroupSize = limit(256),
          // A plan repeats it, and a JavaScript number holds 53 bits.
          .maxWorkgroupMemoryBytes =
              std::min<int64_t>(limit(16 << 10), INT32_MAX),
          .maxGrid = {limit(65535), limit(65535), limit(65535)},
          .maxBuffersPerKernel = limit(8),
          .maxBindingBytes = limit(128 << 20),
          .maxLoopTrips = dice.oneIn(4) ? 65535 : INT64_MAX};
}

static int64_t makeExtent(Dice &dice) {
  switch (dice.below(8)) {
  case 0:
    return dice.getLarge();
  case 1:
    return dice.oneIn(8) ? dice.getInteger() : dice.below(3);
  case 2:
  case 3:
    return int64_t{1} << dice.below(20);
  default:
    return 1 + dice.below(dice.among({8, 300, 70000}));
  }
}

/// Pads, reverses, repeats and swaps axes. Sums and products may wrap, which
/// gives one more layout to refuse.
static void scramble(Dice &dice, Layout &layout) {
  if (dice.oneIn(2))
    layout.offset = dice.oneIn(8) ? dice.getInteger() : dice.below(300);
  int64_t step = dice.among({1, 1, 2, 3});
  for (auto [size, stride] : llvm::zip_equal(layout.sizes, layout.strides)) {
    llvm::MulOverflow(stride, step, stride);
    if (dice.oneIn(4)) {
      layout.offset = static_cast<int64_t>(
          layout.offset + (static_cast<uint64_t>(size) - 1) * stride);
      llvm::MulOverflow(stride, int64_t{-1}, stride);
    } else if (dice.oneIn(6)) {
      stride = dice.oneIn(2) ? 0 : dice.getInteger();
    }
  }
  if (layout.strides.size() > 1 && dice.oneIn(6))
    std::swap(layout.strides.front(), layout.strides.back());
}

static ArgumentInfo makeView(Dice &dice, Layout layout) {
  if (dice.oneIn(2))
    scramble(dice, layout);
  if (dice.oneIn(200))
    layout.type = dice.getType();
  if (dice.oneIn(200))
    layout.strides.push_back(1);
  int64_t bytes = getByteRange(layout).value_or(ByteRange()).end;
  if (dice.oneIn(4))
    bytes += dice.below(1000) - 50;
  if (dice.oneIn(100))
    bytes = dice.getInteger();
  static const char shared = 0;
  return runtime::View{std::move(layout), bytes,
                       dice.oneIn(8) ? &shared : nullptr};
}

Call conformance::makeRandomCall(Dice &dice, const Entry &entry) {
  Call call = {makeDevice(dice)};
  for (int64_t &extent : call.grid)
    extent = dice.oneIn(8) ? dice.getInteger() : 1 + dice.below(9);

  // Operands mostly agree on their dynamic extents, as programs demand.
  std::array<int64_t, kMaxRank> extents;
  for (int64_t &extent : extents)
    extent = makeExtent(dice);
  for (const Parameter &parameter : entry.parameters) {
    if (parameter.role == Parameter::Role::Result || dice.oneIn(300))
      continue;
    if ((parameter.role == Parameter::Role::Scalar) != dice.oneIn(200)) {
      call.arguments.emplace_back(
          Scalar{dice.oneIn(100) ? dice.getType() : parameter.type,
                 static_cast<uint64_t>(dice.getInteger())});
      continue;
    }
    Shape sizes = parameter.shape;
    for (auto [size, agreed] : llvm::zip(sizes, extents))
      if (dice.oneIn(50))
        size = makeExtent(dice);
      else if (size == kDynamic)
        size = agreed;
    call.arguments.push_back(
        makeView(dice, Layout::dense(parameter.type, std::move(sizes))));
  }
  return call;
}

void conformance::addRandomResults(Dice &dice, llvm::ArrayRef<Layout> results,
                                   Call &call) {
  for (Layout layout : results) {
    if (!layout.sizes.empty() && dice.oneIn(50))
      layout.sizes.front() = makeExtent(dice);
    call.arguments.push_back(makeView(dice, std::move(layout)));
  }
}
