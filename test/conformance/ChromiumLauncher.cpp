//===- ChromiumLauncher.cpp - Launching through the TypeScript runtime ----===//
//
// js/chromium.js passes each request on to js/page.js, in the browser.
//
//===----------------------------------------------------------------------===//

#include "Launcher.h"
#include "Planning.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace json = llvm::json;

namespace {
class ChromiumLauncher : public Launcher {
public:
  ChromiumLauncher(std::unique_ptr<NodeProcess> node, const DeviceInfo &info)
      : node(std::move(node)), actual(info), described(info) {}

  DeviceInfo getInfo() const override { return actual; }
  std::string describeValidation() const override {
    return "on, with WebGPU's default limits, and WGSL warnings as errors";
  }
  bool isSpoiledBy(const Error &) const override { return node->isLost(); }

  Result<DeviceInfo> disguise(Description description) override {
    described = getDeviceOptions(description, actual).disguise(actual);
    return described;
  }
  Status load(const Program &next) override {
    program = next;
    return sendProgram(*node, program);
  }
  Result<std::vector<Layout>>
  inferResults(llvm::ArrayRef<Operand> inputs) override {
    return inferResultsInBoth(*node, program, {described, describe(inputs)});
  }
  Result<std::vector<Tensors>> launch(llvm::ArrayRef<Operand> operands,
                                      Grid grid, int count,
                                      std::optional<LaunchPlan> &plan) override;

private:
  std::unique_ptr<NodeProcess> node;
  DeviceInfo actual, described;
  Program program;
};
} // namespace

/// The page sends the outputs' buffers in order, launch by launch, and then
/// the text that each launch printed.
static Result<std::vector<Tensors>>
receiveOutputs(llvm::ArrayRef<std::string> attachments,
               llvm::ArrayRef<Operand> operands, int count) {
  std::vector<Tensors> launches(count);
  for (Tensors &buffers : launches)
    for (const Operand &operand : operands) {
      if (!operand.isOutput())
        continue;
      size_t size = operand.tensor.bytes.size();
      if (attachments.empty() || attachments.front().size() != size)
        return fail(ErrorCode::DeviceFailure,
                    concat("expected an output of ", countOf(size, "byte"),
                           " from the page"));
      const auto *bytes = reinterpret_cast<const std::byte *>(
          attachments.consume_front().data());
      buffers.push_back({operand.tensor.layout, {bytes, bytes + size}});
    }
  for (auto [buffers, text] : llvm::zip(launches, attachments))
    appendPrinted(buffers, text);
  return launches;
}

Result<std::vector<Tensors>>
ChromiumLauncher::launch(llvm::ArrayRef<Operand> operands, Grid grid, int count,
                         std::optional<LaunchPlan> &plan) {
  Call call = {described, describe(operands), grid};
  json::Array isOutput;
  std::vector<std::string_view> buffers;
  for (const Operand &operand : operands) {
    isOutput.push_back(operand.isOutput());
    const std::vector<std::byte> &bytes = operand.tensor.bytes;
    buffers.emplace_back(reinterpret_cast<const char *>(bytes.data()),
                         bytes.size());
  }
  json::Object request = makeRequest("launch", call);
  request["isOutput"] = std::move(isOutput);
  request["count"] = count;
  TILE_ASSIGN(NodeReply reply, node->ask(std::move(request), buffers));
  TILE_ASSIGN(plan, comparePlan(reply, program, call));
  return receiveOutputs(reply.attachments, operands, count);
}

Result<std::unique_ptr<Launcher>> conformance::openChromiumLauncher() {
  TILE_ASSIGN(std::unique_ptr<NodeProcess> node,
              NodeProcess::start("chromium.js"));
  TILE_ASSIGN(NodeReply reply, node->ask(json::Object{{"action", "open"}}));
  TILE_ASSIGN(DeviceInfo info, parseDevice(reply.fields["device"]));
  info.name += " in Chromium";
  return std::make_unique<ChromiumLauncher>(std::move(node), info);
}
