//===- WorkersTest.cpp - What a lost worker costs -------------------------===//

#include "Suite.h"

#include <csignal>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
using testing::HasSubstr;

namespace {
/// Does what the case's name says.
class UnrulyRunner : public Runner {
public:
  conformance::Setup getSetup() const override { return {"unruly"}; }
  bool applies(const Case &test) const override {
    return !test.name.ends_with("foreign");
  }

  Outcome run(const Case &test, Ledger &) override {
    if (test.name.ends_with("crashes"))
      raise(SIGKILL);
    if (test.name.ends_with("exits"))
      _exit(3);
    if (test.name.ends_with("interrupts"))
      kill(getppid(), SIGTERM);
    while (test.name.ends_with("hangs") || test.name.ends_with("interrupts"))
      pause();
    isPoisoned |= test.name.ends_with("poisons");
    if (isPoisoned)
      return {Outcome::Verdict::Failed, "sticky", /*spoilsDevice=*/true};
    return {Outcome::Verdict::Passed, "fine"};
  }

private:
  bool isPoisoned = false;
};

class SuiteTest : public testing::Test {
protected:
  void TearDown() override { llvm::cl::ResetCommandLineParser(); }

  /// The cases share a build key, and so follow one another in one batch.
  Result<bool> run(const std::vector<std::string> &names) {
    Table table;
    for (const std::string &name : names)
      table.push_back({.name = "group/" + name});
    auto open = []() -> Result<std::unique_ptr<Runner>> {
      return std::make_unique<UnrulyRunner>();
    };
    llvm::raw_string_ostream stream(output);
    return runSuite(std::move(table), options, open, stream);
  }

  Options options;
  std::string output;
};
} // namespace

TEST_F(SuiteTest, NamesTheCaseThatEndsItsProcess) {
  EXPECT_EQ(run({"a", "crashes", "b", "exits", "c", "foreign"}), false);
  EXPECT_THAT(output,
              HasSubstr("FAILED group/crashes\nits process died of signal 9"));
  EXPECT_THAT(
      output,
      HasSubstr("FAILED group/exits\nits process exited with status 3"));
  EXPECT_THAT(output, HasSubstr("\n3 passed, 2 failed, 0 skipped\n"));
}

TEST_F(SuiteTest, NamesTheCaseThatHangs) {
  options.timeout = 2;
  EXPECT_EQ(run({"a", "hangs", "b"}), false);
  EXPECT_THAT(output, HasSubstr("FAILED group/hangs\nit didn't end within 2"));
  EXPECT_THAT(output, HasSubstr("\n2 passed, 1 failed, 0 skipped\n"));
}

TEST_F(SuiteTest, LeavesAPoisonedDeviceBehind) {
  EXPECT_EQ(run({"a", "poisons", "b"}), false);
  EXPECT_THAT(output, HasSubstr("\n2 passed, 1 failed, 0 skipped\n"));
}

TEST_F(SuiteTest, ReportsWhatRanBeforeAnInterruption) {
  Result<bool> passed = run({"a", "interrupts", "b"});
  ASSERT_FALSE(passed.has_value());
  EXPECT_EQ(passed.error().message, "the run was interrupted");
  EXPECT_THAT(output, HasSubstr("unfinished: 2 cases\n1 passed, 0 failed"));
}

TEST_F(SuiteTest, DealsEachProgramToOneShare) {
  unsetenv("TILE_WHOLE_TABLE");
  Table table = {{.name = "stated/"}};
  for (char letter = 'a'; letter <= 'z'; ++letter)
    table.push_back({.name = {letter}, .program = {letter}});
  options.list = true;
  llvm::raw_string_ostream stream(output);
  auto list = [&](const char *share) {
    options.share = share;
    return runSuite(table, options, nullptr, stream);
  };
  for (const char *share : {"1/3", "2/3", "3/3"})
    EXPECT_EQ(list(share), true);
  for (const Case &test : table)
    EXPECT_EQ(llvm::StringRef(output).count(test.name + "\n"),
              test.program.empty() ? 3U : 1U);
  for (const char *share : {"0/3", "4/3", "3", "1/0"})
    EXPECT_THAT(list(share).error().message, HasSubstr("expected K/N"));
}

TEST(WorkersTest, RunsBatchesAtOnce) {
  // Neither task can end before the other has begun.
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  auto swap = [&](size_t task) {
    char byte = "ab"[task];
    bool isSwapped =
        ::write(ends[task], &byte, 1) == 1 && ::read(ends[task], &byte, 1) == 1;
    return Reply{std::string(isSwapped ? 1 << 20 : 0, byte)};
  };
  Result<std::string> replies[2];
  EXPECT_TRUE(runInWorkers({{0}, {1}}, {.jobs = 2}, swap,
                           [&](size_t task, Result<std::string> reply) {
                             replies[task] = std::move(reply);
                           }));
  EXPECT_TRUE(replies[0] == std::string(1 << 20, 'b'));
  EXPECT_TRUE(replies[1] == std::string(1 << 20, 'a'));
  close(ends[0]);
  close(ends[1]);
}
