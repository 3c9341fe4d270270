//===- DiskCache.cpp - Programs that outlast a process --------------------===//

#include "Compiler/DiskCache.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <bit>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tile;

namespace fs = llvm::sys::fs;

std::string tile::getUserCacheDirectory(const std::string &name) {
  // By XDG's rules, a path that isn't absolute counts as none.
  const char *given = std::getenv("XDG_CACHE_HOME");
  llvm::SmallString<128> path(given ? given : "");
  if (!llvm::sys::path::is_absolute(path)) {
    if (!llvm::sys::path::home_directory(path) ||
        !llvm::sys::path::is_absolute(path))
      return "";
    llvm::sys::path::append(path, ".cache");
  }
  llvm::sys::path::append(path, name);
  fs::file_status status;
  if (fs::create_directories(path, true, fs::owner_all) ||
      fs::status(path, status, /*follow=*/false))
    return "";
  bool isPrivate =
      fs::is_directory(status) && status.getUser() == geteuid() &&
      !(status.permissions() & (fs::group_write | fs::others_write));
  return isPrivate ? path.str().str() : "";
}

static std::string getPath(const CacheOptions &options,
                           const std::string &key) {
  return options.directory + '/' + key + ".tile";
}

/// A damaged file counts as none, and is then replaced.
std::optional<runtime::Program> tile::readCached(const CacheOptions &options,
                                                 const std::string &key) {
  if (options.directory.empty())
    return std::nullopt;
  std::string path = getPath(options, key);
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return std::nullopt;
  // Few file systems keep the time of the last read.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  runtime::Result<runtime::Program> program =
      runtime::deserialize((*file)->getBuffer());
  return program ? std::optional(std::move(*program)) : std::nullopt;
}

/// It only touches files that are named as the cache's, or as its half-written
/// ones.
static void removeOldest(const CacheOptions &options) {
  llvm::Regex ownName("^[0-9a-f]{64}\\.tile(\\.[0-9a-f]{8})?$");
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> files;
  std::error_code error;
  for (fs::directory_iterator file(options.directory, error), end;
       !error && file != end; file.increment(error))
    if (auto status = file->status();
        status && ownName.match(llvm::sys::path::filename(file->path())))
      files.emplace_back(status->getLastModificationTime(), status->getSize(),
                         file->path());
  llvm::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto &[time, bytes, path] : files) {
    total += bytes;
    if (total > options.directoryBytes)
      std::ignore = fs::remove(path);
  }
}

void tile::writeCached(const CacheOptions &options, const std::string &key,
                       const runtime::Program &program) {
  int descriptor = 0;
  llvm::SmallString<128> path;
  if (options.directory.empty() ||
      fs::create_directories(options.directory, true, fs::owner_all) ||
      fs::createUniqueFile(getPath(options, key) + ".%%%%%%%%", descriptor,
                           path))
    return;
  llvm::FileRemover remover(path);
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
  file << runtime::serialize(program);
  file.close();
  if (!file.has_error() && !fs::rename(path, getPath(options, key)))
    remover.releaseFile();
  file.clear_error();
  removeOldest(options);
}

/// Stops the search at the binary that holds this function.
static int findBuildId(dl_phdr_info *binary, size_t, void *id) {
  llvm::ArrayRef segments(binary->dlpi_phdr, binary->dlpi_phnum);
  uintptr_t own = reinterpret_cast<uintptr_t>(&findBuildId) - binary->dlpi_addr;
  if (llvm::none_of(segments, [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD &&
               own - segment.p_vaddr < segment.p_memsz;
      }))
    return 0;
  // The ID is one of a binary's notes, and the others do no harm.
  for (const ElfW(Phdr) &segment : segments)
    if (segment.p_type == PT_NOTE)
      static_cast<std::string *>(id)->append(
          std::bit_cast<const char *>(binary->dlpi_addr + segment.p_vaddr),
          segment.p_memsz);
  return 1;
}

std::string tile::getBuildId() {
  std::string id;
  dl_iterate_phdr(findBuildId, &id);
  return id;
}
