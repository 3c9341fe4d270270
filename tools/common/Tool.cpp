//===- Tool.cpp - How each tool starts and ends ---------------------------===//

#include "Tool.h"
#include "tile/Compiler/CachingCompiler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <new>
#include <unistd.h>

using namespace tile::runtime;

namespace tile::tools {

llvm::cl::OptionCategory &getCategory() {
  static llvm::cl::OptionCategory category("Tile options");
  return category;
}

llvm::StringRef claimName(llvm::StringRef name) {
  if (llvm::cl::Option *taken = llvm::cl::getRegisteredOptions().lookup(name))
    taken->removeArgument();
  return name;
}

/// A library's own thread may throw where nothing can catch it, as TBB's do at
/// a limit of the process. That is a failure with a cause, and not a crash.
static void exitOnUncaught() {
  static std::mutex onlyOne;
  onlyOne.lock();
  try {
    if (std::exception_ptr thrown = std::current_exception())
      std::rethrow_exception(thrown);
  } catch (const std::exception &error) {
    llvm::errs() << "error: " << error.what() << '\n';
    _exit(1);
  }
  std::abort();
}

static Status runChecked(llvm::function_ref<Status()> body) {
  Status status;
  try {
    status = body();
  } catch (const std::bad_alloc &) {
    status = runtime::fail(ErrorCode::OutOfMemory, "out of host memory");
  }
  llvm::outs().flush();
  if (status && llvm::outs().has_error())
    return invalid("can't write to standard output: ",
                   llvm::outs().error().message());
  return status;
}

int runTool(int argc, char **argv, llvm::StringRef overview,
            llvm::function_ref<Status()> body) {
  // A closed pipe or a full quota then fails the write, like any other error.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_terminate(exitOnUncaught);
  // Without a desktop, Mesa's layer that orders Vulkan devices prints an error
  // each time that wgpu lists them.
  if (!std::getenv("XDG_RUNTIME_DIR"))
    setenv("NODEVICE_SELECT", "1", /*replace=*/0);
  llvm::cl::HideUnrelatedOptions(getCategory());
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &os) { os << "Tile " << getVersion() << '\n'; });

  int exitStatus = 0;
  if (!llvm::cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs())) {
    exitStatus = 2;
  } else if (Status status = runChecked(body); !status) {
    exitStatus = 1;
    if (!status.error().message.empty())
      llvm::errs() << llvm::sys::path::filename(argv[0])
                   << ": error: " << status.error().message << '\n';
  }
  // A stream that is destroyed with an error ends the process.
  llvm::outs().clear_error();
  llvm::errs().clear_error();
  return exitStatus;
}

Result<std::vector<int64_t>>
parseIntegers(const llvm::cl::opt<std::string> &option) {
  std::vector<int64_t> values;
  if (option.empty())
    return values;
  for (llvm::StringRef item : llvm::split(option, ','))
    if (item.trim().getAsInteger(10, values.emplace_back()))
      return invalid("--", option.ArgStr, ": expected an integer, got '", item,
                     "'");
  return values;
}

std::string describeDevice(const DeviceInfo &device) {
  return concat(device.id, ", ", device.name,
                device.isSoftware ? " (software)" : "");
}

} // namespace tile::tools
