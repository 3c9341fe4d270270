//===- Server.h - A process that answers requests ---------------*- C++ -*-===//
//
// Requests go to its standard input, and replies come from its standard output.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_SERVER_H
#define TILE_TEST_CONFORMANCE_SERVER_H

#include "Frames.h"

#include <memory>
#include <sys/types.h>

namespace tile::conformance {

class Server {
public:
  /// `command` is a program, which may be on `PATH`, and its arguments.
  static runtime::Result<std::unique_ptr<Server>>
  start(std::vector<std::string> command);
  /// `script` is a file in js/.
  static runtime::Result<std::unique_ptr<Server>>
  startScript(llvm::StringRef script);

  Server(pid_t process, int socket) : process(process), socket(socket) {}
  Server(const Server &) = delete;
  /// A server ends when its input does, so also if this process is killed.
  ~Server();

  /// Waits for the reply. One that reports a failure of the server, the browser
  /// or the device is an error, but the runtime's refusal is an answer. It is
  /// `Unavailable` if Node, a package or the browser isn't installed.
  runtime::Result<Frame> ask(llvm::json::Object request,
                             llvm::ArrayRef<std::string_view> attachments = {});

  /// Whether it has ended, or has said that it can do no more.
  bool isLost() const { return socket < 0; }

private:
  /// Ends the server's input, and gives its status as `waitpid` does.
  int stop();

  pid_t process;
  int socket;
};

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_SERVER_H
