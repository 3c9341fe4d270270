//===- Planning.h - Holding one runtime's plans to the other's --*- C++ -*-===//
//
// js/planning.js or launch-server is the other side. Every integer travels as a
// decimal string, which JavaScript reads exactly.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_PLANNING_H
#define TILE_TEST_CONFORMANCE_PLANNING_H

#include "Server.h"
#include "tile/Runtime/LaunchPlan.h"

namespace tile::conformance {

/// All that a plan depends on, besides the program. The entry is `@main`.
struct Call {
  runtime::DeviceInfo device;
  std::vector<runtime::ArgumentInfo> arguments;
  runtime::Grid grid = {1, 1, 1};
};

llvm::json::Object makeRequest(llvm::StringRef action, const Call &call);
/// The reverse, but for the device, which a server in C++ knows itself.
runtime::Result<Call> parseCall(const llvm::json::Object &request);
llvm::json::Value encodeDevice(const runtime::DeviceInfo &device);
runtime::Result<runtime::DeviceInfo> parseDevice(const llvm::json::Value &json);

/// Has the server parse the program's file, and keep the program.
runtime::Status sendProgram(Server &server, const runtime::Program &program,
                            llvm::json::Object request = {});

/// What a server replies to the two functions below.
llvm::json::Object
makeAnswer(const runtime::Result<std::vector<runtime::Layout>> &layouts);
llvm::json::Object makeAnswer(const runtime::Result<runtime::LaunchPlan> &plan);

/// These give this process's answer, be it a refusal, if the server's is the
/// same. Otherwise they give a `DeviceFailure` with both.
runtime::Result<std::vector<runtime::Layout>>
inferResultsInBoth(Server &server, const runtime::Program &program,
                   const Call &call);
runtime::Result<runtime::LaunchPlan>
comparePlan(const Frame &reply, const runtime::Program &program,
            const Call &call);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_PLANNING_H
