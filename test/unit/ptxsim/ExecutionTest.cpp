//===- ExecutionTest.cpp - Warps, blocks, launches and counters -----------===//

#include "Harness.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace tile::ptxsim {
namespace {

/// Expects `body` to leave `expected(tid)` in each thread's r0.
void checkThreads(const std::string &body, uint32_t threads,
                  const std::function<uint32_t(uint32_t)> &expected,
                  const std::string &declarations = "") {
  Harness harness;
  ASSERT_TRUE(succeeds(harness.run(body + " st.global.b32 [mine], r0;", threads,
                                   1, declarations)))
      << body;
  std::vector<uint32_t> values(threads);
  for (uint32_t i = 0; i < threads; ++i)
    values[i] = expected(i);
  EXPECT_EQ(harness.download(harness.out, threads), values) << body;
}

TEST(Warps, Shuffle) {
  checkThreads("shfl.sync.bfly.b32 r0, tid, 5, 31, -1;", 64,
               [](uint32_t i) { return i ^ 5; });
  checkThreads("shfl.sync.up.b32 r0, tid, 3, 0, -1;", 32,
               [](uint32_t i) { return i < 3 ? i : i - 3; });
  // In segments of 8 lanes.
  checkThreads("shfl.sync.idx.b32 r0, tid, 10, 0x181f, -1;", 32,
               [](uint32_t i) { return i / 8 * 8 + 2; });
  checkThreads("mov.b32 r0, tid; shfl.sync.down.b32 r0|p0, r0, 2, 0x181f, -1;"
               "@!p0 add.u32 r0, r0, 100;",
               32, [](uint32_t i) { return i % 8 < 6 ? i + 2 : i + 100; });
}

TEST(Warps, VoteAndReduce) {
  const std::string few = "setp.lt.u32 p0, tid, 3;";
  checkThreads(few + "vote.sync.ballot.b32 r0, !p0, -1;", 8,
               [](uint32_t) { return 0xf8; });
  checkThreads(few + "vote.sync.any.pred p1, p0, -1; selp.b32 r0, 1, 0, p1;",
               64, [](uint32_t i) { return i < 32; });
  checkThreads(few + "vote.sync.all.pred p1, !p0, -1; selp.b32 r0, 1, 0, p1;",
               64, [](uint32_t i) { return i >= 32; });
  checkThreads(few + "vote.sync.uni.pred p1, p0, -1; selp.b32 r0, 1, 0, p1;",
               64, [](uint32_t i) { return i >= 32; });
  // Two groups, each with its own mask.
  checkThreads(few + "selp.b32 r1, 7, -8, p0; redux.sync.add.u32 r0, tid, r1;",
               32, [](uint32_t i) { return i < 3 ? 3 : 493; });
  checkThreads("sub.s32 r1, tid, 4; redux.sync.min.s32 r0, r1, -1;", 32,
               [](uint32_t) { return -4; });
}

TEST(Warps, ReconvergeWhateverTheLayout) {
  // The loop and one side of the branch lie after the place where they join.
  checkThreads(R"(
      setp.lt.u32 p0, tid, 20; mov.b32 r1, 0;
      @p0 bra loop;
    join:
      activemask.b32 r0;
      bra done;
    loop:
      add.u32 r1, r1, 1; setp.gt.u32 p1, r1, tid;
      @p1 bra join;
      bra loop;
    done:)",
               32, [](uint32_t) { return ~0u; });
}

TEST(Warps, ShuffleWaitsForLanesThatComeLater) {
  // Odd lanes only get there on the second trip.
  checkThreads(R"(
      and.b32 r1, tid, 1;
    loop:
      setp.eq.u32 p0, r1, 0;
      @p0 shfl.sync.bfly.b32 r0, tid, 1, 31, -1;
      sub.u32 r1, r1, 1;
      @!p0 bra loop;)",
               32, [](uint32_t i) { return i ^ 1; });
}

TEST(Warps, BranchThroughATable) {
  checkThreads(R"(
      rem.u32 r1, tid, 3; mov.b32 r0, 0;
      table: .branchtargets c, a, b;
      brx.idx r1, table;
      a: add.u32 r0, r0, 1;
      b: add.u32 r0, r0, 10;
      c:)",
               32, [](uint32_t i) { return std::array{0, 11, 10}[i % 3]; });
}

TEST(Warps, CallFunctions) {
  checkThreads(
      R"({
      .param .b32 argument; .param .b32 result;
      st.param.b32 [argument], tid; st.param.b32 [result], 77;
      setp.ne.u32 p0, tid, 9;
      @p0 call (result), clamp, (argument);
      ld.param.b32 r0, [result]; })",
      32, [](uint32_t i) { return i == 9 ? 77 : std::min(i, 5u); },
      R"(.func (.param .b32 y) clamp(.param .b32 x) {
      .reg .b32 r0; .reg .pred p0;
      ld.param.b32 r0, [x]; st.param.b32 [y], r0;
      setp.le.u32 p0, r0, 5;
      @p0 ret;
      st.param.b32 [y], 5; ret; })");
}

TEST(Blocks, ReduceAtABarrier) {
  const std::string few = "setp.lt.u32 p0, tid, 37;";
  checkThreads(few + "bar.red.popc.u32 r0, 0, p0;", 100,
               [](uint32_t) { return 37; });
  checkThreads(few + "bar.red.and.pred p1, 0, p0; bar.red.or.pred p2, 1, p0;"
                     "selp.b32 r0, 2, 0, p1; @p2 add.u32 r0, r0, 1;",
               100, [](uint32_t) { return 1; });
}

TEST(Blocks, ReachEverySpaceThroughGenericAddresses) {
  checkThreads(
      R"(
      .local .align 4 .b8 frame[8];
      cvta.local.u64 d0, frame; st.b32 [d0+4], tid; ld.local.b32 r0, [frame+4];
      cvta.const.u64 d0, table; ld.u16 r1, [d0+2]; add.u32 r0, r0, r1;
      ld.global.u32 r1, [counts+4]; add.u32 r0, r0, r1;
      cvta.shared.u64 d0, word; st.b32 [d0], 1000; bar.sync 0;
      isspacep.shared p0, d0; cvta.to.shared.u64 d0, d0;
      @p0 ld.shared.b32 r1, [d0]; add.u32 r0, r0, r1;)",
      40, [](uint32_t i) { return i + 1120; },
      ".const .u16 table[] = {1, 100}; .shared .b32 word;"
      ".global .u32 counts[3] = {1, 20};");
}

TEST(Blocks, WarpsTakeTurns) {
  for (const char *setter : {"0", "32"})
    checkThreads(std::string("setp.eq.u32 p0, tid, ") + setter + R"(;
        @p0 st.volatile.global.b32 [in], 9;
      spin:
        ld.volatile.global.b32 r0, [in]; setp.eq.u32 p1, r0, 0;
        @p1 bra spin;)",
                 64, [](uint32_t) { return 9; });
}

std::vector<uint32_t> getBlockOrder(uint64_t seed) {
  Harness harness({.seed = seed});
  EXPECT_TRUE(succeeds(harness.run(
      "atom.global.add.u32 r0, [in], 1; st.global.b32 [mine], r0;", 1, 100)));
  return harness.download(harness.out, 100);
}

TEST(Launches, TheSeedPicksTheOrderOfBlocks) {
  std::vector<uint32_t> inOrder(100);
  std::iota(inOrder.begin(), inOrder.end(), 0);
  EXPECT_EQ(getBlockOrder(0), inOrder);
  EXPECT_NE(getBlockOrder(1), inOrder);
  EXPECT_EQ(getBlockOrder(1), getBlockOrder(1));
  EXPECT_NE(getBlockOrder(1), getBlockOrder(2));
  EXPECT_TRUE(std::ranges::is_permutation(getBlockOrder(2), inOrder));
}

TEST(Launches, HaveThreeDimensions) {
  Harness harness;
  uint64_t out = harness.uploadZeros(1);
  ASSERT_TRUE(
      succeeds(harness.launch(makeModule(R"(
      mov.u32 r0, %tid.y; mov.u32 r1, %tid.z; mov.u32 r2, %ctaid.y;
      mov.u32 r3, %ctaid.z; mad.lo.u32 r0, r0, r1, r2; mul.lo.u32 r0, r0, r3;
      red.global.add.u32 [out], r0;)"),
                              "test", {{1, 2, 3}, {2, 3, 4}}, out, out)));
  // A block's y z sum to 2 * 3 * 6 over its 24 threads; ctaid.z sums to 3.
  EXPECT_EQ(harness.download(out, 1)[0], (36u + (36 + 24)) * 3);
}

TEST(Launches, RespectLimitsAndDirectives) {
  auto launch = [](const std::string &directives, const Shape &shape) {
    return Harness().launch(makeModule("", "", directives), "test", shape, 0ULL,
                            0ULL);
  };
  constexpr FaultKind kInvalid = FaultKind::InvalidArgument;
  EXPECT_TRUE(succeeds(launch(".maxntid 64", {.block = {8, 8, 1}})));
  EXPECT_TRUE(failsWith(launch(".maxntid 64", {.block = {65, 1, 1}}), kInvalid,
                        "at most 64 threads"));
  EXPECT_TRUE(failsWith(launch(".reqntid 64, 1, 1", {.block = {32, 1, 1}}),
                        kInvalid, "requires blocks of (64, 1, 1)"));
  EXPECT_TRUE(failsWith(launch("", {.block = {64, 32, 1}}), kInvalid));
  EXPECT_TRUE(failsWith(launch("", {.grid = {1, 65536, 1}}), kInvalid));
  EXPECT_TRUE(failsWith(launch("", {.grid = {0, 1, 1}}), kInvalid));
  EXPECT_TRUE(failsWith(launch("", {.dynamicSharedBytes = 1 << 16}), kInvalid));
}

/// 64 threads in each of 2 blocks, with d0 at `in` plus `stride` bytes a
/// thread.
Counters countStrided(const std::string &body, unsigned stride) {
  auto counters = Harness().run("mad.wide.u32 d0, gid, " +
                                    std::to_string(stride) + ", in;" + body,
                                64, 2);
  EXPECT_TRUE(succeeds(counters));
  return counters.value_or(Counters());
}

TEST(Counters, SectorsAndWidths) {
  Counters wide =
      countStrided("ld.global.nc.v4.b32 {r0, r1, r2, r3}, [d0];"
                   "lop3.b32 r0, r0, r1, r2, 0xfe; or.b32 r0, r0, r3;"
                   "st.global.b32 [mine], r0;",
                   16);
  EXPECT_EQ(wide.loads.bytes, 2048u);
  EXPECT_EQ(wide.loads.requests, 4u);
  EXPECT_EQ(wide.loads.getRequestRatio(), 1);
  EXPECT_EQ(wide.loadsByWidth, (std::array<uint64_t, 5>{0, 0, 0, 0, 128}));
  EXPECT_EQ(wide.stores.bytes, 512u);
  EXPECT_EQ(wide.stores.blockSectors, 16u);

  // The second load finds its sectors in the block's cache.
  Counters pairs =
      countStrided("ld.global.b32 r0, [d0]; ld.global.b32 r0, [d0+4];", 8);
  EXPECT_EQ(pairs.loads.getRequestRatio(), 2);
  EXPECT_EQ(pairs.loads.getBlockRatio(), 1);
  EXPECT_EQ(countStrided("ld.global.b16 h0, [d0];", 64).loads.getBlockRatio(),
            16);

  Counters same = countStrided("ld.global.b32 r0, [d0];", 0);
  EXPECT_EQ(same.loads.bytes, 4u);
  EXPECT_EQ(same.loads.requestSectors, 4u);
  EXPECT_EQ(same.loads.blockSectors, 2u);
}

TEST(Counters, BankConflicts) {
  auto count = [](const std::string &store, unsigned stride) {
    auto counters = Harness().run("mov.u32 r1, tile; mad.lo.u32 r1, tid, " +
                                      std::to_string(stride) + ", r1;" + store,
                                  32, 1, ".shared .align 16 .b8 tile[8192];");
    EXPECT_TRUE(succeeds(counters));
    return counters.value_or(Counters()).bankConflicts;
  };
  const std::string word = "st.shared.b32 [r1], 1;";
  EXPECT_EQ(count(word, 0), 0u);
  EXPECT_EQ(count(word, 4), 0u);
  EXPECT_EQ(count(word, 8), 1u);
  EXPECT_EQ(count(word, 128), 31u);
  EXPECT_EQ(count(word, 132), 0u);
  EXPECT_EQ(count("st.shared.b8 [r1], 1;", 1), 0u);
  EXPECT_EQ(count("st.shared.b64 [r1], 1;", 8), 0u);
  EXPECT_EQ(count("st.shared.v2.b64 [r1], {1, 1};", 16), 0u);
  EXPECT_EQ(count("st.shared.v2.b64 [r1], {1, 1};", 32), 4u);
}

TEST(Counters, Instructions) {
  Counters base = countStrided("", 0);
  Counters more = countStrided(R"(
      setp.ge.u32 p0, tid, 8;
      @p0 bra skip;
      mov.b32 r0, 1;
    skip:)",
                               0);
  // Of each block's two warps, only the first issues the mov.
  EXPECT_EQ(more.issuedInstructions - base.issuedInstructions, 2u * 5 * 32);
  EXPECT_EQ(more.activeInstructions - base.activeInstructions,
            2u * (64 + 56 + 8));
}

/// One block of 1,024 threads reads `bytes` twice, and writes one word a
/// thread.
Counters readTwice(uint32_t bytes) {
  Harness harness({.multiprocessors = 1});
  harness.in = harness.upload(std::vector<uint32_t>(bytes / 4));
  harness.out = harness.allocate(4096);
  std::string size = std::to_string(bytes);
  return harness
      .run("mul.lo.u32 r1, tid, 4;\n"
           "again: rem.u32 r2, r1, " +
               size +
               "; cvt.u64.u32 d1, r2;"
               "add.u64 d1, d1, in; ld.global.b32 r3, [d1]; add.u32 r1, r1, "
               "4096;"
               "bar.sync 0; setp.lt.u32 p1, r1, " +
               std::to_string(2 * bytes) +
               "; @p1 bra again;\n"
               "st.global.b32 [mine], r3;",
           1024)
      .value();
}

TEST(Counters, ASecondReadIsFreeOnlyIfItFitsInL2) {
  Counters fits = readTwice(256 << 10), spills = readTwice(512 << 10);
  EXPECT_EQ(fits.loads.getMemoryRatio(), 1);
  EXPECT_EQ(spills.loads.getMemoryRatio(), 2);
  EXPECT_EQ(spills.loads.getBlockRatio(), 1);
  EXPECT_EQ(spills.stores.getMemoryRatio(), 1);
}

TEST(Counters, IssuesByLine) {
  Counters counters = readTwice(40 << 10);
  EXPECT_EQ(counters.issuesByLine[2], 32u);
  EXPECT_EQ(counters.issuesByLine[3], 32u * 20);
}

TEST(Counters, Describe) {
  Counters counters = {.loads = {4000, 8, 250, 126, 130},
                       .loadsByWidth = {0, 0, 8, 0, 248},
                       .sharedRequests = 9,
                       .bankConflicts = 2,
                       .issuedInstructions = 4160,
                       .activeInstructions = 3050};
  EXPECT_EQ(
      describe(counters, 1000),
      (std::vector<std::string>{
          std::string("global loads: 4000 bytes needed; sectors moved: ") +
              "250 by request (2.00x), 126 by block (1.01x), 130 past L2 "
              "(1.04x)",
          "global stores: none", "load widths: 248 x 16 B, 8 x 4 B",
          "bank conflicts: 2 in 9 shared requests",
          std::string("instructions: 4160 issued, 3050 active; ") +
              "per element: 4.16 issued, 3.05 active"}));
}

} // namespace
} // namespace tile::ptxsim
