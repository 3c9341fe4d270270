//===- Data.cpp - Reading inputs and delivering results -------------------===//

#include "Data.h"
#include "Files.h"
#include "tile/Runtime/Support.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <csignal>
#include <iostream>
#include <unistd.h>

using namespace tile::runtime;

namespace tile::tools {

/// A mapped file has no other way to report a failed read.
static void exitOnBusError(int) {
  static std::atomic_flag isReported;
  while (isReported.test_and_set())
    pause();
  constexpr std::string_view message =
      "tile-run: error: an input file shrank or became unreadable during the "
      "run\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

Result<ArrayView> readData(const std::string &data,
                           std::optional<DataType> type) {
  if (data == "-")
    return readNpy(std::cin, "standard input", type).map(ArrayView::of);
  if (!isInlineData(data)) {
    std::signal(SIGBUS, exitOnBusError);
    return mapNpyFile(data, type);
  }
  std::string name = data.substr(0, data.find('=') + 1) + "...";
  TILE_ASSIGN(Array array, withContext(name, parseInlineData(data)));
  if (type && type != array.getType())
    return invalid(name, ": expected ", toString(*type), " data, got ",
                   toString(array.getType()));
  return ArrayView::of(std::move(array));
}

static Sink into(llvm::raw_ostream &stream) {
  return [&stream](std::string_view bytes) { stream << bytes; };
}

Status deliver(const Printout &printout, llvm::ArrayRef<std::string> paths) {
  llvm::raw_ostream &stream =
      llvm::is_contained(paths, "-") ? llvm::errs() : llvm::outs();
  for (const PrintedLine &line : printout.lines) {
    TILE_ASSIGN(std::string text, formatPrintedLine(line));
    stream << text << '\n';
  }
  stream.flush();
  if (printout.droppedLines > 0)
    llvm::errs() << "tile-run: warning: the print buffer had no room for "
                 << countOf(printout.droppedLines, "line") << " of "
                 << printout.droppedBytes
                 << " bytes in all; --print-bytes sets its size\n";
  return {};
}

Status deliver(llvm::ArrayRef<HostView> results, bool isUnsigned,
               llvm::ArrayRef<std::string> paths) {
  if (paths.empty()) {
    for (const HostView &result : results) {
      TILE_TRY(writeInlineData({result, isUnsigned}, into(llvm::outs())));
      llvm::outs() << '\n';
    }
    return {};
  }
  if (paths.size() != results.size())
    return invalid("expected one --output for each of ",
                   countOf(std::ssize(results), "result"), ", got ",
                   paths.size());
  std::vector<OutputFile> files;
  files.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i)
    files.push_back({.path = paths[i], .write = [=](llvm::raw_ostream &stream) {
                       return writeNpy({results[i], isUnsigned}, into(stream));
                     }});
  return writeFiles(files);
}

} // namespace tile::tools
