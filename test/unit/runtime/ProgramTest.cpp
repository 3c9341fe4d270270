//===- ProgramTest.cpp - The program file and its verifier ----------------===//

#include "Fixtures.h"

#include <functional>
#include <zlib.h>

namespace tile::runtime::test {
namespace {

/// Built from the manual's table, and not by the code under test.
std::string makeFile(const std::string &manifest, const std::string &code,
                     uint32_t version = 1) {
  auto word = [](uint32_t value) {
    return std::string(reinterpret_cast<const char *>(&value), 4);
  };
  std::string rest =
      word(manifest.size()) + word(code.size()) + manifest + code;
  return "\x89TILE\r\n\x1a" + word(version) +
         word(crc32(0, reinterpret_cast<const Bytef *>(rest.data()),
                    rest.size())) +
         rest;
}

/// Every field of version 1. Files like it are in users' hands, so it never
/// changes.
const std::string kManifest = R"({"target": "vulkan",
  "modules": [{"features": ["f64", "storage8"], "minSubgroupSize": 4, "computeCapability": 75, "code": [4, 3]}],
  "kernels": [{"name": "k", "module": 0, "workgroupSize": 64, "workgroupMemoryBytes": 16, "numBuffers": 1, "scalarBits": [64]}],
  "entries": [{"name": "f", "takesGrid": true,
    "parameters": [{"role": "inout", "type": "bf16", "shape": [null, "4294967297"]}],
    "plans": [{
      "expressions": [["constant", "-9223372036854775807"], ["size", 0, 1], ["ceil_div", 0, 1]],
      "resultShapes": [],
      "checks": [{"condition": 1, "isLimit": true, "message": {"text": "{}", "values": [2]}}],
      "scratch": [{"bytes": 1, "zeroed": true}],
      "steps": [{"label": "s", "variants": [{"schedule": "kernel", "reason": {"text": "", "values": []}, "guard": 2, "checks": [],
        "dispatches": [{"kernel": 0, "grid": [0, 1, 2], "scalars": [1], "repeat": 2,
          "bindings": [{"source": "scratch", "index": 0, "byteOffset": 1, "byteSize": 2}]}]}]}]}]}]})";

TEST(ProgramFile, ReadsAndRewritesVersion1) {
  Program frozen = must(deserialize(makeFile(kManifest, "....abc.")));
  for (const Program &program :
       {frozen, must(deserialize(serialize(frozen)))}) {
    EXPECT_EQ(program.modules[0].code, "abc");
    EXPECT_EQ(program.modules[0].features,
              (std::set{Feature::F64, Feature::Storage8}));
    EXPECT_EQ(program.modules[0].minSubgroupSize, 4);
    EXPECT_EQ(program.kernels[0].workgroupSize, 64);
    const Entry &entry = *must(program.findEntry("f"));
    EXPECT_TRUE(entry.takesGrid);
    EXPECT_EQ(entry.parameters[0].role, Parameter::Role::InOut);
    EXPECT_EQ(entry.parameters[0].shape,
              (std::vector<int64_t>{kDynamic, 4294967297}));
    const Plan &plan = entry.plans[0];
    EXPECT_EQ(plan.expressions[0].operands[0], -INT64_MAX);
    EXPECT_EQ(plan.expressions[2].op, ExprOp::CeilDiv);
    EXPECT_TRUE(plan.checks[0].isLimit && plan.scratch[0].zeroed);
    const Dispatch &dispatch = plan.steps[0].variants[0].dispatches[0];
    EXPECT_EQ(dispatch.repeat, 2);
    EXPECT_EQ(dispatch.bindings[0].source, Binding::Source::Scratch);
  }
}

TEST(ProgramFile, RefusesEveryTruncationAndFlippedBit) {
  std::string file = serialize(makeProgram());
  EXPECT_EQ(serialize(must(deserialize(file))), file);
  for (size_t i = 0; i < file.size(); ++i) {
    EXPECT_TRUE(fails(deserialize(file.substr(0, i)),
                      i < 8 ? "not a compiled" : "truncated"));
    std::string damaged = file;
    damaged[i] = static_cast<char>(damaged[i] ^ 1 << i % 8);
    EXPECT_TRUE(fails(deserialize(damaged), i < 24 ? "program" : "checksum"));
  }
  EXPECT_TRUE(fails(deserialize(file + ' '), "damaged"));
}

TEST(ProgramFile, KeepsConstants) {
  Program program = must(deserialize(makeFile(kManifest, "....abc.")));
  program.entries[0].plans[0].steps[0].variants[0].dispatches[0].bindings[0] = {
      Binding::Source::Constant, 1, 1, 2};
  program.constants = {"first"};
  EXPECT_TRUE(fails(verify(program), "constant 1 is out of range"));
  program.constants.emplace_back("\0second", 7);
  EXPECT_EQ(serialize(program)[8], 2);
  EXPECT_EQ(must(deserialize(serialize(program))).constants, program.constants);
}

TEST(ProgramFile, RefusesNewerAndOversizedFiles) {
  EXPECT_TRUE(
      fails(deserialize(makeFile("{}", "", 3)), "version 3, which is newer"));
  std::string file = makeFile("{}", "");
  file[19] = 0x10;
  EXPECT_TRUE(fails(deserialize(file), "above the limit of 67108864"));
}

TEST(ProgramFile, RefusesMalformedManifests) {
  const char *edits[][3] = {
      {"\"target\":", "", "not JSON"},
      {"\"guard\"", "\"gourd\"", "variants: guard: missing"},
      {"ceil_div", "pow", "unknown name 'pow'"},
      {"[4, 3]", "[4, 5]", "not in the rest of the code section"},
      {"\"guard\": 2", "\"guard\": -2", "expected an integer"},
      {"\"guard\": 2", "\"guard\": 3", "expression 3 is out of range"},
      {"807", "8070", "expected a 64-bit integer"},
      {"[0, 1, 2]", "[0, 1]", "expected an array of 3"}};
  for (auto [from, to, message] : edits) {
    std::string manifest = kManifest;
    manifest.replace(manifest.find(from), std::strlen(from), to);
    EXPECT_TRUE(fails(deserialize(makeFile(manifest, "....abc.")), message));
  }
  EXPECT_TRUE(
      fails(deserialize(makeFile(
                std::string(200000, '[') + std::string(200000, ']'), "")),
            "expected an object"));
}

TEST(Verify, NamesEachBrokenRule) {
  Program program;
  auto entry = [&]() -> Entry & { return program.entries[0]; };
  auto plan = [&]() -> Plan & { return entry().plans[0]; };
  auto dispatch = [&]() -> Dispatch & {
    return plan().steps[0].variants[0].dispatches[0];
  };
  const std::pair<const char *, std::function<void()>> faults[] = {
      {"no target", [&] { program.target = ""; }},
      {"no code", [&] { program.modules[0].code = ""; }},
      {"letters, digits", [&] { program.kernels[0].name = "a b"; }},
      {"module 1 is out of range", [&] { program.kernels[0].module = 1; }},
      {"workgroup size 0", [&] { program.kernels[0].workgroupSize = 0; }},
      {"32 or 64 bits, got 8", [&] { program.kernels[0].scalarBits[0] = 8; }},
      {"two entries", [&] { program.entries.push_back(entry()); }},
      {"results must be the last", [&] { entry().parameters.emplace_back(); }},
      {"rank 9", [&] { entry().parameters[0].shape.resize(9); }},
      {"no plan", [&] { entry().plans.clear(); }},
      {"expected 2 operands", [&] { emit(plan(), ExprOp::Add, {0}); }},
      {"earlier expression 0",
       [&] { plan().expressions[0] = {ExprOp::Add, {0, 0}}; }},
      {"dimension 1", [&] { emit(plan(), ExprOp::Stride, {0, 1}); }},
      {"not a scalar", [&] { emit(plan(), ExprOp::Scalar, {0}); }},
      {"takes no grid", [&] { emit(plan(), ExprOp::Grid, {0}); }},
      {"1 result shape", [&] { plan().resultShapes.clear(); }},
      {"depends on a result",
       [&] {
         plan().resultShapes[0][0] =
             emit(plan(), ExprOp::Add, {0, emit(plan(), ExprOp::Size, {2, 0})});
       }},
      {"expected 1 value", [&] { plan().checks = {{0, false, {"{}"}}}; }},
      {"no variant", [&] { plan().steps.emplace_back(); }},
      {"kernel 1 is out of range", [&] { dispatch().kernel = 1; }},
      {"expected 3 bindings", [&] { dispatch().bindings.pop_back(); }},
      {"expected 2 scalars", [&] { dispatch().scalars.clear(); }},
      {"not a tensor", [&] { dispatch().bindings[0].index = 1; }},
      {"scratch 3", [&] { dispatch().bindings[1].index = 3; }},
      {"print buffer 0 is out of range",
       [&] { dispatch().bindings[0].source = Binding::Source::Prints; }},
      {"print 0: rank 9",
       [&] { entry().prints.emplace_back().shape.resize(9); }},
      {"print 0: expected a static shape",
       [&] { entry().prints.emplace_back().shape = {kDynamic}; }},
      {"at most 1048576 elements",
       [&] { entry().prints.emplace_back().shape = {1025, 0, 1024}; }},
      {"for prints, got 6", [&] { entry().printBytes = 6; }},
      {"for prints, got 67108868",
       [&] { entry().printBytes = kMaxPrintBytes + 4; }},
      {"expression 99", [&] { dispatch().repeat = 99; }}};
  for (const auto &[message, plant] : faults) {
    program = makeProgram();
    plant();
    EXPECT_TRUE(fails(verify(program), message)) << message;
  }
  EXPECT_TRUE(fails(makeProgram().findEntry("g"), "the program has f"));
}

} // namespace
} // namespace tile::runtime::test
