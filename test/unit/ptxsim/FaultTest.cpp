//===- FaultTest.cpp - Planted faults, and their sound twins --------------===//

#include "Harness.h"

namespace tile::ptxsim {
namespace {

using enum FaultKind;

/// Runs with r1 at the thread's word of a shared array of 64 words.
Expected<Counters> run(const std::string &body, uint32_t threads = 64,
                       uint32_t blocks = 1, uint64_t seed = 1) {
  return Harness({.seed = seed})
      .run("mov.u32 r1, tile; mad.lo.u32 r1, tid, 4, r1;" + body, threads,
           blocks, ".shared .align 4 .b8 tile[256]; .shared .b32 flag;");
}

TEST(Faults, OutOfBounds) {
  EXPECT_TRUE(failsWith(run("st.global.b32 [mine+4], 0;"), OutOfBounds,
                        "kernel 'test', PTX line 2, thread 63 of block 0: "
                        "out-of-bounds 4-byte global store at byte 256 of an "
                        "allocation of 256 bytes"));
  EXPECT_TRUE(failsWith(run("ld.b8 r0, [in+-1];"), OutOfBounds, "byte -1"));
  EXPECT_TRUE(failsWith(run("mov.b64 d0, 0; atom.add.u32 r0, [d0], 1;"),
                        OutOfBounds, "no allocation"));
  EXPECT_TRUE(
      failsWith(run("st.shared.b32 [r1+4], 0;"), OutOfBounds, "'tile'"));
  EXPECT_TRUE(failsWith(run(".local .b32 x; st.local.b32 [x+4], 0;"),
                        OutOfBounds, "local store"));
  EXPECT_TRUE(failsWith(run("ld.param.b32 r0, [out_+8];"), OutOfBounds));

  Harness harness;
  harness.in = harness.uploadZeros(3);
  EXPECT_TRUE(
      failsWith(harness.run("ld.v4.b32 {r0, r1, r2, r3}, [in];"), OutOfBounds));
  ASSERT_TRUE(succeeds(harness.simulator.free(harness.in)));
  harness.uploadZeros(3);
  EXPECT_TRUE(failsWith(harness.run("ld.b32 r0, [in];"), OutOfBounds));
}

TEST(Faults, SpareTheFillerOfWidenedLoads) {
  auto onThreeWords = [](const std::string &body) {
    Harness harness;
    harness.in = harness.uploadZeros(3);
    return harness.run(body);
  };
  const std::string load = "ld.v4.b32 {r0, r1, r2, r3}, [in];";
  const std::string useLast = "st.b32 [mine], r3;";
  EXPECT_TRUE(succeeds(onThreeWords(load + "st.b32 [mine], r2;")));
  EXPECT_TRUE(
      failsWith(onThreeWords(load + useLast + "mov.b32 r4, r0;"), OutOfBounds));

  const std::string half = "st.shared.b16 [r1], 1;";
  const std::string whole = "ld.shared.b32 r0, [r1]; st.b32 [mine], r0;";
  const std::string pragma = R"(.pragma "used_bytes_mask 0x3";)";
  EXPECT_TRUE(succeeds(run(half + pragma + whole)));
  EXPECT_TRUE(failsWith(run(half + pragma + whole + whole), Uninitialised));
}

TEST(Faults, Misaligned) {
  EXPECT_TRUE(failsWith(run("ld.global.b32 r0, [in+2];"), Misaligned));
  EXPECT_TRUE(failsWith(run("ld.global.v2.b64 {d0, d1}, [in+8];"), Misaligned));
  // The array only asked for 4 bytes.
  EXPECT_TRUE(failsWith(run("st.shared.b64 [tile], 0;"), Misaligned));
  EXPECT_TRUE(failsWith(
      Harness().launch(".version 8.0 .target sm_90 .address_size 64 .entry f("
                       ".param .u64 .ptr .global .align 16 p) { ret; }",
                       "f", {}, 0x1008ULL),
      Misaligned, ".align 16"));
}

TEST(Faults, Uninitialised) {
  EXPECT_TRUE(failsWith(run("ld.global.b32 r0, [mine];"), Uninitialised));
  EXPECT_TRUE(failsWith(run("red.add.u32 [mine], 1;"), Uninitialised));
  EXPECT_TRUE(failsWith(run("st.shared.b16 [r1], 0; ld.shared.b32 r0, [r1];"),
                        Uninitialised));
  EXPECT_TRUE(
      failsWith(run(".local .b32 x; ld.local.b32 r0, [x];"), Uninitialised));
  // A block doesn't inherit the shared memory of the one before.
  EXPECT_TRUE(failsWith(run("setp.eq.u32 p0, bid, 0; @p0 st.shared.b32 [r1], 0;"
                            "ld.shared.b32 r0, [r1];",
                            64, 2, 0),
                        Uninitialised, "block 1"));
  EXPECT_TRUE(succeeds(run("st.global.b32 [mine], r9;")));

  Harness harness;
  std::array<std::byte, 8> bytes = {};
  harness.in = harness.allocate(8);
  EXPECT_TRUE(failsWith(harness.simulator.read(harness.in, bytes),
                        Uninitialised, "byte 0"));
  // Five bytes, padded to two words.
  ASSERT_TRUE(succeeds(harness.simulator.write(harness.in, {bytes.data(), 5})));
  EXPECT_TRUE(succeeds(harness.run("ld.b32 r0, [in+4];")));
  EXPECT_TRUE(failsWith(harness.run("ld.b8 r0, [in+5];"), Uninitialised));
}

TEST(Faults, CopiesMaySpanGapsButNotEndInOne) {
  Harness harness;
  ASSERT_TRUE(succeeds(harness.run("st.b32 [out], 1; st.b32 [out+8], 2;", 4)));
  EXPECT_EQ(harness.download(harness.out, 3),
            (std::vector<uint32_t>{1, 0x7b7b7b7b, 2}));
  std::array<std::byte, 16> all;
  EXPECT_TRUE(failsWith(harness.simulator.read(harness.out, all), Uninitialised,
                        "byte 15"));
}

TEST(Faults, SharedRaces) {
  const std::string fill = "st.shared.b32 [r1], tid; bar.sync 0;";
  const std::string write = "st.shared.b32 [r1], 99;";
  auto readLane = [](const char *flip) {
    return std::string("mov.u32 r3, tile; xor.b32 r2, tid, ") + flip +
           "; mad.lo.u32 r2, r2, 4, r3; ld.shared.b32 r0, [r2];";
  };
  const std::string warpBarrier = "bar.warp.sync -1;";

  EXPECT_TRUE(succeeds(run(fill + readLane("32") + "bar.sync 0;" + write)));
  EXPECT_TRUE(failsWith(run(fill + readLane("32") + write), SharedRace));
  // Lanes of a warp don't run in step, and a shuffle orders no memory.
  EXPECT_TRUE(failsWith(run(write + readLane("1")), SharedRace, "the write"));
  EXPECT_TRUE(
      failsWith(run(fill + readLane("1") + write), SharedRace, "the read"));
  EXPECT_TRUE(failsWith(
      run(write + "shfl.sync.idx.b32 r0, tid, 0, 31, -1;" + readLane("1")),
      SharedRace));
  EXPECT_TRUE(
      succeeds(run(write + warpBarrier + readLane("1") + warpBarrier + fill)));
  EXPECT_TRUE(
      failsWith(run(fill + write + warpBarrier + readLane("32")), SharedRace));

  EXPECT_TRUE(failsWith(run("st.shared.b32 [flag], tid;"), SharedRace));
  EXPECT_TRUE(succeeds(run("st.shared.b32 [flag], 1;")));
  EXPECT_TRUE(succeeds(run(fill + "red.shared.add.u32 [tile], 1;")));
  EXPECT_TRUE(failsWith(
      run(fill + "red.shared.add.u32 [tile], 1; ld.shared.b32 r0, [tile];"),
      SharedRace));
  // Neighbouring bytes are separate, even of a word once accessed whole.
  EXPECT_TRUE(succeeds(run(
      fill + "mov.u32 r2, tile; add.u32 r2, r2, tid; st.shared.b8 [r2], 7;")));
}

TEST(Faults, ThreadsMayStoreOneValueAgainAndAgain) {
  std::string store = "st.shared.b32 [tile], 7;";
  EXPECT_TRUE(succeeds(run(store + store)));
}

TEST(Faults, DivergentBarriers) {
  for (const char *split : {"5", "32"}) {
    std::string test = std::string("setp.lt.u32 p0, tid, ") + split + ";";
    EXPECT_TRUE(failsWith(run(test + "@p0 bar.sync 0;"), DivergentBarrier,
                          "exited without reaching it"));
    EXPECT_TRUE(failsWith(run(test + "@p0 bar.sync 0; @!p0 bar.sync 0;"),
                          DivergentBarrier, "waits at another"));
    // Without .aligned, only the barrier's number must agree.
    EXPECT_TRUE(
        succeeds(run(test + "@p0 barrier.sync 0; @!p0 barrier.sync 0;")));
    EXPECT_TRUE(
        failsWith(run(test + "@p0 barrier.sync 0; @!p0 barrier.sync 1;"),
                  DivergentBarrier));
  }
}

/// Each thread of two clusters stores its word, and then reads that of the
/// block whose index differs by `flip`.
static Expected<Counters> exchangeInClusters(const std::string &between,
                                             int flip = 1,
                                             uint32_t blocks = 4) {
  Harness harness;
  std::string body = "st.global.b32 [mine], gid;" + between +
                     "xor.b32 r0, gid, " + std::to_string(64 * flip) +
                     "; mad.wide.u32 d0, r0, 4, out; ld.global.b32 r1, [d0];"
                     "setp.ne.u32 p7, r0, r1; @p7 trap;";
  uint64_t out = harness.uploadZeros(256);
  return harness.launch(
      makeModule(body, "", ".explicitcluster .reqnctapercluster 2"), "test",
      {{blocks, 1, 1}, {64, 1, 1}}, out, out);
}

TEST(Faults, Clusters) {
  const std::string arrive = "barrier.cluster.arrive;",
                    wait = "barrier.cluster.wait;";
  EXPECT_TRUE(succeeds(exchangeInClusters(arrive + wait)));
  EXPECT_TRUE(succeeds(
      exchangeInClusters(arrive + "bar.sync 0;" + wait + arrive + wait)));
  EXPECT_TRUE(
      failsWith(exchangeInClusters("barrier.cluster.arrive.relaxed;" + wait),
                GlobalRace));
  // A store after arriving isn't released, and other clusters aren't waited
  // for.
  EXPECT_TRUE(failsWith(
      exchangeInClusters(arrive +
                         "st.global.b32 [mine], 7; st.global.b32 [mine], gid;" +
                         wait),
      GlobalRace));
  EXPECT_FALSE(exchangeInClusters(arrive + wait, 2));
  EXPECT_FALSE(exchangeInClusters(arrive));

  EXPECT_TRUE(
      failsWith(exchangeInClusters(wait), DivergentBarrier, "never arrive"));
  EXPECT_TRUE(failsWith(exchangeInClusters(arrive + arrive), DivergentBarrier,
                        "again"));
  EXPECT_TRUE(succeeds(exchangeInClusters(
      "and.b32 r2, bid, 1; setp.eq.u32 p0, r2, 1; @p0 exit;" + arrive + wait,
      0)));
  EXPECT_TRUE(failsWith(exchangeInClusters(arrive + wait, 1, 3),
                        InvalidArgument, "whole clusters"));
}

TEST(Faults, LargeSharedMemoryMustBeAllowed) {
  auto launch = [](uint32_t bytes, std::optional<uint32_t> allowed) {
    Harness harness;
    return harness.launch(
        makeModule("st.shared.b32 [all + 99996], 1;",
                   ".extern .shared .b8 all[];"),
        "test", {.dynamicSharedBytes = bytes, .allowedSharedBytes = allowed},
        uint64_t{0}, uint64_t{0});
  };
  EXPECT_TRUE(succeeds(launch(100000, 100000)));
  EXPECT_TRUE(failsWith(launch(99996, 100000), OutOfBounds));
  EXPECT_TRUE(failsWith(launch(100000, {}), InvalidArgument, "limit is 49152"));
  EXPECT_TRUE(
      failsWith(launch(240000, 240000), InvalidArgument, "limit is 232448"));
}

TEST(Faults, InactiveLanes) {
  auto inHalf = [](const std::string &code) {
    return run("setp.lt.u32 p0, tid, 16; @p0 " + code, 32);
  };
  EXPECT_TRUE(succeeds(inHalf("shfl.sync.bfly.b32 r0, tid, 8, 31, 0xffff;")));
  EXPECT_TRUE(failsWith(inHalf("shfl.sync.down.b32 r0, tid, 8, 31, 0xffff;"),
                        InactiveLane, "reads lane 16"));
  EXPECT_TRUE(failsWith(inHalf("shfl.sync.down.b32 r0, tid, 8, 31, -1;"),
                        InactiveLane, "reads lane 16"));
  EXPECT_TRUE(failsWith(inHalf("shfl.sync.bfly.b32 r0, tid, 1, 31, 0xff;"),
                        InactiveLane, "not in its member mask"));
  EXPECT_TRUE(failsWith(inHalf("vote.sync.any.pred p1, p0, -1; bar.sync 0;"),
                        InactiveLane, "not every lane"));
  EXPECT_TRUE(failsWith(run("shfl.sync.bfly.b32 r0, tid, 16, 31, -1;", 48),
                        InactiveLane, "thread 32"));
}

TEST(Faults, TrapsAndHangs) {
  EXPECT_TRUE(
      failsWith(run("setp.eq.u32 p0, tid, 7; @p0 trap;"), Trap, "thread 7"));
  Harness harness({.maxInstructionsPerBlock = 10000});
  EXPECT_TRUE(failsWith(harness.run("again: bra again;"), Timeout));
  EXPECT_TRUE(succeeds(harness.run("")));
}

/// Each block waits for the one before it, by the number in `r1`.
static std::string
passAlong(const std::string &number,
          const std::string &retry = "nanosleep.u32 50; @p1 bra again;") {
  return number + R"( mad.wide.u32 d0, r1, 4, in; mov.u32 r0, 0;
      setp.eq.u32 p0, r1, 0; @p0 bra done;
    again:
      ld.relaxed.gpu.b32 r0, [d0]; setp.eq.u32 p1, r0, 0; )" +
         retry + R"(
    done:
      add.u32 r0, r0, 1; st.relaxed.gpu.b32 [d0+4], r0;)";
}

TEST(Faults, BlocksThatWaitForEachOther) {
  const std::string inOrder = "atom.relaxed.gpu.add.u32 r1, [in], 1;";
  auto count = [](const std::string &body, uint64_t seed) {
    Harness harness({.seed = seed});
    return harness.run(body, 1, 50).map([&](const Counters &) {
      return harness.download(harness.in, 51)[50];
    });
  };
  for (uint64_t seed = 1; seed < 4; ++seed) {
    EXPECT_EQ(count(passAlong(inOrder), seed).value_or(0), 50);
    // Blocks don't start in the order of their indices.
    EXPECT_TRUE(failsWith(count(passAlong("mov.u32 r1, bid;"), seed), Deadlock,
                          "no running block"));
    // One that gives up has read a stale value.
    EXPECT_LT(
        count(passAlong(inOrder +
                            "mov.u32 r2, 0; idle: ld.relaxed.gpu.b32 r3, [in];"
                            "add.u32 r2, r2, 1; and.b32 r3, r1, 3; setp.lt.u32 "
                            "p2, r2, r3;"
                            "@p2 bra idle;",
                        ""),
              seed)
            .value_or(50),
        50);
  }
}

TEST(Faults, RacesBetweenBlocks) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    EXPECT_TRUE(failsWith(run("st.b32 [out], bid;", 1, 2, seed), GlobalRace));
    // Whichever of the read and the write runs first.
    EXPECT_TRUE(failsWith(run("ld.b32 r0, [in]; setp.eq.u32 p0, bid, 2;"
                              "bar.sync 0; @p0 st.b32 [in], 1;",
                              8, 3, seed),
                          GlobalRace));
  }
  EXPECT_TRUE(succeeds(run("red.gpu.add.u32 [in], 1;", 8, 2)));
  EXPECT_TRUE(failsWith(run("red.cta.add.u32 [in], 1;", 8, 2), GlobalRace));
  EXPECT_TRUE(failsWith(run("st.b32 [mine], 1; ld.global.nc.b32 r0, [mine];"),
                        GlobalRace, "ld.global.nc"));
}

TEST(Faults, ASwapOwnsOnlyTheBytesThatItChanges) {
  // Block 0 stores byte 1 of a word, and block 1 swaps in `desired`.
  auto swap = [](const std::string &desired, uint64_t seed) {
    return run("setp.eq.u32 p0, bid, 0; @p0 st.b8 [in+1], 5;"
               "@!p0 atom.cas.b32 r0, [in], 0, " +
                   desired + ";",
               1, 2, seed);
  };
  for (uint64_t seed = 0; seed < 4; ++seed) {
    EXPECT_TRUE(succeeds(swap("0x70007", seed)));
    EXPECT_TRUE(failsWith(swap("0x700", seed), GlobalRace));
  }
  std::string first = "st.b8 [mine], 0; atom.cas.b32 r0, [mine], 0, ";
  EXPECT_TRUE(succeeds(run(first + "7;")));
  EXPECT_TRUE(failsWith(run(first + "0x700;"), Uninitialised));
  EXPECT_TRUE(failsWith(run(first + "7; ld.b8 r0, [mine+1];"), Uninitialised));
}

/// Every thread stores a partial, and the block that takes the last ticket
/// adds them up. Each member is a step that a test can change.
struct SplitSum {
  static constexpr uint32_t kThreads = 64, kBlocks = 7;
  std::string afterStores = "bar.sync 0;";
  std::string release = "fence.acq_rel.gpu;";
  std::string takeTicket = "atom.relaxed.gpu.global.add.u32 r0, [in], 1;";
  std::string acquire = "fence.acq_rel.gpu;";
  std::string reset = "st.global.b32 [in], 0;";
  std::string afterTicket = "bar.sync 0;";

  Expected<Counters> run(Harness &harness) const {
    return harness.run(R"(
        st.shared.b32 [last], 0; bar.sync 0;
        st.global.b32 [mine], gid;)" +
                           afterStores + R"(
        setp.ne.u32 p0, tid, 0; @p0 bra wait;)" +
                           release + takeTicket + acquire + R"(
        setp.ne.u32 p1, r0, 6; @p1 bra wait;
        st.shared.b32 [last], 1;)" +
                           reset + "wait:" + afterTicket + R"(
        ld.shared.b32 r0, [last]; setp.eq.u32 p0, r0, 0; @p0 ret;
        mad.wide.u32 d0, tid, 4, out; mov.b32 r1, 0;
      next:
        ld.global.b32 r2, [d0]; red.global.add.u32 [in+4], r2;
        add.u64 d0, d0, 256; add.u32 r1, r1, 1; setp.lt.u32 p0, r1, 7;
        @p0 bra next;)",
                       kThreads, kBlocks, ".shared .b32 last;");
  }
};

void expectSound(const SplitSum &sum) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Harness harness({.seed = seed});
    // Twice, as scratch is reused.
    ASSERT_TRUE(succeeds(sum.run(harness)));
    ASSERT_TRUE(succeeds(sum.run(harness)));
    EXPECT_EQ(harness.download(harness.in, 2),
              (std::vector<uint32_t>{0, 447 * 448}));
  }
}

void expectRace(const SplitSum &sum, FaultKind kind = GlobalRace) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    // Stale partials from an earlier launch would even give the right sum.
    Harness harness({.seed = seed});
    ASSERT_TRUE(succeeds(SplitSum().run(harness)));
    EXPECT_TRUE(failsWith(sum.run(harness), kind)) << "seed " << seed;
  }
}

TEST(SplitSums, AcceptSoundOrderings) {
  expectSound({});
  expectSound({.reset = "atom.global.exch.b32 r0, [in], 0;"});
  expectSound({.afterStores = "membar.gl; bar.sync 0; ",
               .release = "membar.gl;",
               .acquire = "membar.sys;"});
  expectSound({.release = "",
               .takeTicket = "atom.acq_rel.gpu.inc.u32 r0, [in], 6;",
               .acquire = "",
               .reset = ""});
}

TEST(SplitSums, NeedEveryStep) {
  expectRace({.afterStores = ""});
  expectRace({.release = ""});
  expectRace({.acquire = ""});
  expectRace({.afterTicket = ""}, SharedRace);
}

TEST(SplitSums, NeedTheDevicesScope) {
  expectRace({.release = "fence.acq_rel.cta;"});
  expectRace({.acquire = "membar.cta;"});
  expectRace({.takeTicket = "atom.relaxed.cta.add.u32 r0, [in], 1;"});
}

TEST(SplitSums, NeedAnUnbrokenChainOfAtomics) {
  // A store that rewrites the ticket drops what earlier blocks released.
  expectRace({.takeTicket = "ld.relaxed.gpu.b32 r0, [in]; add.u32 r1, r0, 1;"
                            "st.relaxed.gpu.b32 [in], r1;"});
}

} // namespace
} // namespace tile::ptxsim
