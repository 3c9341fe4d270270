//===- RuntimePageTest.cpp - The C++ of runtime.md and embedding.md -------===//

#include "Fixtures.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Runtime/ExactSums.h"
#include "tile/Runtime/Reductions.h"
#include "tile/Runtime/TensorIO.h"

namespace tile::runtime::test {
namespace {

#include "RuntimePage.inc"

HostTensor parse(std::string_view text) {
  return must(parseInlineData(text)).tensor;
}

struct RuntimePage : WithDevice {
  Program compile(std::string_view source) {
    return must(
        CachingCompiler().compile(source, {.device = device->getInfo()}));
  }
};

constexpr const char *kRows = R"(
  func.func @rows(%x: tensor<2x3xf32>) -> tensor<2xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<2x3xf32> -> tensor<2xf32>
    return %s : tensor<2xf32>
  })";

TEST_P(RuntimePage, SumsRows) {
  std::string file = serialize(compile(kRows));
  EXPECT_EQ(must(sumRows(file, parse("2x3xf32=1,2,3,4,5,6"))).bytes,
            parse("2xf32=6,15").bytes);
}

TEST_P(RuntimePage, SumsABuffer) {
  DeviceTensor values = must(device->upload(parse("3xf32=1,2,4")));
  EXPECT_EQ(must(sum(Reducer(*device), values.buffer)), 7);
}

TEST_P(RuntimePage, MergesAndRoundsDown) {
  Executable executable = must(device->load(compile(R"(
    func.func @state(%x: tensor<1xf32>) -> tensor<16xi64> {
      %s = tile.unrounded_sum %x : tensor<1xf32> -> tensor<16xi64>
      return %s : tensor<16xi64>
    })")));
  auto getState = [&](std::string_view data) {
    return must(run(*device, executable, "state", std::array{parse(data)}))[0];
  };
  EXPECT_EQ(must(total(getState("1xf32=1"), getState("1xf32=-1e-30"))).bytes,
            parse("f32=0x1.fffffep-1").bytes);
}

TEST_P(RuntimePage, ShowsWhatWasPrinted) {
  Executable executable = must(device->load(compile(R"(
    tile.kernel @f() {
      %t = arith.constant dense<[[6], [22]]> : tensor<2x1xi32>
      tile.print "reduced:", %t : tensor<2x1xi32>
      tile.return
    })")));
  Launch launch = must(recordOnHostData(*device, executable, "f", {})).launch;
  testing::internal::CaptureStdout();
  must(show(*device, launch));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "reduced: [[6], [22]]\n");
}

TEST_P(RuntimePage, CompilesForCuda) {
  CachingCompiler compiler;
  EXPECT_EQ(must(compileForCuda(compiler, kRows)).target, "cuda");
}

TEST_P(RuntimePage, CompilesAsCallsNeedIt) {
  CachingCompiler compiler;
  Executable executable = must(loadLazily(compiler, *device, kRows));
  std::array inputs = {parse("2x3xf32=1,2,3,4,5,6")};
  EXPECT_EQ(must(run(*device, executable, "rows", inputs))[0].bytes,
            parse("2xf32=6,15").bytes);
  EXPECT_EQ(compiler.getStatistics().compilations, 2);
}

INSTANTIATE_TEST_SUITE_P(Vulkan, RuntimePage, testing::Values("vulkan"));

} // namespace
} // namespace tile::runtime::test
