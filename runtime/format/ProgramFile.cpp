//===- ProgramFile.cpp - The container around a manifest ------------------===//

#include "Manifest.h"
#include "tile/Runtime/Support.h"

#include <cstring>
#include <zlib.h>

namespace tile::runtime {
namespace {

/// As in PNG, the odd bytes show a file that was handled as text.
constexpr std::string_view kMagic = "\x89TILE\r\n\x1a";
constexpr uint32_t kVersion = 2;
constexpr size_t kMaxManifestBytes = 64 << 20;
constexpr size_t kMaxCodeBytes = 1 << 30;

struct Header {
  char magic[kMagic.size()];
  uint32_t version;
  /// Of every byte that follows it.
  uint32_t checksum;
  uint32_t manifestBytes;
  uint32_t codeBytes;
};
static_assert(sizeof(Header) == 24);

uint32_t computeChecksum(std::string_view file) {
  file.remove_prefix(offsetof(Header, manifestBytes));
  return crc32_z(0, reinterpret_cast<const Bytef *>(file.data()), file.size());
}

Status checkSection(std::string_view name, size_t bytes, size_t limit) {
  if (bytes > limit)
    return invalid("the program's ", name, " of ", bytes,
                   " bytes is above the limit of ", limit);
  return {};
}

} // namespace

bool isProgramFile(std::string_view bytes) { return bytes.starts_with(kMagic); }

std::string serialize(const Program &program) {
  std::string code;
  std::string manifest = encodeManifest(program, code);
  manifest.resize(alignTo(manifest.size(), 4), ' ');

  Header header = {.version = kVersion,
                   .manifestBytes = static_cast<uint32_t>(manifest.size()),
                   .codeBytes = static_cast<uint32_t>(code.size())};
  kMagic.copy(header.magic, kMagic.size());
  std::string file = concat(
      std::string_view(reinterpret_cast<const char *>(&header), sizeof(header)),
      manifest, code);
  uint32_t checksum = computeChecksum(file);
  std::memcpy(&file[offsetof(Header, checksum)], &checksum, sizeof(checksum));
  return file;
}

Result<Program> deserialize(std::string_view bytes) {
  if (!isProgramFile(bytes))
    return invalid("not a compiled Tile program");
  Header header = {};
  if (bytes.size() < sizeof(header))
    return invalid("the program is truncated within its header");
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version > kVersion)
    return invalid("the program has format version ", header.version,
                   ", which is newer than this runtime's ", kVersion);
  if (header.version == 0)
    return invalid("the program is damaged: there is no format version 0");

  TILE_TRY(checkSection("manifest", header.manifestBytes, kMaxManifestBytes));
  TILE_TRY(checkSection("code", header.codeBytes, kMaxCodeBytes));
  size_t expected = sizeof(header) + header.manifestBytes + header.codeBytes;
  if (bytes.size() != expected)
    return invalid("the program is ",
                   bytes.size() < expected ? "truncated" : "damaged",
                   ": expected ", expected, " bytes, got ", bytes.size());
  if (computeChecksum(bytes) != header.checksum)
    return invalid("the program is damaged: its checksum doesn't match");

  bytes.remove_prefix(sizeof(header));
  constexpr std::string_view malformed = "the program is malformed";
  TILE_ASSIGN(Program program,
              withContext(malformed,
                          decodeManifest(bytes.substr(0, header.manifestBytes),
                                         bytes.substr(header.manifestBytes))));
  TILE_TRY(withContext(malformed, verify(program)));
  return program;
}

} // namespace tile::runtime
