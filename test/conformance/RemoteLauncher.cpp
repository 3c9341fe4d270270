//===- RemoteLauncher.cpp - Launching in another process ------------------===//
//
// That is launch-server, or js/chromium.js, which passes each request on to
// js/page.js in the browser.
//
//===----------------------------------------------------------------------===//

#include "Launcher.h"
#include "Planning.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace json = llvm::json;

namespace {
class RemoteLauncher : public Launcher {
public:
  RemoteLauncher(std::unique_ptr<Server> server, const DeviceInfo &info,
                 std::string validation)
      : server(std::move(server)), actual(info), described(info),
        validation(std::move(validation)) {}

  DeviceInfo getInfo() const override { return actual; }
  std::string describeValidation() const override { return validation; }
  bool isSpoiledBy(const Error &) const override { return server->isLost(); }

  Result<DeviceInfo> disguise(Description next) override {
    description = next;
    described = getDeviceOptions(description, actual).disguise(actual);
    return described;
  }
  Status load(const Program &next) override {
    program = next;
    return sendProgram(
        *server, program,
        json::Object{{"description", static_cast<int>(description)}});
  }
  Result<std::vector<Layout>>
  inferResults(llvm::ArrayRef<Operand> inputs) override {
    return inferResultsInBoth(*server, program, {described, describe(inputs)});
  }
  Result<std::vector<Tensors>> launch(llvm::ArrayRef<Operand> operands,
                                      Grid grid, int count,
                                      std::optional<LaunchPlan> &plan) override;

private:
  std::unique_ptr<Server> server;
  DeviceInfo actual, described;
  Description description = Description::Actual;
  std::string validation;
  Program program;
};
} // namespace

/// The server sends the outputs' buffers in order, launch by launch, and then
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
                           " from the server"));
      const auto *bytes = reinterpret_cast<const std::byte *>(
          attachments.consume_front().data());
      buffers.push_back({operand.tensor.layout, {bytes, bytes + size}});
    }
  for (auto [buffers, text] : llvm::zip(launches, attachments))
    appendPrinted(buffers, text);
  return launches;
}

Result<std::vector<Tensors>>
RemoteLauncher::launch(llvm::ArrayRef<Operand> operands, Grid grid, int count,
                       std::optional<LaunchPlan> &plan) {
  Call call = {described, describe(operands), grid};
  json::Array isOutput;
  std::vector<std::string_view> buffers;
  for (const Operand &operand : operands) {
    isOutput.push_back(operand.isOutput());
    buffers.push_back(asAttachment(operand.tensor.bytes));
  }
  json::Object request = makeRequest("launch", call);
  request["isOutput"] = std::move(isOutput);
  request["count"] = count;
  TILE_ASSIGN(Frame reply, server->ask(std::move(request), buffers));
  TILE_ASSIGN(plan, comparePlan(reply, program, call));
  return receiveOutputs(reply.attachments, operands, count);
}

Result<std::unique_ptr<Launcher>> conformance::openChromiumLauncher() {
  TILE_ASSIGN(std::unique_ptr<Server> server,
              Server::startScript("chromium.js"));
  TILE_ASSIGN(Frame reply, server->ask(json::Object{{"action", "open"}}));
  TILE_ASSIGN(DeviceInfo info, parseDevice(reply.fields["device"]));
  info.name += " in Chromium";
  return std::make_unique<RemoteLauncher>(
      std::move(server), info,
      "on, with WebGPU's default limits, and WGSL warnings as errors");
}

Result<std::unique_ptr<Launcher>>
conformance::openServedLauncher(const std::string &id,
                                llvm::StringRef command) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(command, words);
  if (words.empty())
    return invalid("expected the server's command");
  TILE_ASSIGN(std::unique_ptr<Server> server,
              Server::start({words.begin(), words.end()}));
  TILE_ASSIGN(Frame reply,
              server->ask(json::Object{{"action", "open"}, {"id", id}}));
  TILE_ASSIGN(DeviceInfo info, parseDevice(reply.fields["device"]));
  info.name += " through " + words[0].str();
  return std::make_unique<RemoteLauncher>(std::move(server), info, "");
}
