//===- PlanningTest.cpp - The two runtimes plan alike ---------------------===//
//
// The TypeScript runtime's planner runs under Node, with no browser.
//
//===----------------------------------------------------------------------===//

#include "Toolchain.h"
#include "random/RandomLaunch.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <gtest/gtest.h>

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

namespace {
class PlanningTest : public testing::Test {
protected:
  void SetUp() override {
    Result<std::unique_ptr<Server>> started = Server::startScript("planner.js");
    ASSERT_TRUE(started) << started.error().message;
    node = std::move(*started);
    Result<Frame> reply = node->ask(llvm::json::Object{{"action", "open"}});
    if (!reply && reply.error().code == ErrorCode::Unavailable)
      GTEST_SKIP() << reply.error().message;
    ASSERT_TRUE(reply) << reply.error().message;
  }

  /// A failure is a difference between the runtimes. If they infer the same
  /// results, `dice` lays those out.
  Status compare(const Program &program, Call call, Dice &dice) {
    Result<LaunchPlan> plan = planInBoth(program, dice, call);
    if (plan)
      notePlan(*plan, call);
    else if (plan.error().code != ErrorCode::DeviceFailure)
      outcomes.insert(plan.error().message);
    else
      return invalid(plan.error().message,
                     llvm::formatv("\ncall: {0}",
                                   llvm::json::Value(makeRequest("plan", call)))
                         .str());
    return {};
  }

  Status compareRandomCalls(const Program &program, Dice &dice, int count) {
    TILE_TRY(sendProgram(*node, program));
    for (int i = 0; i < count; ++i)
      TILE_TRY(compare(program, makeRandomCall(dice, program.entries.front()),
                       dice));
    return {};
  }

  /// Agreement says little unless the calls reach every way to end.
  void expectOutcomes(std::initializer_list<const char *> patterns) const {
    for (const char *pattern : patterns) {
      llvm::Regex regex(pattern);
      EXPECT_TRUE(llvm::any_of(
          outcomes,
          [&](const std::string &outcome) { return regex.match(outcome); }))
          << "no call ended in " << pattern;
    }
  }

  std::unique_ptr<Server> node;
  int numPlans = 0;

private:
  Result<LaunchPlan> planInBoth(const Program &program, Dice &dice,
                                Call &call) {
    TILE_ASSIGN(std::vector<Layout> results,
                inferResultsInBoth(*node, program, call));
    addRandomResults(dice, results, call);
    // Thousands of pieces are slow to compare, and show no more than hundreds.
    if (Result<LaunchPlan> plan =
            planLaunch(program, program.entries[0], call.device, call.arguments,
                       call.grid);
        plan && plan->getNumDispatches() > 500)
      return plan;
    TILE_ASSIGN(Frame reply, node->ask(makeRequest("plan", call)));
    return comparePlan(reply, program, call);
  }

  void notePlan(const LaunchPlan &plan, const Call &call) {
    ++numPlans;
    outcomes.insert(concat("plan ", plan.plan));
    for (const PlannedStep &step : plan.steps)
      outcomes.insert("schedule " + step.schedule);
    if (plan.getNumDispatches() > 20 && plan.getNumDispatches() <= 500)
      outcomes.insert("planned pieces");
    for (const ArgumentInfo &argument : call.arguments)
      if (const auto *view = std::get_if<runtime::View>(&argument)) {
        if (llvm::any_of(view->layout.sizes,
                         [](int64_t size) { return size > int64_t{1} << 53; }))
          outcomes.insert("planned an extent beyond 2^53");
        if (llvm::any_of(view->layout.strides,
                         [](int64_t stride) { return stride < 0; }))
          outcomes.insert("planned a negative stride");
      }
  }

  /// The refusals, and what was notable in the plans.
  std::set<std::string> outcomes;
};
} // namespace

/// Its one step gives `op` of its two scalars as its reason.
static Program makeCalculator(ExprOp op) {
  Plan plan = {{{ExprOp::Scalar, {0}},
                {ExprOp::Scalar, {1}},
                {op, {0, 1}},
                {ExprOp::Constant, {1}}}};
  plan.steps.push_back(
      {"step", {{.schedule = "thread", .reason = {"{}", {2}}, .guard = 3}}});
  Parameter scalar = {Parameter::Role::Scalar, ElementType::I64};
  return {.target = "webgpu",
          .entries = {{"main", false, {scalar, scalar}, {plan}}}};
}

/// Random graphs meet pairs such as the lowest value and -1 too seldom.
TEST_F(PlanningTest, EdgesOfArithmetic) {
  constexpr int64_t edges[] = {
      INT64_MIN,        -(int64_t{1} << 32),    -7,       -2, -1, 0, 1, 2, 7,
      int64_t{1} << 31, (int64_t{1} << 53) + 1, INT64_MAX};
  auto toScalar = [](uint64_t bits) { return Scalar{ElementType::I64, bits}; };
  Dice dice(0);
  for (ExprOp op : llvm::enum_seq(ExprOp::Add, ExprOp::Select,
                                  llvm::force_iteration_on_noniterable_enum)) {
    Program program = makeCalculator(op);
    Status status = sendProgram(*node, program);
    for (int64_t left : edges)
      for (int64_t right : edges)
        if (status)
          status = compare(
              program,
              {{.target = "webgpu"}, {toScalar(left), toScalar(right)}}, dice);
    ASSERT_TRUE(status) << status.error().message;
  }
  EXPECT_GT(numPlans, 1500);
  expectOutcomes({"bits: add", "bits: sub", "bits: mul", "bits: div",
                  "bits: ceil_div", "by zero"});
}

/// The first few distinct programs of some groups.
static Table chooseCases() {
  std::map<std::string, int> quotas = {
      {"shapes", 2}, {"schedules", 2}, {"programs", 3}, {"kernels", 1},
      {"custom", 1}, {"static", 1},    {"errors", 2}};
  std::set<std::string> keys;
  Table chosen;
  for (Case &test : getTable()) {
    int &quota = quotas[llvm::StringRef(test.name).split('/').first.str()];
    if (quota == 0 || llvm::StringRef(test.program).contains("f64") ||
        !keys.insert(test.getBuildKey()).second)
      continue;
    --quota;
    // A portable program has several plans to choose from.
    test.description = Description::Portable;
    chosen.push_back(std::move(test));
  }
  return chosen;
}

TEST_F(PlanningTest, CompiledPrograms) {
  Toolchain toolchain(/*ptxas=*/"");
  Ledger ledger;
  for (auto [seed, test] : llvm::enumerate(chooseCases())) {
    Result<Program> program =
        toolchain.getProgram(test, {.target = "webgpu"}, ledger);
    ASSERT_TRUE(program) << test.name << ": " << program.error().message;
    Dice dice(seed);
    Status status = compareRandomCalls(*program, dice, /*count=*/200);
    ASSERT_TRUE(status) << test.name << ": " << status.error().message;
  }
  EXPECT_GT(numPlans, 500);
  expectOutcomes({"^plan 0", "^plan 1", "^schedule thread",
                  "^schedule subgroup", "^schedule block", "^schedule split",
                  "^schedule kernel", "planned a negative stride",
                  "too large to address", "planned pieces",
                  "empty|at least one"});
}

TEST_F(PlanningTest, RandomPrograms) {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Dice dice(seed);
    Program program = makeRandomProgram(dice);
    Status status = verify(program).and_then(
        [&] { return compareRandomCalls(program, dice, /*count=*/10); });
    ASSERT_TRUE(status) << "seed " << seed << ": " << status.error().message;
  }
  EXPECT_GT(numPlans, 2000);
  expectOutcomes(
      {"^plan 2", "planned an extent beyond", "planned a negative stride"});
  // The arguments.
  expectOutcomes({"takes [0-9] argument", "expected a scalar",
                  "^argument.*expected a tensor", "^result.*expected a tensor",
                  "expected [0-9] stride", "negative extent",
                  "too large to address", "before the start", "no buffer has",
                  "the view needs", "may overlap", "overlaps argument"});
  // The expressions.
  expectOutcomes({"overflows 64 bits", "by zero", "^a failed check",
                  "^over a limit", "no variant", "repeat count", "grid extent",
                  "binding size", "binding offset", "scratch size",
                  "misaligned"});
  // The device.
  expectOutcomes({"compiled for", "lacks", "subgroups that divide",
                  "subgroups of at least", "dimension x", "dimension y",
                  "dimension z", "threads in a workgroup", "workgroup memory",
                  "buffers in one kernel", "bytes in one binding",
                  "65536 dispatches"});
}
