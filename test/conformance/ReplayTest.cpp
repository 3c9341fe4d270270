//===- ReplayTest.cpp - tile-replay, on recordings that are wrong ---------===//

#include "Files.h"
#include "Oracle.h"
#include "Recording.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Program.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
using testing::HasSubstr;

static std::string readText(const std::string &path) {
  auto file = tools::readFile(path);
  return file ? (*file)->getBuffer().str() : file.error().message;
}

namespace {
class ReplayTest : public testing::Test {
protected:
  void SetUp() override {
    llvm::SmallString<128> path;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("tile-replay", path));
    directory = path.str();
    Result<Recording> original = Recording::read(TILE_RECORDING, table);
    ASSERT_TRUE(original) << original.error().message;
    recording = std::move(*original);
  }
  void TearDown() override {
    EXPECT_FALSE(llvm::sys::fs::remove_directories(directory));
  }

  Case &findCase(const std::string &name) {
    return *llvm::find_if(table,
                          [&](const Case &test) { return test.name == name; });
  }

  /// Runs the tool on `directory`, and gives its exit status.
  int replay() {
    std::string log = directory + "/log";
    int status = llvm::sys::ExecuteAndWait(
        TILE_REPLAY,
        {TILE_REPLAY, directory, "--device=cuda-sim", "--filter=^static/sum",
         "--json=" + directory + "/results.json"},
        std::nullopt, {std::nullopt, log, log});
    output = readText(log);
    return status;
  }

  Table table = getTable();
  Recording recording;
  std::string directory, output;
};
} // namespace

constexpr const char *kVictim = "static/sum-f32-axis1/130x32";

TEST_F(ReplayTest, FailsOnOneWrongBit) {
  const Case &test = findCase(kVictim);
  Ledger ledger;
  Tensors inputs = makeInputs(test);
  Result<Tensors> expected = recording.askReference(test, inputs, ledger);
  ASSERT_TRUE(expected) << expected.error().message;
  expected->front().bytes[7 * sizeof(float)] ^= std::byte{1};
  recording.add(Recording::makeEntry(test, inputs, expected));
  ASSERT_TRUE(recording.write(directory));

  EXPECT_EQ(replay(), 1);
  EXPECT_THAT(output, HasSubstr("\n8 passed, 1 failed, 0 skipped\n"));
  auto json =
      llvm::cantFail(llvm::json::parse(readText(directory + "/results.json")));
  const llvm::json::Object &results = *json.getAsObject();
  EXPECT_EQ(results.getString("device"), "cuda-sim");
  EXPECT_EQ(results.getInteger("passed"), 8);
  EXPECT_EQ(results.getInteger("failed"), 1);
  EXPECT_GT(results.getNumber("seconds"), 0);
  ASSERT_EQ(results.getArray("failures")->size(), 1U);
  const auto &failure = *results.getArray("failures")->front().getAsObject();
  EXPECT_EQ(failure.getString("name"), kVictim);
  EXPECT_THAT(failure.getString("message")->str(),
              HasSubstr("output 0: at [7], expected "));
}

TEST_F(ReplayTest, FailsOnARecordedRefusal) {
  recording.add(Recording::makeEntry(findCase(kVictim), getProfiles().front(),
                                     invalid("compiling: out of luck")));
  ASSERT_TRUE(recording.write(directory));
  EXPECT_EQ(replay(), 1);
  EXPECT_THAT(output, HasSubstr(concat("FAILED ", kVictim,
                                       "\ncompiling: out of luck")));
}

TEST_F(ReplayTest, RefusesAnotherTable) {
  findCase(kVictim).inputs[0].fill = repeat({1});
  recording.fingerprint = getFingerprint(table);
  ASSERT_TRUE(recording.write(directory));
  EXPECT_EQ(replay(), 1);
  EXPECT_THAT(output, HasSubstr("it was recorded from another table"));
}

TEST_F(ReplayTest, RefusesADamagedFile) {
  std::string bytes = readText(TILE_RECORDING "/recording.zst");
  bytes[bytes.size() / 2] ^= 1;
  ASSERT_TRUE(tools::writeFiles({{directory + "/recording.zst", bytes}}));
  EXPECT_EQ(replay(), 1);
  EXPECT_THAT(output, HasSubstr("the recording is damaged"));
}

TEST_F(ReplayTest, RefusesAnEmptyDirectory) {
  EXPECT_EQ(replay(), 1);
  EXPECT_THAT(output, HasSubstr("recording.zst"));
}

TEST(ProfileTest, GivesEachDeviceTheFirstThatCoversIt) {
  using enum Feature;
  Recording recording;
  DeviceInfo gpu = {
      .target = "vulkan",
      .features = {F64, I64, Storage8, Storage16, DeviceOrdering, IeeeSpecials},
      .subgroupSize = 32,
      .maxWorkgroupSize = 1024,
      .maxWorkgroupMemoryBytes = 48 << 10,
      .maxGrid = {0x7fffffff, 65535, 65535},
      .maxBuffersPerKernel = 32};
  EXPECT_EQ(recording.describePrograms(gpu), "recorded for vulkan-subgroup-32");
  gpu.features.erase(Storage8);
  EXPECT_EQ(recording.describePrograms(gpu), "recorded for vulkan-general");
  gpu.subgroupSize = 1;
  EXPECT_FALSE(recording.describePrograms(gpu));
}
