//===- launch-server.cpp - The C++ runtime, in a process of its own -------===//
//
// It answers RemoteLauncher.cpp as js/page.js does. It needs no compiler, so it
// can be built for another processor, and run under an emulator.
//
//===----------------------------------------------------------------------===//

#include "Launcher.h"
#include "Planning.h"
#include "tile/Runtime/CpuDriver.h"

#include <csignal>
#include <sys/prctl.h>
#include <unistd.h>

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace json = llvm::json;

namespace {
class Session {
public:
  Result<Frame> answer(Frame request);

private:
  Result<Frame> open(const Frame &request);
  Result<Frame> load(const Frame &request);
  Result<Frame> inferResults(const Frame &request) const;
  Result<Frame> launch(Frame request);

  std::unique_ptr<Launcher> launcher;
  Description description = Description::Actual;
  DeviceInfo described;
  /// Its one entry is `@main`.
  std::optional<Program> program;
};
} // namespace

Result<Frame> Session::open(const Frame &request) {
  TILE_ASSIGN(launcher, openNativeLauncher(
                            request.fields.getString("id").value_or("").str()));
  described = launcher->getInfo();
  return Frame{json::Object{{"device", encodeDevice(described)}}};
}

Result<Frame> Session::load(const Frame &request) {
  std::optional<int64_t> asked = request.fields.getInteger("description");
  if (!asked || request.attachments.size() != 1)
    return invalid("expected a description and a program");
  // Cases share a device, and so its scratch memory, as a user's calls do.
  if (auto next = static_cast<Description>(*asked); next != description) {
    TILE_ASSIGN(described, launcher->disguise(next));
    description = next;
  }
  TILE_ASSIGN(program, deserialize(request.attachments[0]));
  TILE_TRY(launcher->load(*program));
  return Frame();
}

Result<Frame> Session::inferResults(const Frame &request) const {
  TILE_ASSIGN(Call call, parseCall(request.fields));
  return Frame{makeAnswer(runtime::inferResults(*program, program->entries[0],
                                                described, call.arguments))};
}

Result<Frame> Session::launch(Frame request) {
  TILE_ASSIGN(Call call, parseCall(request.fields));
  auto count = static_cast<int>(request.fields.getInteger("count").value_or(1));
  if (request.attachments.size() != call.arguments.size())
    return invalid("expected a buffer for each argument");
  Tensors tensors;
  for (auto [argument, text] : llvm::zip(call.arguments, request.attachments)) {
    const auto *scalar = std::get_if<Scalar>(&argument);
    auto bytes = std::as_bytes(std::span(text));
    tensors.push_back({scalar ? Layout::dense(scalar->type, {})
                              : std::get<runtime::View>(argument).layout,
                       {bytes.begin(), bytes.end()}});
  }
  request.attachments.clear();
  std::vector<Operand> operands;
  for (auto [parameter, tensor] :
       llvm::zip(program->entries[0].parameters, tensors))
    operands.push_back({parameter.role, tensor});

  std::optional<LaunchPlan> plan;
  Result<std::vector<Tensors>> launches =
      launcher->launch(operands, call.grid, count, plan);
  if (!plan)
    return Frame{
        makeAnswer(Result<LaunchPlan>(tl::unexpect, launches.error()))};
  TILE_TRY(launches);
  Frame reply = {makeAnswer(Result<LaunchPlan>(*plan))};
  size_t outputs = llvm::count_if(operands, std::mem_fn(&Operand::isOutput));
  for (const Tensors &buffers : *launches)
    for (const HostTensor &output : llvm::ArrayRef(buffers).take_front(outputs))
      reply.attachments.emplace_back(asAttachment(output.bytes));
  for (const Tensors &buffers : *launches)
    reply.attachments.emplace_back(
        buffers.size() > outputs ? asAttachment(buffers.back().bytes) : "");
  return reply;
}

Result<Frame> Session::answer(Frame request) {
  llvm::StringRef action = request.fields.getString("action").value_or("");
  if (action == "open")
    return open(request);
  if (!launcher)
    return invalid("no device is open");
  if (action == "load")
    return load(request);
  if (!program)
    return invalid("no program is loaded");
  if (action == "inferResults")
    return inferResults(request);
  if (action == "launch")
    return launch(std::move(request));
  return invalid("unknown action '", action.str(), "'");
}

int main() {
  // The suite gives up on a hang by killing the worker that started this.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  registerCpuDriver();
  Session session;
  while (Result<Frame> request = receiveFrame(STDIN_FILENO)) {
    Result<Frame> reply = session.answer(std::move(*request));
    if (!reply)
      reply = Frame{json::Object{{"lost", reply.error().message}}};
    std::vector<std::string_view> attachments(reply->attachments.begin(),
                                              reply->attachments.end());
    if (!sendFrame(STDOUT_FILENO, std::move(reply->fields), attachments))
      return 1;
  }
  return 0;
}
