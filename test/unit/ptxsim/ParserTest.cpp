//===- ParserTest.cpp - What is refused -----------------------------------===//

#include "Harness.h"

#include <random>

namespace tile::ptxsim {
namespace {

testing::AssertionResult isRefused(const std::string &body,
                                   std::string_view message,
                                   const std::string &declarations = "") {
  return failsWith(Simulator().loadModule(makeModule(body, declarations)),
                   FaultKind::InvalidPtx, message);
}

TEST(Parser, RefusesWhatItDoesNotImplement) {
  EXPECT_TRUE(isRefused("ret;\nwgmma.fence.sync.aligned;",
                        "PTX line 3: unknown instruction "
                        "'wgmma.fence.sync.aligned'"));
  EXPECT_TRUE(isRefused("min.xorsign.abs.f32 r0, r1, r2;", "'.xorsign'"));
  EXPECT_TRUE(isRefused("bar.sync 1, 64;", "part of a block"));
  EXPECT_TRUE(isRefused("mov.u32 r0, %clock;", "unknown name '%clock'"));
  EXPECT_TRUE(isRefused("call f;", "recursive", ".func f { call f; }"));
  EXPECT_TRUE(isRefused("call f;", "not defined", ".extern .func f;"));
}

TEST(Parser, RefusesMalformedInstructions) {
  EXPECT_TRUE(isRefused("add.ftz.f64 d0, d1, d2;", "'.ftz'"));
  EXPECT_TRUE(isRefused("add.rn.rz.f32 r0, r1, r2;", "'.rz'"));
  EXPECT_TRUE(isRefused("add.rz.f16 h0, h1, h2;", "'.rz'"));
  EXPECT_TRUE(isRefused("cvt.f16.f32 h0, r1;", "rn rz rm rp"));
  EXPECT_TRUE(isRefused("add.b32 r0, r1, r2;", "expected a type"));
  EXPECT_TRUE(isRefused("add.s32 r0, r1;", "too few operands"));
  EXPECT_TRUE(isRefused("add.s32 r0, r1, r2, r3;", "expected 3 operands"));
  EXPECT_TRUE(isRefused("add.s32 r0, r1, d2;", "has 64 bits, expected 32"));
  EXPECT_TRUE(isRefused("mov.u32 %tid.x, 1;", "must be a data register"));
  EXPECT_TRUE(isRefused("mov.b32 r16, 0;", "unknown name 'r16'"));
  EXPECT_TRUE(isRefused("mov.b32 r0, 0x;", "malformed number"));
  EXPECT_TRUE(isRefused("ld.v4.b32 {r0, r1}, [in];", "vector's length"));
  EXPECT_TRUE(isRefused("st.param.b32 [in_], 0;", "read-only"));
  EXPECT_TRUE(isRefused("{ inner: ret; } bra inner;", "unknown label 'inner'"));
}

TEST(Parser, HoldsInstructionsAndModulesToTheirTargets) {
  std::string ptx = makeModule("max.NaN.f32 r0, r1, r2;");
  EXPECT_TRUE(failsWith(Simulator({.computeCapability = 80}).loadModule(ptx),
                        FaultKind::TargetTooNew, "sm_90"));
  ptx.replace(ptx.find("sm_90"), 5, "sm_75");
  EXPECT_TRUE(failsWith(Simulator().loadModule(ptx), FaultKind::InvalidPtx,
                        "needs sm_80"));
}

TEST(Parser, BoundsItsWork) {
  EXPECT_TRUE(isRefused(std::string(100000, '{') + std::string(100000, '}'),
                        "nested too deeply"));
  EXPECT_TRUE(isRefused(".local .b64 x[4294967296][4294967296];", "at most"));
  std::string doubling = ".func f0 { " + std::string(10000, ';') + " }";
  for (int i = 1; i <= 60; ++i) {
    std::string call = " call f" + std::to_string(i - 1) + ";";
    doubling.append(".func f").append(std::to_string(i)).append(" {");
    doubling.append(call).append(call).append("}");
  }
  EXPECT_TRUE(isRefused("call f60;", "too much code", doubling));
}

TEST(Parser, AnswersDamagedTextWithAFault) {
  const std::string sound = makeModule(
      R"(.local .b32 x; top: .pragma "nounroll"; /* c */
      ld.global.v2.b32 {r0, r1}, [in+8]; mov.b32 {h0, h1}, r0;
      shfl.sync.down.b32 r2|p0, r1, 1, 31, -1; @!p0 bra end;
      { .param .b32 a; st.param.b32 [a], r2; call f, (a); }
      end: st.shared.b32 [s+4], 0; bar.sync 0; fma.rz.f32 r0, r1, 0f3f800000, r2;
      cvt.rzi.s16.f32 h0, r0; atom.add.u32 r0, [g], 1; st.local.b16 [x], h0;)",
      ".shared .b32 s[2]; .global .u32 g = 1; .func f(.param .b32 a) { ret; }");
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937 random(1);
  unsigned numRun = 0, numRefused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string ptx = sound;
    ptx.replace(random() % ptx.size(), random() % 4, sound,
                random() % sound.size(), random() % 4);
    Harness harness({.maxInstructionsPerBlock = 1000});
    uint64_t buffer = harness.uploadZeros(64);
    auto result =
        harness.launch(ptx, "test", {.block = {32, 1, 1}}, buffer, buffer);
    numRun += result.has_value();
    numRefused += bool(failsWith(result, FaultKind::InvalidPtx, "PTX line"));
  }
  EXPECT_GT(numRun, 100u);
  EXPECT_GT(numRefused, 2500u);
}

} // namespace
} // namespace tile::ptxsim
