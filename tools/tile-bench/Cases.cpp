//===- Cases.cpp - The main benchmark cases, as an H100 gets them ---------===//

#include "Cases.h"
#include "Files.h"
#include "tile/Runtime/Support.h"

#include <nlohmann/json.hpp>

using namespace tile::runtime;

namespace tile::bench {

Layout Case::getInput() const {
  return Layout::dense(reduction.type.element, reduction.shape, offset);
}

Layout Case::getResult() const {
  return Layout::dense(reduction.getResultType().element,
                       reduction.getResultShape());
}

std::string Case::describe() const {
  return concat(reduction.kind, ' ', toString(getInput()),
                reduction.shape.size() > 1
                    ? concat(" axis ", join(*reduction.axes, ","))
                    : "");
}

Result<std::vector<Case>> readCases(const std::string &size,
                                    std::span<const int64_t> numbers) {
  TILE_ASSIGN(auto file, tools::readFile(TILE_MAIN_CASES));
  std::vector<Case> cases;
  std::vector<int64_t> known;
  for (const nlohmann::json &row : nlohmann::json::parse(file->getBuffer())) {
    int number = row.at("number");
    known.push_back(number);
    if (numbers.empty() || std::ranges::count(numbers, number) > 0)
      cases.push_back(
          {number,
           {.kind = row.at("kind"),
            .type =
                {parseElementType(row.at("type").get<std::string>()).value()},
            .shape = row.at("shapes").at(size),
            .axes = row.at("axes").get<std::vector<int64_t>>(),
            .keepDims = row.value("keepdims", false)},
           row.value("offset", 0)});
  }
  for (int64_t number : numbers)
    if (std::ranges::count(known, number) == 0)
      return invalid("there is no case ", number, "; the cases are ",
                     join(known, ", "));
  return cases;
}

DeviceInfo describeH100() {
  return {.id = "sm_90",
          .name = "a description of an H100 SXM",
          .target = "cuda",
          .features = {Feature::F64, Feature::I64, Feature::Storage8,
                       Feature::Storage16, Feature::DeviceOrdering,
                       Feature::IeeeSpecials, Feature::Subnormals},
          .subgroupSize = 32,
          .computeCapability = 90,
          .multiprocessors = 132,
          .lastLevelCacheBytes = 50 << 20,
          .maxWorkgroupSize = 1024,
          .maxWorkgroupMemoryBytes = 227 << 10,
          .maxGrid = {INT32_MAX, 65535, 65535},
          .maxBuffersPerKernel = 256,
          .maxBindingBytes = INT64_MAX};
}

Result<Planned> planCase(const Case &benchmark, const DeviceInfo &device,
                         CompileRequest request) {
  request.device = device;
  TILE_ASSIGN(std::string text, benchmark.reduction.toMlir());
  TILE_ASSIGN(Program program, CachingCompiler().compile(text, request));
  TILE_ASSIGN(View input, View::of(benchmark.getInput()));
  TILE_ASSIGN(View result, View::of(benchmark.getResult()));
  TILE_ASSIGN(LaunchPlan plan,
              planLaunch(program, program.entries[0], device,
                         std::array<ArgumentInfo, 2>{input, result}));
  return Planned{std::move(program), std::move(plan)};
}

} // namespace tile::bench
