//===- CachingCompilerTest.cpp - From text to a program -------------------===//

#include "tile/Compiler/CachingCompiler.h"
#include "Fixtures.h"
#include "mlir/Pass/PassRegistry.h"
#include "tile-c/Dialect.h"

#include <filesystem>
#include <fstream>
#include <thread>

namespace tile::runtime::test {
namespace {

constexpr std::string_view kSum = R"(
func.func @f(%x: tensor<8xi32>) -> tensor<i32> {
  %s = tile.reduce sum %x : tensor<8xi32> -> tensor<i32>
  return %s : tensor<i32>
})";

TEST(CachingCompiler, KeysBySourceAndRequest) {
  CachingCompiler compiler;
  const CompileRequest requests[] = {
      {.target = "cuda"},
      {.target = "cuda", .arch = "sm_90"},
      {.target = "cuda", .schedule = "block"},
      {.target = "cuda", .tuning = "workgroup_size = 64"},
      {.target = "cuda", .fuses = false},
      {.device = must(Device::open("cuda-sim")).getInfo()}};
  for (int round = 0; round < 2; ++round)
    for (const CompileRequest &request : requests)
      EXPECT_EQ(must(compiler.compile(kSum, request)).entries[0].name, "f");
  must(compiler.compile(concat(kSum, '\n'), requests[0]));
  EXPECT_EQ(compiler.getStatistics().compilations, 7);
  EXPECT_EQ(compiler.getStatistics().memoryHits, 6);
}

TEST(CachingCompiler, ForgetsWhatWasUsedLongestAgo) {
  CachingCompiler compiler({.capacity = 2});
  for (const char *arch :
       {"sm_75", "sm_80", "sm_75", "sm_90", "sm_75", "sm_80"})
    must(compiler.compile(kSum, {.target = "cuda", .arch = arch}));
  EXPECT_EQ(compiler.getStatistics().compilations, 4);
}

TEST(CachingCompiler, KeepsFilesAndReplacesDamagedOnes) {
  std::string directory = concat(testing::TempDir(), "tile-cache-", getpid());
  auto compileAfresh = [&] {
    CachingCompiler compiler({.directory = directory});
    must(compiler.compile(kSum, {.target = "webgpu"}));
    return compiler.getStatistics().diskHits;
  };
  EXPECT_EQ(compileAfresh(), 0);
  EXPECT_EQ(compileAfresh(), 1);
  for (const auto &file : std::filesystem::directory_iterator(directory))
    std::filesystem::resize_file(file, 100);
  EXPECT_EQ(compileAfresh(), 0);
  EXPECT_EQ(compileAfresh(), 1);
  EXPECT_EQ(std::filesystem::remove_all(directory), 2U);

  CachingCompiler nowhere({.directory = "/dev/null/cache"});
  EXPECT_TRUE(nowhere.compile(kSum, {.target = "webgpu"}));
}

TEST(CachingCompiler, RemovesTheFilesThatWereUsedLongestAgo) {
  namespace fs = std::filesystem;
  fs::path directory = concat(testing::TempDir(), "tile-bounded-", getpid());
  CacheOptions options = {.directory = directory};
  // Only the key differs, so the files have one size.
  auto isKept = [&](int64_t number) {
    for (const auto &file : fs::directory_iterator(directory))
      fs::last_write_time(file, file.last_write_time() - std::chrono::hours(1));
    CachingCompiler compiler(options);
    must(compiler.compile(kSum,
                          {.target = "webgpu", .printBytes = 4096 * number}));
    return compiler.getStatistics().diskHits == 1;
  };
  fs::create_directory(directory);
  EXPECT_FALSE(isKept(1));
  fs::path first = *fs::directory_iterator(directory);
  options.directoryBytes = 2 * fs::file_size(first);
  fs::copy(first, directory / "mine.tile");
  EXPECT_FALSE(isKept(2));
  EXPECT_TRUE(isKept(1));
  EXPECT_FALSE(isKept(3));
  EXPECT_TRUE(isKept(1));
  EXPECT_FALSE(isKept(2));
  EXPECT_TRUE(fs::exists(directory / "mine.tile"));
  EXPECT_EQ(fs::remove_all(directory), 4U);
}

TEST(CachingCompiler, CompilesEachOnceForManyThreads) {
  CachingCompiler compiler;
  const char *targets[] = {"cpu", "cuda", "vulkan", "webgpu"};
  std::array<std::string, 8> programs;
  {
    std::array<std::jthread, 8> threads;
    for (size_t i = 0; i < threads.size(); ++i)
      threads[i] = std::jthread([&, i] {
        programs[i] =
            serialize(must(compiler.compile(kSum, {.target = targets[i % 4]})));
      });
  }
  EXPECT_EQ(compiler.getStatistics().compilations, 4);
  for (size_t i = 0; i < 4; ++i)
    EXPECT_EQ(programs[i], programs[i + 4]);
}

TEST(CachingCompiler, NamesWhatIsWrong) {
  CachingCompiler compiler;
  for (int round = 0; round < 2; ++round)
    EXPECT_TRUE(fails(compiler.compile("\n  nonsense", {.target = "cpu"}),
                      "2:3: custom op 'nonsense' is unknown"));
  EXPECT_TRUE(fails(compiler.compile(kSum, {}), "either a target or a device"));
  EXPECT_TRUE(fails(compiler.compile(kSum, {.target = "metal"}), "metal"));
  EXPECT_TRUE(fails(compiler.compile(kSum, {.target = "cpu", .entry = "g"}),
                    "no entry 'g'"));
  EXPECT_TRUE(fails(compiler.compile(kSum, {.target = "cpu", .tuning = "x"}),
                    "tuning 'x'"));
}

TEST(DialectHandle, RegistersAllThatThePassesNeed) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  tileRegisterDialects(registry);
  tileRegisterPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirContextLoadAllAvailableDialects(context);
  EXPECT_TRUE(mlirContextIsRegisteredOperation(
      context, mlirStringRefCreateFromCString("linalg.generic")));
  EXPECT_TRUE(mlir::PassInfo::lookup("tile-fuse"));
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}

TEST(DialectHandle, LoadsTheDialect) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__tile__(), context);
  EXPECT_TRUE(mlirContextIsRegisteredOperation(
      context, mlirStringRefCreateFromCString("tile.reduce")));
  mlirContextDestroy(context);
}

} // namespace
} // namespace tile::runtime::test
