//===- Suite.cpp - The cases, compiled ahead for tile-time ----------------===//

#include "Suite.h"
#include "Compile.h"
#include "Parallel.h"
#include "tile/Runtime/Support.h"

#include <nlohmann/json.hpp>

using namespace tile::runtime;
using Json = nlohmann::ordered_json;

namespace tile::bench {
namespace {

struct Variant {
  std::string name;
  Schedule schedule = Schedule::Auto;
  std::string tuning;
};

/// One program of the suite.
struct Item {
  std::string backend;
  /// As tile-time is asked for it.
  std::string job;
  std::function<Result<Program>()> compile;
  /// Whether the suite is of no use without it.
  bool isRequired;
  Result<std::string> bytes;
};

/// A schedule that leaves more than this to each thread can't win, and one
/// launch of it could take seconds.
constexpr int64_t kMaxElementsPerThread = 1 << 16;

std::vector<Variant> getSweep(const Case &benchmark) {
  std::vector<Variant> variants;
  auto tune = [&](const auto &...parts) {
    variants.push_back({concat(parts...), Schedule::Auto, concat(parts...)});
  };
  for (int threads : {128, 256, 512})
    for (int bytes : {32, 64, 128})
      tune("workgroup_size=", threads, ",bytes_in_flight=", bytes);
  for (int groups : {2, 8, 16})
    tune("resident_groups=", groups);
  tune("staging=false");

  int64_t length = 1;
  for (auto [axis, extent] : llvm::enumerate(benchmark.reduction.shape))
    length *= benchmark.reduction.isReduced(axis) ? extent : 1;
  const std::pair<Schedule, int64_t> threadsPerOutput[] = {
      {Schedule::Thread, 1},
      {Schedule::Subgroup, 32},
      {Schedule::Block, 256},
      {Schedule::Split, length}};
  for (auto [schedule, threads] : threadsPerOutput)
    if (length / threads <= kMaxElementsPerThread)
      variants.push_back(
          {concat("schedule=", stringifySchedule(schedule)), schedule});
  return variants;
}

std::vector<Item> listItems(Size size, std::span<const Case> cases,
                            std::span<const Case> swept) {
  const PortableTarget targets[] = {{"cuda", "sm_90"}, {"vulkan"}, {"webgpu"}};
  std::vector<Item> items;
  for (const PortableTarget &target : targets) {
    for (size_t index = 0; index < getStreams().size(); ++index)
      items.push_back({target.backend, concat("ceiling:", index),
                       [=] {
                         return compileStream(getStreams()[index],
                                              getCeilingBytes(size), target);
                       },
                       /*isRequired=*/index == 0});
    for (const Case &benchmark : cases) {
      std::vector<Variant> variants = {{"default"}};
      if (std::ranges::count(swept, benchmark.number, &Case::number) > 0)
        llvm::append_range(variants, getSweep(benchmark));
      // CUDA can run every case, but WebGPU has no f64.
      bool canRun = target.backend == "cuda";
      for (const Variant &variant : variants)
        items.push_back({target.backend,
                         concat(benchmark.number, ':', variant.name),
                         [=] {
                           return compileCase(benchmark, target,
                                              variant.schedule, variant.tuning);
                         },
                         /*isRequired=*/canRun && variant.name == "default"});
    }
  }
  return items;
}

Json describe(const Case &benchmark) {
  const tools::Reduction &reduction = benchmark.reduction;
  std::vector<size_t> axes;
  for (size_t d = 0; d < reduction.shape.size(); ++d)
    if (reduction.isReduced(d))
      axes.push_back(d);
  return {{"number", benchmark.number},
          {"group", benchmark.group},
          {"label", benchmark.label},
          {"description", benchmark.describe()},
          {"large", benchmark.isLarge},
          {"bytes", benchmark.getBytes()},
          {"input_bytes", benchmark.getInput().getNumElements() *
                              getByteWidth(reduction.type.element)},
          {"kind", reduction.kind},
          {"type", toString(reduction.type.element)},
          {"shape", reduction.shape},
          {"offset", benchmark.offset},
          {"axes", axes},
          {"keepdims", reduction.keepDims},
          {"rounding", reduction.rounding},
          {"exact", reduction.exact},
          {"tile_rows", benchmark.tileRows}};
}

Json describe(Size size, std::span<const Case> cases) {
  Json suite = {{"size", toString(size)},
                {"cases", Json::array()},
                {"programs", Json::object()}};
  for (const Case &benchmark : cases)
    suite["cases"].push_back(describe(benchmark));
  return suite;
}

} // namespace

std::string describeSuite(Size size, std::span<const Case> cases) {
  return describe(size, cases).dump(1) + '\n';
}

Result<std::vector<tools::OutputFile>>
compileSuite(Size size, std::span<const Case> cases,
             std::span<const Case> swept) {
  std::vector<Item> items = listItems(size, cases, swept);
  forEachPiece(std::ssize(items), 1, [&](int64_t index, int64_t) {
    items[index].bytes = items[index].compile().map(serialize);
  });

  Json suite = describe(size, cases);
  std::vector<tools::OutputFile> files;
  for (Item &item : items) {
    Json &program = suite["programs"][item.backend][item.job];
    if (!item.bytes) {
      if (item.isRequired)
        return invalid(item.job, " for ", item.backend, ": ",
                       item.bytes.error().message);
      program["refusal"] = item.bytes.error().message;
      continue;
    }
    // Variants that come to the same program share a file.
    auto file =
        std::ranges::find(files, *item.bytes, &tools::OutputFile::bytes);
    if (file == files.end())
      file = files.insert(file, {concat(item.backend, files.size(), ".tile"),
                                 std::move(*item.bytes)});
    program["file"] = file->path;
  }
  files.push_back({"suite.json", suite.dump(1) + '\n'});
  return files;
}

} // namespace tile::bench
