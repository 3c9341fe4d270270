//===- LaunchPlanTest.cpp - Planning without a device ---------------------===//

#include "Fixtures.h"

namespace tile::runtime::test {
namespace {

using enum ExprOp;
using enum ElementType;
constexpr ErrorCode kUnsupported = ErrorCode::Unsupported;

struct Planning : testing::Test {
  Result<LaunchPlan> run() {
    must(verify(program));
    return planLaunch(program, program.entries[0], device, arguments,
                      {5, 6, 7});
  }

  Result<int64_t> evaluate(ExprId id) {
    variant().dispatches[0].scalars[1] = id;
    return run().map([](const LaunchPlan &planned) {
      return planned.steps[0].dispatches[0].scalars[1];
    });
  }

  Result<int64_t> apply(ExprOp op, int64_t left, int64_t right) {
    return evaluate(
        emit(plan(), op, {constant(plan(), left), constant(plan(), right)}));
  }

  Plan &plan() { return program.entries[0].plans[0]; }
  Variant &variant() { return plan().steps[0].variants[0]; }
  View &view(size_t index) { return std::get<View>(arguments[index]); }

  Program program = makeProgram();
  DeviceInfo device = makeDeviceInfo();
  std::vector<ArgumentInfo> arguments = {View{Layout::dense(I32, {10}), 4096},
                                         runtime::Scalar{I32, 0xfffffffe},
                                         View{Layout::dense(I32, {10}), 4096}};
};

TEST_F(Planning, GivesShapesDispatchesAndOnlyBoundScratch) {
  EXPECT_EQ(must(inferResults(program, program.entries[0], device,
                              std::span(arguments).first(2))),
            std::vector{Layout::dense(I32, {10})});
  view(0).layout.offset = 64;
  LaunchPlan planned = must(run());
  const PlannedDispatch &first = planned.steps[0].dispatches[0];
  EXPECT_EQ(first.bindings[0].byteOffset, 256);
  EXPECT_EQ(first.scalars[0], -2);
  EXPECT_TRUE(planned.scratch[first.bindings[1].index].zeroed);
  EXPECT_EQ(explain(program, planned), R"(step: double
  schedule: thread
  why: 10 words
  kernel add: grid 10x1x1, 1 thread, 0 of 1024 bytes of workgroup memory, 2 runs
scratch: 80 bytes
dispatches: 2
)");
}

TEST_F(Planning, DropsEmptyGrids) {
  view(0).layout.sizes = view(2).layout.sizes = {0};
  EXPECT_EQ(must(run()).getNumDispatches(), 0);
  EXPECT_EQ(must(run()).getScratchBytes(), 0);
}

TEST_F(Planning, EvaluatesEveryOperation) {
  const std::tuple<ExprOp, int64_t, int64_t, int64_t> table[] = {
      {Add, 2, 3, 5},
      {Sub, 2, 3, -1},
      {Mul, -2, 3, -6},
      {Div, -7, 2, -3},
      {Div, 7, -1, -7},
      {Rem, -7, 2, -1},
      {Rem, INT64_MIN, -1, 0},
      {CeilDiv, 7, 2, 4},
      {CeilDiv, -7, 2, -3},
      {CeilDiv, -7, -2, 4},
      {CeilDiv, INT64_MAX, 2, INT64_MAX / 2 + 1},
      {Min, -1, 1, -1},
      {Max, -1, 1, 1},
      {Eq, 2, 2, 1},
      {Ne, 2, 2, 0},
      {Lt, 2, 2, 0},
      {Le, 2, 2, 1},
      {And, 2, 4, 1},
      {And, 2, 0, 0},
      {Or, 0, 4, 1}};
  for (auto [op, left, right, expected] : table)
    EXPECT_EQ(must(apply(op, left, right)), expected) << left << ", " << right;
  program.entries[0].takesGrid = true;
  EXPECT_EQ(must(evaluate(emit(plan(), ExprOp::Grid, {1}))), 6);
  EXPECT_EQ(must(evaluate(emit(plan(), Multiprocessors))), 132);
  EXPECT_EQ(must(evaluate(emit(plan(), MaxLoopTrips))), INT64_MAX);
  view(0).layout = {I32, 64, {10}, {-3}};
  EXPECT_EQ(must(evaluate(emit(plan(), Stride, {0, 0}))), -3);
}

TEST_F(Planning, RefusesOverflowAndDivisionByZero) {
  EXPECT_TRUE(fails(apply(Add, INT64_MAX, 1), "overflows"));
  EXPECT_TRUE(fails(apply(Sub, INT64_MIN, 1), "overflows"));
  EXPECT_TRUE(fails(apply(Mul, INT64_MAX, 2), "overflows"));
  EXPECT_TRUE(fails(apply(Div, INT64_MIN, -1), "overflows"));
  EXPECT_TRUE(fails(apply(CeilDiv, 1, 0), "by zero"));
}

TEST_F(Planning, ShortCircuits) {
  ExprId zero = constant(plan(), 0);
  ExprId two = constant(plan(), 2);
  ExprId trap = emit(plan(), Div, {two, zero});
  EXPECT_EQ(must(evaluate(emit(plan(), And, {zero, trap}))), 0);
  EXPECT_EQ(must(evaluate(emit(plan(), Or, {two, trap}))), 1);
  EXPECT_EQ(must(evaluate(emit(plan(), Select, {zero, trap, two}))), 2);
  EXPECT_EQ(must(evaluate(emit(plan(), Select, {two, zero, trap}))), 0);
}

TEST_F(Planning, SurvivesDeepSharedExpressions) {
  ExprId id = constant(plan(), 3);
  for (int i = 0; i < 300000; ++i)
    id = emit(plan(), Max, {id, id});
  EXPECT_EQ(must(evaluate(id)), 3);
}

TEST_F(Planning, RepeatsFollowersInTurn) {
  std::vector<Dispatch> &dispatches = plan().steps[0].variants[0].dispatches;
  dispatches[0].repeat = constant(plan(), 2);
  dispatches[0].followers = 1;
  dispatches[0].scalars[0] = emit(plan(), Iteration);
  dispatches[1].scalars[0] =
      emit(plan(), Add, {emit(plan(), Iteration), constant(plan(), 10)});
  LaunchPlan planned = must(run());
  std::vector<int64_t> order;
  for (const PlannedDispatch &dispatch : planned.steps[0].dispatches)
    order.push_back(dispatch.scalars[0]);
  EXPECT_EQ(order, (std::vector<int64_t>{0, 10, 1, 11}));
  dispatches[1].followers = 1;
  EXPECT_TRUE(fails(verify(program), "follower 1"));
}

TEST_F(Planning, RepeatsWithTheIteration) {
  Dispatch &dispatch = variant().dispatches[0];
  dispatch.repeat = constant(plan(), 3);
  dispatch.bindings[0].byteOffset =
      emit(plan(), Mul, {emit(plan(), Iteration), constant(plan(), 256)});
  LaunchPlan planned = must(run());
  EXPECT_EQ(planned.getNumDispatches(), 4);
  EXPECT_EQ(planned.steps[0].dispatches[2].bindings[0].byteOffset, 512);
  dispatch.repeat = constant(plan(), 17);
  EXPECT_TRUE(fails(run(), "outside a buffer of 4096"));
  dispatch.repeat = constant(plan(), int64_t{1} << 40);
  EXPECT_TRUE(fails(run(), "65536 dispatches", kUnsupported));
}

TEST_F(Planning, TakesTheFirstVariantThatHoldsAndOnlyItsChecks) {
  ExprId zero = constant(plan(), 0);
  std::vector<Variant> &variants = plan().steps[0].variants;
  variants.insert(
      variants.begin(),
      {"split", {}, zero, {{zero, true, {"{} is too {}", {2, 1}}}}});
  EXPECT_EQ(must(run()).steps[0].schedule, "thread");
  variants[0].guard = 1;
  EXPECT_TRUE(fails(run(), "10 is too 1", kUnsupported));
  variants[0].guard = variants[1].guard = zero;
  EXPECT_TRUE(fails(run(), "no variant of 'double'", kUnsupported));
  plan().checks = {{zero, false, {"extents differ"}}};
  EXPECT_TRUE(fails(run(), "extents differ"));
}

TEST_F(Planning, FallsBackToAPlanThatTheDeviceSupports) {
  program.modules.push_back({{Feature::F64}, 1, 0, "code"});
  program.kernels.push_back(program.kernels[0]);
  program.kernels[1].module = 1;
  program.entries[0].plans.push_back(plan());
  variant().dispatches[1].kernel = 1;
  EXPECT_EQ(must(run()).plan, 1);
  program.entries[0].plans.pop_back();
  EXPECT_TRUE(fails(run(), "'f' needs f64, which fake:0 lacks", kUnsupported));
  device.features = {Feature::F64};
  EXPECT_EQ(must(run()).plan, 0);

  program.modules[1].minSubgroupSize = 64;
  EXPECT_TRUE(fails(run(), "subgroups of at least 64", kUnsupported));
  program.modules[1].minSubgroupSize = 4;
  device.needsWholeSubgroups = true;
  EXPECT_TRUE(fails(run(), "divide a workgroup of 1", kUnsupported));
  program.modules[0].computeCapability = 90;
  EXPECT_TRUE(fails(run(), "needs sm_90", kUnsupported));
}

TEST_F(Planning, NamesTheLimit) {
  program.kernels[0].workgroupSize = 64;
  program.kernels[0].workgroupMemoryBytes = 128;
  const std::tuple<int64_t *, int64_t, const char *> limits[] = {
      {&device.maxGrid[0], 10,
       "10 workgroups in grid dimension x, but the limit of fake:0 is 9"},
      {&device.maxWorkgroupSize, 64, "64 threads"},
      {&device.maxWorkgroupMemoryBytes, 128, "128 bytes of workgroup memory"},
      {&device.maxBuffersPerKernel, 3, "3 buffers"},
      {&device.maxBindingBytes, 40, "40 bytes in one binding"}};
  for (auto [limit, needed, message] : limits) {
    *limit = needed - 1;
    EXPECT_TRUE(fails(run(), message, kUnsupported));
    *limit = needed;
    EXPECT_TRUE(run());
  }
}

TEST_F(Planning, RefusesBadArguments) {
  const std::tuple<size_t, Layout, const char *> table[] = {
      {0, Layout::dense(F32, {10}),
       "argument 0 of 'f': expected a tensor of ?xi32, got a tensor of 10xf32"},
      {0, Layout::dense(I32, {2, 5}), "got a tensor of 2x5xi32"},
      {0, Layout::dense(I32, {-1}), "negative extent"},
      {0, {I32, 0, {10}, {}}, "expected 1 stride"},
      {0, Layout::dense(I32, {10}, 1015),
       "needs 4100 bytes, but its buffer has 4096"},
      {0, {I32, 8, {10}, {-1}}, "element -1, before the start"},
      {0, {I32, 0, {10}, {INT64_MAX / 2}}, "too large"},
      {1, Layout::dense(I32, {}), "expected a scalar i32"},
      {2, Layout::dense(I32, {9}),
       "result 0 of 'f': expected a tensor of 10xi32"},
      {2, {I32, 0, {10}, {0}}, "its elements may overlap"}};
  for (const auto &[index, layout, message] : table) {
    ArgumentInfo saved = std::exchange(arguments[index], View{layout, 4096});
    EXPECT_TRUE(fails(run(), message));
    arguments[index] = saved;
  }
  program.entries[0].parameters[0].shape = {11};
  EXPECT_TRUE(fails(run(), "expected a tensor of 11xi32"));
  arguments.pop_back();
  EXPECT_TRUE(fails(run(), "takes 3 arguments, counting its results, got 2"));
}

TEST_F(Planning, RefusesAResultThatOverlapsAnInput) {
  view(0).buffer = view(2).buffer = this;
  view(2).layout.offset = 9;
  EXPECT_TRUE(fails(run(), "result 0 of 'f' overlaps argument 0"));
  view(2).layout.offset = 10;
  EXPECT_TRUE(run());
}

TEST(HostTensor, BecomesDense) {
  HostTensor tensor = makeWords({0, 1, 2, 3, 4, 5});
  tensor.layout = {I32, 2, {3, 2, 2}, {-1, 3, 0}};
  EXPECT_EQ(getWords(must(makeDense(tensor))),
            (std::vector{2, 2, 5, 5, 1, 1, 4, 4, 0, 0, 3, 3}));
  tensor.layout.offset = 3;
  EXPECT_TRUE(fails(makeDense(tensor), "needs 28 bytes"));
}

} // namespace
} // namespace tile::runtime::test
