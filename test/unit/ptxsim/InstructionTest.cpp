//===- InstructionTest.cpp - One thread's arithmetic ----------------------===//
//
// Every expected value is worked out from the ISA's definition.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <cfenv>
#include <cmath>

namespace tile::ptxsim {
namespace {

/// `code` finds its operands in registers 1 to 3 of each width, and leaves its
/// result in one of h0, r0, d0 and p0.
struct Case {
  std::string code;
  std::array<uint64_t, 3> operands;
  uint64_t expected;
};

void check(std::initializer_list<Case> cases) {
  for (const Case &test : cases) {
    Harness harness;
    harness.in = harness.upload(
        std::vector<uint64_t>(test.operands.begin(), test.operands.end()));
    harness.out = harness.allocate(8);
    auto result = harness.run(R"(
      ld.b16 h1, [in];    ld.b32 r1, [in];    ld.b64 d1, [in];
      ld.b16 h2, [in+8];  ld.b32 r2, [in+8];  ld.b64 d2, [in+8];
      ld.b16 h3, [in+16]; ld.b32 r3, [in+16]; ld.b64 d3, [in+16];
      setp.ne.b64 p1, d1, 0; setp.ne.b64 p2, d2, 0; setp.ne.b64 p3, d3, 0;
      mov.b16 h0, 0; mov.b32 r0, 0; mov.b64 d0, 0; mov.pred p0, 0;
      )" + test.code + R"(;
      cvt.u64.u16 d1, h0; cvt.u64.u32 d2, r0; selp.b64 d3, 1, 0, p0;
      or.b64 d0, d0, d1; or.b64 d0, d0, d2; or.b64 d0, d0, d3;
      st.b64 [out], d0;)",
                              1);
    ASSERT_TRUE(succeeds(result)) << test.code;
    uint64_t actual = harness.download<uint64_t>(harness.out, 1)[0];
    EXPECT_EQ(actual, test.expected)
        << test.code << std::hex << " on " << test.operands[0] << ", "
        << test.operands[1] << " gives " << actual;
  }
}

/// `code` has a `?` for the rounding; results are for rn, rz, rm and rp.
void checkRoundings(std::string code, std::array<uint64_t, 3> operands,
                    std::array<uint64_t, 4> expected) {
  size_t at = code.find('?');
  for (size_t i = 0; i < expected.size(); ++i) {
    code[at] = "nzmp"[i];
    check({{code, operands, expected[i]}});
  }
}

constexpr uint64_t kOnes = ~0ULL;
constexpr uint64_t kSign = 0x80000000, kOne = 0x3f800000, kTwo = 0x40000000,
                   kThree = 0x40400000, kHalfOfOne = 0x3f000000,
                   kLeastNormal = 0x00800000, kMax = 0x7f7fffff,
                   kInf = 0x7f800000, kNaN = 0x7fffffff;
constexpr uint64_t kSign64 = 1ULL << 63, kOne64 = 0x3ff0000000000000;

TEST(Instructions, IntegerArithmetic) {
  check({
      {"add.s16 h0, h1, h2", {0xffff, 2}, 1},
      {"add.s16x2 r0, r1, r2", {0x0001ffff, 0x00020001}, 0x00030000},
      {"add.sat.s32 r0, r1, r2", {0x7fffffff, 1}, 0x7fffffff},
      {"sub.sat.s32 r0, r1, r2", {kSign, 1}, kSign},
      {"sub.u64 d0, d1, d2", {0, 1}, kOnes},
      {"mul.lo.s32 r0, r1, -3", {5}, 0xfffffff1},
      {"mul.hi.u32 r0, r1, r2", {kOnes, kOnes}, 0xfffffffe},
      {"mul.hi.s32 r0, r1, r2", {kOnes, 2}, 0xffffffff},
      {"mul.hi.u64 d0, d1, d2", {kOnes, 16}, 15},
      {"mul.hi.s64 d0, d1, d2", {kSign64, 4}, kOnes - 1},
      {"mul.wide.s16 r0, h1, h2", {0x8000, 2}, 0xffff0000},
      {"mad.wide.u32 d0, r1, r2, d3", {kOnes, 2, 3}, 0x200000001},
      {"mad.hi.u16 h0, h1, h2, h3", {0x8000, 6, 1}, 4},
      {"div.s32 r0, r1, r2", {-7ULL, 2}, 0xfffffffd},
      {"rem.s32 r0, r1, r2", {-7ULL, 2}, 0xffffffff},
      {"div.u16 h0, h1, h2", {0xfff9, 2}, 0x7ffc},
      {"div.s64 d0, d1, d2", {kSign64, kOnes}, kSign64},
      {"rem.s64 d0, d1, d2", {kSign64, kOnes}, 0},
      {"div.u32 r0, r1, r2", {1, 0}, 0xffffffff},
      {"min.s16 h0, h1, h2", {0x8000, 1}, 0x8000},
      {"min.u64 d0, d1, d2", {kSign64, 1}, 1},
      {"max.s16x2 r0, r1, r2", {0x80000005, 0x0001ffff}, 0x00010005},
      {"max.u16x2 r0, r1, r2", {0x80000005, 0x0001ffff}, 0x8000ffff},
      {"abs.s16 h0, h1", {0xfffb}, 5},
      {"neg.s32 r0, r1", {1}, 0xffffffff},
      {"sad.s32 r0, r1, r2, r3", {-2ULL, 3, 10}, 15},
      {"dp4a.s32.u32 r0, r1, r2, r3", {0xff020304, 0xff010101, 300}, 54},
      {"dp2a.hi.u32.s32 r0, r1, r2, r3", {0x00030100, 0xff020000, 1}, 510},
      // An overflow mustn't show through a register's unused upper bits.
      {"add.u32 r4, r1, r1; shr.u32 r0, r4, 1", {0xc0000000}, 0x40000000},
  });
}

TEST(Instructions, CarryChains) {
  check({
      {"add.cc.u32 r4, r1, r2; addc.u32 r0, 5, 0", {kOnes, 1}, 6},
      {"add.cc.s64 d4, d1, d2; addc.cc.s64 d4, d1, 0; addc.s64 d0, 0, 0",
       {kOnes, 1},
       1},
      {"sub.cc.u32 r4, r1, r2; subc.u32 r0, 5, 0", {0, 1}, 4},
      {"sub.cc.u32 r4, r1, r2; subc.u32 r0, 5, 0", {1, 1}, 5},
      {"mad.lo.cc.u32 r4, r1, r2, r3; madc.hi.u32 r0, r1, r2, 0",
       {kOnes, 2, 2},
       2},
  });
}

TEST(Instructions, Bits) {
  check({
      {"xor.b16 h0, h1, 0x0ff0U", {0xff00}, 0xf0f0},
      {"not.b32 r0, r1", {0xff}, 0xffffff00},
      {"cnot.b16 h0, h1", {0x10000}, 1},
      {"lop3.b32 r0, r1, r2, r3, 0x1a", {0xf0, 0xcc, 0xaa}, 0x1a},
      {"and.pred p0, p1, !p2", {1, 0}, 1},
      {"xor.pred p0, p1, p2", {1, 1}, 0},
      {"not.pred p0, p1", {0}, 1},
      {"shl.b32 r0, r1, r2", {1, 32}, 0},
      {"shl.b64 d0, d1, r2", {1, 64}, 0},
      {"shr.s16 h0, h1, r2", {0x8000, 100}, 0xffff},
      {"shr.u16 h0, h1, r2", {0x8000, 3}, 0x1000},
      {"shf.l.wrap.b32 r0, r1, r2, r3", {0xa0000000, 1, 36}, 0x1a},
      {"shf.r.clamp.b32 r0, r1, r2, r3", {7, 9, 36}, 9},
      {"prmt.b32 r0, r1, r2, 0x7f40", {0x03020100, 0x87060504}, 0x87ff0400},
      {"prmt.b32.b4e r0, r1, r2, 1", {0x03020100, 0x07060504}, 0x06070001},
      {"bfe.u32 r0, r1, 4, 8", {0xabcd}, 0xbc},
      {"bfe.s32 r0, r1, 4, 8", {0xabcd}, 0xffffffbc},
      {"bfe.s32 r0, r1, 28, 8", {0x90000000}, 0xfffffff9},
      {"bfe.s64 d0, d1, 4, 0", {kOnes}, 0},
      {"bfi.b32 r0, r1, r2, 8, 4", {0xfa, 0x1111}, 0x1a11},
      {"popc.b64 r0, d1", {0xf00000000f}, 8},
      {"clz.b32 r0, r1", {0}, 32},
      {"clz.b64 r0, d1", {1}, 63},
      {"bfind.s32 r0, r1", {-5ULL}, 2},
      {"bfind.u32 r0, r1", {0}, 0xffffffff},
      {"bfind.shiftamt.u32 r0, r1", {0x100}, 23},
      {"brev.b32 r0, r1", {3}, 0xc0000000},
  });
}

TEST(Instructions, MovesAndNarrowLoads) {
  check({
      {"mov.b32 r0, {h1, h2}", {0x1111, 0x2222}, 0x22221111},
      {"mov.b64 d0, {h1, h2, h3, h1}", {1, 2, 3}, 0x0001000300020001},
      {"mov.b64 {_, r0}, d1", {0x1234567800000000}, 0x12345678},
      {"{ .reg .b16 h1; mov.b32 {h1, _}, r2; } mov.b16 h0, h1", {1, 2}, 1},
      {"mov.f32 r0, 1.5", {}, 0x3fc00000},
      {"mov.b64 d0, 0d3FF0000000000000", {}, kOne64},
      {"ld.global.s8 r0, [in]", {0x80}, 0xffffff80},
      {"ld.global.u8 r0, [in]", {0xff80}, 0x80},
      {"ld.global.v4.u8 {h4, h5, h0, h6}, [in]", {0x04030201}, 3},
      {"@!p1 mov.b32 r0, 7", {1}, 0},
  });
}

TEST(Instructions, Comparisons) {
  check({
      {"setp.lt.s32 p0, r1, r2", {kOnes, 0}, 1},
      {"setp.lo.u32 p0, r1, r2", {kOnes, 0}, 0},
      {"setp.hs.u16 p0, h1, h2", {5, 5}, 1},
      {"setp.eq.f32 p0, r1, r2", {kSign, 0}, 1},
      {"setp.lt.f32 p0, r1, r2", {kSign | kTwo, kSign | kOne}, 1},
      {"setp.ne.f32 p0, r1, r2", {kNaN, 0}, 0},
      {"setp.neu.f32 p0, r1, r2", {kNaN, 0}, 1},
      {"setp.geu.f64 p0, d1, d2", {0, kOne64}, 0},
      {"setp.num.f32 p0, r1, r2", {kInf, 0}, 1},
      {"setp.nan.bf16 p0, h1, h2", {0x7c01, 0}, 0},
      {"setp.nan.f16 p0, h1, h2", {0x7c01, 0}, 1},
      {"setp.gt.f32 p0, r1, r2", {1, 0}, 1},
      {"setp.gt.ftz.f32 p0, r1, r2", {1, 0}, 0},
      {"setp.gt.f16x2 p4|p0, r1, r2", {0x3c000000, 0x00003c00}, 1},
      {"setp.eq.or.s32 p4|p0, r1, r2, p3", {1, 1, 0}, 0},
      {"setp.eq.xor.s32 p0, r1, r2, !p3", {1, 1, 1}, 1},
      {"set.lt.u32.f32 r0, r1, r2", {0, kOne}, 0xffffffff},
      {"set.lt.f32.s32 r0, r1, r2", {0, 1}, kOne},
      {"set.gt.f16x2.f16x2 r0, r1, r2", {0x3c000000, 0x00003c00}, 0x3c000000},
      {"selp.b16 h0, h1, h2, p3", {1, 2, 0}, 2},
      {"testp.infinite.f32 p0, r1", {kSign | kInf}, 1},
      {"testp.finite.f32 p0, r1", {kNaN}, 0},
      {"testp.normal.f64 p0, d1", {0}, 1},
      {"testp.subnormal.f64 p0, d1", {1}, 1},
  });
}

TEST(Instructions, Roundings) {
  const std::string add = "add.r?.f32 r0, r1, r2";
  // 2^-24 is half an ulp of 1, and ties go to the even neighbour.
  checkRoundings(add, {kOne, 0x33800000}, {kOne, kOne, kOne, kOne + 1});
  checkRoundings(add, {kOne + 1, 0x33800000},
                 {kOne + 2, kOne + 1, kOne + 1, kOne + 2});
  constexpr uint64_t kMinusOne = kSign | kOne;
  checkRoundings(add, {kMinusOne, 1},
                 {kMinusOne, kMinusOne - 1, kMinusOne, kMinusOne - 1});
  checkRoundings(add, {kOne, kMinusOne}, {0, 0, kSign, 0});
  checkRoundings(add, {kSign, kSign}, {kSign, kSign, kSign, kSign});
  checkRoundings(add, {kMax, kMax}, {kInf, kMax, kMax, kInf});
  checkRoundings(add, {kInf, kSign | kInf}, {kNaN, kNaN, kNaN, kNaN});
  checkRoundings("sub.r?.f64 d0, d1, d2", {kOne64, 1},
                 {kOne64, kOne64 - 1, kOne64 - 1, kOne64});
  // (1 + u)^2 = 1 + 2u + u^2
  checkRoundings("mul.r?.f32 r0, r1, r1", {kOne + 1},
                 {kOne + 2, kOne + 2, kOne + 2, kOne + 3});
  checkRoundings("mul.r?.f64 d0, d1, d2", {kSign64 | 1, 1},
                 {kSign64, kSign64, kSign64 | 1, kSign64});
  checkRoundings("fma.r?.f32 r0, r1, r1, r2", {kOne + 1, kMinusOne + 2},
                 {0x28800000, 0x28800000, 0x28800000, 0x28800000});
  checkRoundings("fma.r?.f64 d0, d1, d1, d2", {1, kOne64},
                 {kOne64, kOne64, kOne64, kOne64 + 1});
  checkRoundings("div.r?.f32 r0, r1, r2", {kOne, kThree},
                 {0x3eaaaaab, 0x3eaaaaaa, 0x3eaaaaaa, 0x3eaaaaab});
  checkRoundings("rcp.r?.f32 r0, r1", {kSign | kThree},
                 {0xbeaaaaab, 0xbeaaaaaa, 0xbeaaaaab, 0xbeaaaaaa});
  checkRoundings("sqrt.r?.f32 r0, r1", {kTwo},
                 {0x3fb504f3, 0x3fb504f3, 0x3fb504f3, 0x3fb504f4});
}

TEST(Instructions, FlushToZero) {
  checkRoundings("add.r?.f32 r0, r1, r1", {1}, {2, 2, 2, 2});
  checkRoundings("add.r?.ftz.f32 r0, r1, r1", {kSign | 1},
                 {kSign, kSign, kSign, kSign});
  checkRoundings("add.r?.ftz.f32 r0, r1, r2", {kOne, 1},
                 {kOne, kOne, kOne, kOne});
  checkRoundings("sub.r?.ftz.f32 r0, r1, r2", {kLeastNormal, kLeastNormal + 1},
                 {kSign, kSign, kSign, kSign});
  // The result is flushed after rounding, which may have made it normal.
  checkRoundings("mul.r?.ftz.f32 r0, r1, r2", {kOne - 1, kLeastNormal},
                 {kLeastNormal, 0, 0, kLeastNormal});
  checkRoundings("fma.r?.ftz.f32 r0, r1, r2, r3", {kLeastNormal, kHalfOfOne, 0},
                 {0, 0, 0, 0});
  checkRoundings("div.r?.ftz.f32 r0, r1, r2", {kOne, 0x007fffff},
                 {kInf, kInf, kInf, kInf});
  checkRoundings("sqrt.r?.ftz.f32 r0, r1", {kSign | 1},
                 {kSign, kSign, kSign, kSign});
  check({
      {"max.ftz.f32 r0, r1, r2", {5, kSign}, 0},
      {"neg.ftz.f32 r0, r1", {1}, kSign},
      {"abs.ftz.f32 r0, r1", {kSign | 1}, 0},
      {"add.ftz.f16 h0, h1, h1", {0x0200}, 0},
      {"cvt.ftz.f32.f32 r0, r1", {kSign | 5}, kSign},
      {"cvt.ftz.f64.f32 d0, r1", {1}, 0},
      {"cvt.rp.ftz.f32.f64 r0, d1", {1}, 0},
      {"cvt.rpi.ftz.s32.f32 r0, r1", {1}, 0},
      // It concerns the f32 side only; 2^-24 is the least f16.
      {"cvt.rn.ftz.f16.f32 h0, r1", {0x33800000}, 1},
      {"cvt.ftz.f32.f16 r0, h1", {1}, 0x33800000},
  });
}

TEST(Instructions, OtherFloatOperations) {
  check({
      {"add.rn.f16 h0, h1, h2", {0x6800, 0x3c00}, 0x6800}, // 2048 + 1
      {"add.rn.f16x2 r0, r1, r2", {0x7bff3c00, 0x7bff3c00}, 0x7c004000},
      {"mul.rn.bf16x2 r0, r1, r2", {0x40403f81, 0x40003f81}, 0x40c03f82},
      {"fma.rn.relu.bf16 h0, h1, h2, h3", {0xbf80, 0x4000, 0x3f80}, 0},
      {"add.sat.f32 r0, r1, r1", {kOne}, kOne},
      {"mul.sat.f32 r0, r1, r2", {kInf, 0}, 0},
      {"min.f32 r0, r1, r2", {0, kSign}, kSign},
      {"max.f64 d0, d1, d2", {0, kSign64}, 0},
      {"min.f32 r0, r1, r2", {kNaN, kOne}, kOne},
      {"min.NaN.f32 r0, r1, r2", {kOne, kInf + 1}, kNaN},
      {"max.NaN.f16x2 r0, r1, r2", {0x7e00bc00, 0x3c00c000}, 0x7fffbc00},
      {"neg.bf16x2 r0, r1", {0x80000001}, 0x00008001},
      {"copysign.f32 r0, r1, r2", {kSign, kTwo}, kSign | kTwo},
      {"ex2.approx.f32 r0, r1", {0xc3150000}, 1}, // -149
      {"ex2.approx.ftz.f32 r0, r1", {0xc3150000}, 0},
      {"ex2.approx.f32 r0, r1", {kSign}, kOne},
      {"lg2.approx.f32 r0, r1", {0}, kSign | kInf},
      {"rsqrt.approx.f32 r0, r1", {kInf}, 0},
      {"sqrt.approx.f32 r0, r1", {kSign}, kSign},
      {"sqrt.rn.f32 r0, r1", {0x3e800000}, kHalfOfOne},
      {"sin.approx.f32 r0, r1", {kInf}, kNaN},
      {"cos.approx.f32 r0, r1", {0}, kOne},
      {"tanh.approx.f16x2 r0, r1", {0xfc007c00}, 0xbc003c00},
      {"div.approx.f32 r0, r1, r1", {kMax}, 0},
      {"rcp.approx.ftz.f64 d0, d1", {0x4008000000000000}, 0x3fd5555500000000},
  });
}

/// Each result is within the ISA's bound, and the worst on each side are near
/// it.
TEST(Instructions, ApproximationsAreAsWrongAsTheyMayBe) {
  struct Function {
    const char *code;
    double (*compute)(double);
    double relative, absolute, ulps;
  };
  const Function functions[] = {
      {"sqrt.approx.f32 r2, r1", std::sqrt, 0x1p-23, 0, 0},
      {"rsqrt.approx.f32 r2, r1", [](double x) { return 1 / std::sqrt(x); },
       std::exp2(-22.9), 0, 0},
      {"rcp.approx.f32 r2, r1", [](double x) { return 1 / x; }, 0, 0, 1},
      {"div.full.f32 r2, 3.0, r1", [](double x) { return 3 / x; }, 0, 0, 2},
      {"div.approx.f32 r2, 3.0, r1", [](double x) { return 3 / x; }, 0, 0, 2},
      {"ex2.approx.f32 r2, r1", std::exp2, 0, 0, 2},
      {"lg2.approx.f32 r2, r1", std::log2, 0x1p-22, 0, 0},
      {"tanh.approx.f32 r2, r1", std::tanh, 0x1p-11, 0, 0},
      {"sin.approx.f32 r2, r1", std::sin, 0, std::exp2(-20.5), 0},
      {"cos.approx.f32 r2, r1", std::cos, 0, std::exp2(-20.5), 0}};
  std::vector<float> operands(1024);
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i] = 2 + static_cast<float>(i) / 255;
  for (const auto &[code, compute, relative, absolute, ulps] : functions) {
    Harness harness;
    harness.out = harness.upload(operands);
    ASSERT_TRUE(succeeds(harness.run(std::string("ld.b32 r1, [mine]; ") + code +
                                         "; st.b32 [mine], r2;",
                                     operands.size())));
    std::vector results = harness.download<float>(harness.out, operands.size());
    double least = 0, most = 0;
    for (size_t i = 0; i < operands.size(); ++i) {
      double right = compute(operands[i]);
      double bound = relative * std::abs(right) + absolute +
                     std::ldexp(ulps, std::ilogb(right) - 23);
      least = std::min(least, (results[i] - right) / bound);
      most = std::max(most, (results[i] - right) / bound);
    }
    EXPECT_TRUE(least >= -1 && least < -0.9) << code << ": " << least;
    EXPECT_TRUE(most <= 1 && most > 0.9) << code << ": " << most;
  }
}

TEST(Instructions, Conversions) {
  checkRoundings("cvt.r?.f16.f32 h0, r1", {0x3f803000},
                 {0x3c02, 0x3c01, 0x3c01, 0x3c02});
  checkRoundings("cvt.r?.f16.f32 h0, r1", {kSign | kMax},
                 {0xfc00, 0xfbff, 0xfc00, 0xfbff});
  checkRoundings("cvt.r?.bf16.f32 h0, r1", {0xbf808000},
                 {0xbf80, 0xbf80, 0xbf81, 0xbf80});
  // Just above a tie, which a detour through f32 would lose.
  checkRoundings("cvt.r?.f16.f64 h0, d1", {0x3ff0020000000001},
                 {0x3c01, 0x3c00, 0x3c00, 0x3c01});
  checkRoundings("cvt.r?.f32.f64 r0, d1", {1}, {0, 0, 0, 1});
  checkRoundings("cvt.r?.f32.s32 r0, r1", {-0x1000001ULL},
                 {0xcb800000, 0xcb800000, 0xcb800001, 0xcb800000});
  checkRoundings("cvt.r?.f32.u64 r0, d1", {kOnes},
                 {0x5f800000, 0x5f7fffff, 0x5f7fffff, 0x5f800000});
  checkRoundings("cvt.r?i.s32.f32 r0, r1", {0xc0200000}, // -2.5
                 {0xfffffffe, 0xfffffffe, 0xfffffffd, 0xfffffffe});
  checkRoundings("cvt.r?i.f32.f32 r0, r1", {0xbf400000}, // -0.75
                 {kSign | kOne, kSign, kSign | kOne, kSign});
  check({
      {"cvt.rn.f16x2.f32 r0, r1, r2", {kOne, kTwo}, 0x3c004000},
      {"cvt.rz.relu.bf16x2.f32 r0, r1, r2", {0x3f80ffff, 0xbf800000}, kOne},
      {"cvt.rn.satfinite.f16.f32 h0, r1", {kInf}, 0x7bff},
      {"cvt.f32.bf16 r0, h1", {1}, 0x10000},
      {"cvt.f64.f32 d0, r1", {1}, 0x36a0000000000000},
      {"cvt.sat.f32.f32 r0, r1", {kNaN}, 0},
      {"cvt.rzi.s32.f32 r0, r1", {kMax}, 0x7fffffff},
      {"cvt.rzi.s16.f32 h0, r1", {kSign | kInf}, 0x8000},
      {"cvt.rzi.u32.f32 r0, r1", {kSign | kTwo}, 0},
      {"cvt.rzi.s32.f32 r0, r1", {kNaN}, 0},
      {"cvt.rzi.s64.f32 d0, r1", {kNaN}, kSign64},
      {"cvt.rzi.u32.f64 r0, d1", {kOnes}, kSign},
      {"cvt.s64.s8 d0, r1", {0x180}, kOnes - 0x7f},
      {"cvt.s8.s32 r0, r1", {0x180}, 0xffffff80},
      {"cvt.u64.u16 d0, h1", {0x8000}, 0x8000},
      {"cvt.sat.u8.s32 r0, r1", {300}, 255},
      {"cvt.sat.s16.s32 h0, r1", {-40000ULL}, 0x8000},
  });
}

TEST(Instructions, Atomics) {
  auto updated = [](const std::string &atomic) {
    return atomic + "; ld.global.b32 r0, [in]";
  };
  check({
      {"atom.global.add.u64 d0, [in], d2", {5, 2}, 5},
      {updated("red.relaxed.gpu.add.u32 [in], r2"), {5, 2}, 7},
      {updated("atom.min.s32 r4, [in], r2"), {5, kOnes}, 0xffffffff},
      {updated("atom.max.u32 r4, [in], r2"), {5, kSign}, kSign},
      {updated("atom.xor.b32 r4, [in], r2"), {5, 6}, 3},
      {updated("atom.inc.u32 r4, [in], r2"), {5, 5}, 0},
      {updated("atom.dec.u32 r4, [in], r2"), {0, 9}, 9},
      {updated("atom.exch.b32 r4, [in], r2"), {5, 6}, 6},
      {updated("atom.acq_rel.sys.cas.b32 r4, [in], r2, r3"), {5, 5, 8}, 8},
      {updated("atom.cas.b32 r4, [in], r2, r3"), {5, 6, 8}, 5},
      {updated("atom.global.add.f32 r4, [in], r2"), {1, 1}, 0},
      {updated("atom.add.noftz.f16x2 r4, [in], r2"), {0x10001, 1}, 0x10002},
  });
}

TEST(Instructions, IgnoreAndKeepTheCallersFloatEnvironment) {
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  check({{"add.rn.f32 r0, r1, r2", {kOne, 1}, kOne},
         {"div.rn.f32 r0, r1, r2", {kOne, 0}, kInf}});
  EXPECT_EQ(std::fetestexcept(FE_DIVBYZERO), 0);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

} // namespace
} // namespace tile::ptxsim
