//===- CApiTest.cpp - The C API -------------------------------------------===//

#include "Errors.h"
#include "VulkanApplication.h"
#include "tile-c/Compiler.h"

#include <bit>
#include <gmock/gmock.h>
#include <numeric>

using testing::HasSubstr;

namespace {

struct CApi : testing::Test {
  void SetUp() override {
    ASSERT_EQ(consume(tileDeviceOpen("cpu", &device)), "");
    ASSERT_EQ(consume(tileCompilerCreate(nullptr, &compiler)), "");
  }
  void TearDown() override {
    tileProgramDestroy(program);
    tileCompilerDestroy(compiler);
    tileDeviceDestroy(device);
  }
  std::string compile(std::string_view source,
                      TileCompileOptions options = {}) {
    options.device = device;
    return consume(tileCompilerCompile(compiler, source.data(), source.size(),
                                       &options, &program));
  }

  TileDevice *device = nullptr;
  TileCompiler *compiler = nullptr;
  TileProgram *program = nullptr;
};

TEST_F(CApi, RunsAStoredProgramOnTheCallersMemory) {
  ASSERT_EQ(compile(R"(
    func.func @f(%x: tensor<2x3xi32>, %k: i32) -> tensor<3xi32> {
      %all = tensor.splat %k : tensor<2x3xi32>
      %p = arith.muli %x, %all : tensor<2x3xi32>
      %s = tile.reduce sum %p axis [0] : tensor<2x3xi32> -> tensor<3xi32>
      return %s : tensor<3xi32>
    })"),
            "");
  std::string file;
  auto keep = [](const char *bytes, size_t size, void *text) {
    static_cast<std::string *>(text)->assign(bytes, size);
  };
  ASSERT_EQ(consume(tileProgramSerialize(program, keep, &file)), "");
  tileProgramDestroy(program);
  ASSERT_EQ(consume(tileProgramDeserialize(file.data(), file.size(), &program)),
            "");
  TileExecutable *executable = nullptr;
  ASSERT_EQ(consume(tileExecutableLoad(device, program, &executable)), "");

  int32_t words[] = {1, 2, 3, 4, 5, 6, 0, 0, 0};
  TileBuffer *buffer = nullptr;
  ASSERT_EQ(consume(tileBufferWrap(device, words, sizeof(words), &buffer)), "");
  TileArgument arguments[3] = {{TileI32, buffer, 0, 2, {2, 3}, {3, 1}},
                               {.type = TileI32, .bits = 10}};
  EXPECT_THAT(consume(tileExecutableInferResults(executable, "f", arguments, 2,
                                                 nullptr, 0)),
              HasSubstr("has 1 result"));
  ASSERT_EQ(consume(tileExecutableInferResults(executable, "f", arguments, 2,
                                               &arguments[2], 1)),
            "");
  TileLaunch *launch = nullptr;
  auto record = [&] {
    return consume(
        tileLaunchRecord(executable, "f", arguments, 3, nullptr, &launch));
  };
  EXPECT_THAT(record(), HasSubstr("argument 2 has no buffer"));
  arguments[2].buffer = buffer;
  EXPECT_THAT(record(), HasSubstr("overlaps"));
  arguments[2].offset = 6;
  ASSERT_EQ(record(), "");
  tileExecutableDestroy(executable);
  tileBufferDestroy(buffer);

  TileSubmission *submission = nullptr;
  ASSERT_EQ(consume(tileLaunchSubmit(device, launch, &submission)), "");
  tileLaunchDestroy(launch);
  EXPECT_EQ(consume(tileSubmissionWait(submission)), "");
  tileSubmissionDestroy(submission);
  EXPECT_THAT(words, testing::ElementsAre(1, 2, 3, 4, 5, 6, 50, 70, 90));
}

TEST_F(CApi, NamesItselfAndItsDevices) {
  EXPECT_THAT(tileGetVersion(), testing::MatchesRegex("[0-9]+(\\.[0-9]+){2}"));
  TileDevice *simulator = nullptr;
  ASSERT_EQ(
      consume(tileDeviceOpenCuda("cuda-sim", nullptr, nullptr, &simulator)),
      "");
  EXPECT_THAT(tileDeviceGetName(simulator), HasSubstr("imulator"));
  tileDeviceDestroy(simulator);
}

TEST_F(CApi, ReportsDiagnostics) {
  std::string seen;
  auto note = [](TileSeverity severity, unsigned line, unsigned column,
                 const char *message, void *text) {
    if (severity == TileSeverityError && line == 2 && column == 1)
      *static_cast<std::string *>(text) = message;
  };
  EXPECT_THAT(compile("\nnonsense", {.onDiagnostic = note, .userData = &seen}),
              HasSubstr("2:1: "));
  EXPECT_THAT(seen, HasSubstr("'nonsense' is unknown"));
  EXPECT_EQ(program, nullptr);
}

TEST_F(CApi, RefusesBadArguments) {
  TileDevice *other = nullptr;
  TileBuffer *buffer = nullptr;
  TileError *error = tileDeviceOpen("cpu:7", &other);
  EXPECT_EQ(tileErrorGetCode(error), TileErrorUnavailable);
  tileErrorDestroy(error);
  EXPECT_EQ(consume(tileDeviceOpen(nullptr, &other)), "an argument is null");
  EXPECT_THAT(consume(tileProgramDeserialize("junk", 4, &program)),
              HasSubstr("program"));
  EXPECT_THAT(consume(tileBufferAdopt(device, 256, 4, &buffer)),
              HasSubstr("can't use an application's buffers"));
  TileVulkanHandles nothing = {};
  EXPECT_THAT(consume(tileDeviceOpenVulkan(&nothing, &other)),
              HasSubstr("null"));
}

TEST_F(VulkanApplication, RecordsALaunchThroughC) {
  TileVulkanHandles handles = {instance, physical, device, queue};
  TileDevice *tile = nullptr;
  TileCompiler *compiler = nullptr;
  TileProgram *program = nullptr;
  TileExecutable *executable = nullptr;
  TileBuffer *own = nullptr;
  TileLaunch *launch = nullptr;
  TileRecordedCommands *recording = nullptr;
  ASSERT_EQ(consume(tileDeviceOpenVulkan(&handles, &tile)), "");
  ASSERT_EQ(consume(tileCompilerCreate(nullptr, &compiler)), "");
  std::string_view source = R"(
    func.func @f(%x: tensor<100xi32>) -> tensor<i32> {
      %s = tile.reduce sum %x : tensor<100xi32> -> tensor<i32>
      return %s : tensor<i32>
    })";
  TileCompileOptions options = {.device = tile};
  ASSERT_EQ(consume(tileCompilerCompile(compiler, source.data(), source.size(),
                                        &options, &program)),
            "");
  ASSERT_EQ(consume(tileExecutableLoad(tile, program, &executable)), "");
  ASSERT_EQ(consume(tileBufferAdopt(tile, std::bit_cast<uint64_t>(buffer), 8192,
                                    &own)),
            "");
  TileArgument arguments[] = {{TileI32, own, 0, 1, {100}, {1}},
                              {TileI32, own, 2000}};
  ASSERT_EQ(consume(tileLaunchRecord(executable, "f", arguments, 2, nullptr,
                                     &launch)),
            "");
  EXPECT_THAT(consume(tileLaunchRecordInto(tile, launch, nullptr, &recording)),
              HasSubstr("null"));
  ASSERT_EQ(consume(tileLaunchRecordInto(tile, launch, commands, &recording)),
            "");
  // The recording keeps all that it needs.
  tileLaunchDestroy(launch);
  tileBufferDestroy(own);
  tileExecutableDestroy(executable);
  tileProgramDestroy(program);
  tileCompilerDestroy(compiler);
  tileDeviceDestroy(tile);

  endCommands();
  std::iota(words, words + 100, 1);
  runCommands();
  EXPECT_EQ(words[2000], 5050);
  tileRecordedCommandsDestroy(recording);
}

} // namespace
