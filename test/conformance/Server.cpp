//===- Server.cpp - A process that answers requests -----------------------===//

#include "Server.h"

#include "tile/Runtime/Support.h"
#include "llvm/Support/Errno.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tile::conformance;
using namespace tile::runtime;
namespace json = llvm::json;

/// How the tools in runtime/js exit when something that they need is missing.
constexpr int kSkipStatus = 77;

Result<std::unique_ptr<Server>>
Server::start(std::vector<std::string> command) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return invalid("can't connect to the server: ", llvm::sys::StrError());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);

  std::vector<char *> arguments(command.size() + 1, nullptr);
  for (auto [argument, word] : llvm::zip(arguments, command))
    argument = word.data();
  pid_t process = 0;
  int error = posix_spawnp(&process, arguments[0], &actions, nullptr,
                           arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error == 0)
    return std::make_unique<Server>(process, ends[0]);
  close(ends[0]);
  return invalid("can't start ", command[0], ": ", llvm::sys::StrError(error));
}

Result<std::unique_ptr<Server>> Server::startScript(llvm::StringRef script) {
  return start({TILE_SOURCE_DIR "/runtime/js/tools/with-node.sh",
                concat(TILE_SOURCE_DIR "/test/conformance/js/", script)});
}

Server::~Server() { stop(); }

int Server::stop() {
  int status = 0;
  if (!isLost()) {
    close(std::exchange(socket, -1));
    llvm::sys::RetryAfterSignal(-1, waitpid, process, &status, 0);
  }
  return status;
}

Result<Frame> Server::ask(json::Object request,
                          llvm::ArrayRef<std::string_view> attachments) {
  auto lose = [&](std::string message) {
    stop();
    return fail(ErrorCode::DeviceFailure, std::move(message));
  };

  // If this fails, so does receiving.
  sendFrame(socket, std::move(request), attachments);
  Result<Frame> reply = receiveFrame(socket);
  if (!reply && reply.error().code != ErrorCode::Unavailable)
    return lose("the server's reply is malformed: " + reply.error().message);
  if (!reply) {
    if (int status = stop();
        WIFEXITED(status) && WEXITSTATUS(status) == kSkipStatus)
      return fail(ErrorCode::Unavailable,
                  "Node, a package or Chromium is missing");
    return lose("the server ended without a reply");
  }

  if (auto message = reply->fields.getString("lost"))
    return lose(message->str());
  if (auto message = reply->fields.getString("failed"))
    return fail(ErrorCode::DeviceFailure, message->str());
  return reply;
}
