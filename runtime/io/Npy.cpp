//===- Npy.cpp - NumPy's array files --------------------------------------===//
//
// A file is a magic string, a version, the header's length, a header that is a
// Python dictionary, and the data. See numpy.lib.format.
//
//===----------------------------------------------------------------------===//

#include "Buffering.h"
#include "MappedFile.h"
#include "tile/Runtime/Support.h"
#include "tile/Runtime/TensorIO.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <sstream>

namespace tile::runtime {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxHeaderBytes = 1 << 20;

constexpr std::pair<std::string_view, DataType> kTypeCodes[] = {
    {"b1", {ElementType::I1}},        {"i1", {ElementType::I8}},
    {"i2", {ElementType::I16}},       {"i4", {ElementType::I32}},
    {"i8", {ElementType::I64}},       {"u1", {ElementType::I8, true}},
    {"u2", {ElementType::I16, true}}, {"u4", {ElementType::I32, true}},
    {"u8", {ElementType::I64, true}}, {"f2", {ElementType::F16}},
    {"f4", {ElementType::F32}},       {"f8", {ElementType::F64}},
    {"V2", {ElementType::BF16}}};

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> isFortranOrder;
  std::optional<std::vector<int64_t>> shape;
};

/// Parses the subset of Python's literals that a header uses.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Result<Header> parse() {
    Header header;
    TILE_TRY(expect("{"));
    while (!consume("}")) {
      TILE_TRY(parseField(header));
      if (!consume(",")) {
        TILE_TRY(expect("}"));
        break;
      }
    }
    if (!header.descr || !header.isFortranOrder || !header.shape)
      return malformed("'descr', 'fortran_order' and 'shape'");
    return header;
  }

private:
  static tl::unexpected<Error> malformed(std::string_view expected) {
    return invalid("the header is malformed: expected ", expected);
  }

  void skipSpaces() {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  }

  bool consume(std::string_view token) {
    skipSpaces();
    bool found = rest.starts_with(token);
    rest.remove_prefix(found ? token.size() : 0);
    return found;
  }

  Status expect(std::string_view token) {
    return consume(token) ? Status() : malformed(concat("'", token, "'"));
  }

  Result<std::string_view> parseString() {
    for (std::string_view quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      std::string_view text = rest.substr(0, rest.find(quote));
      rest.remove_prefix(text.size());
      TILE_TRY(expect(quote));
      return text;
    }
    return malformed("a string");
  }

  Result<std::vector<int64_t>> parseShape() {
    std::vector<int64_t> shape;
    TILE_TRY(expect("("));
    while (!consume(")")) {
      const char *start = rest.data();
      auto [stop, error] =
          std::from_chars(start, start + rest.size(), shape.emplace_back());
      if (error != std::errc())
        return malformed("an extent that fits in 64 bits");
      rest.remove_prefix(stop - start);
      consume("L"); // Python 2 wrote its long integers so.
      if (!consume(",")) {
        TILE_TRY(expect(")"));
        break;
      }
    }
    return shape;
  }

  Status parseField(Header &header) {
    TILE_ASSIGN(std::string_view key, parseString());
    TILE_TRY(expect(":"));
    if (key == "descr") {
      if (consume("["))
        return invalid("structured data is not supported");
      TILE_ASSIGN(header.descr, parseString());
    } else if (key == "shape") {
      TILE_ASSIGN(header.shape, parseShape());
    } else if (key == "fortran_order") {
      header.isFortranOrder = consume("True");
      if (!*header.isFortranOrder)
        TILE_TRY(expect("False"));
    } else {
      return malformed("'descr', 'fortran_order' or 'shape'");
    }
    return {};
  }

  std::string_view rest;
};

Result<DataType> resolveType(std::string_view descr,
                             std::optional<DataType> given) {
  std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  if (code == "V2") {
    if (!given || getByteWidth(given->element) != 2)
      return invalid(
          "its raw two-byte data needs a two-byte type, such as --dtype=bf16");
    return *given;
  }
  for (auto [known, type] : kTypeCodes) {
    if (code != known)
      continue;
    if (given && given != type)
      return invalid("expected ", toString(*given), " data, got ",
                     toString(type));
    return type;
  }
  constexpr std::pair<char, std::string_view> kinds[] = {
      {'O', "object"},  {'S', "string"}, {'U', "string"},
      {'c', "complex"}, {'M', "date"},   {'m', "date"}};
  for (auto [letter, kind] : kinds)
    if (code.starts_with(letter))
      return invalid(kind, " data is not supported");
  return invalid("data of type '", descr, "' is not supported");
}

/// Grows with what arrives, so that a header can't claim memory by lying.
Result<std::vector<std::byte>> readBytes(std::istream &stream, int64_t size,
                                         std::string_view part) {
  std::vector<std::byte> bytes;
  while (std::ssize(bytes) < size) {
    int64_t done = std::ssize(bytes);
    // What a file or pipe says it holds can be trusted, and saves copies.
    int64_t step = std::min(
        size - done,
        std::max<int64_t>({done, 1 << 16, stream.rdbuf()->in_avail()}));
    try {
      bytes.reserve(done + step);
    } catch (const std::bad_alloc &) {
      return fail(ErrorCode::OutOfMemory,
                  concat("out of host memory for ", size, " bytes"));
    }
    bytes.resize(done + step);
    stream.read(reinterpret_cast<char *>(&bytes[done]), step);
    if (stream.bad())
      return invalid("can't read it: ", std::strerror(errno));
    if (stream.gcount() < step)
      return invalid("the file is truncated: expected ", size, " bytes of ",
                     part, ", got ", done + stream.gcount());
  }
  return bytes;
}

Result<std::string> readHeaderText(std::istream &stream) {
  char start[8] = {};
  stream.read(start, sizeof(start));
  if (stream.bad())
    return invalid("can't read it: ", std::strerror(errno));
  std::string_view magic(start, kMagic.size());
  if (magic != kMagic)
    return invalid("not a .npy file", magic.starts_with("PK")
                                          ? ", but an archive such as .npz"
                                          : "");
  if (!stream)
    return invalid("the file is truncated within its version");
  auto major = static_cast<unsigned char>(start[6]);
  if (major < 1 || major > 3)
    return invalid("expected .npy version 1 to 3, got ", major);

  TILE_ASSIGN(std::vector<std::byte> field,
              readBytes(stream, major == 1 ? 2 : 4, "header length"));
  uint32_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  if (length > kMaxHeaderBytes)
    return invalid("the header of ", length, " bytes is above the limit of ",
                   kMaxHeaderBytes);
  TILE_ASSIGN(std::vector<std::byte> text, readBytes(stream, length, "header"));
  return std::string(reinterpret_cast<const char *>(text.data()), text.size());
}

/// What a header says of the data that follows it.
struct Description {
  Layout layout;
  int64_t bytes;
  bool isUnsigned;
  bool isBigEndian;
};

Result<Description> readHeader(std::istream &stream,
                               std::optional<DataType> given) {
  TILE_ASSIGN(std::string text, readHeaderText(stream));
  TILE_ASSIGN(Header header, HeaderParser(text).parse());
  TILE_ASSIGN(DataType type, resolveType(*header.descr, given));

  Layout layout = Layout::dense(type.element, *header.shape);
  if (*header.isFortranOrder) {
    layout.strides = Layout::dense(type.element,
                                   {layout.sizes.rbegin(), layout.sizes.rend()})
                         .strides;
    std::ranges::reverse(layout.strides);
  }
  TILE_ASSIGN(ByteRange range, getByteRange(layout));
  return Description{std::move(layout), range.end, type.isUnsigned,
                     header.descr->starts_with('>')};
}

Result<Array> readArray(std::istream &stream, std::optional<DataType> given) {
  TILE_ASSIGN(Description data, readHeader(stream, given));
  TILE_ASSIGN(std::vector<std::byte> bytes,
              readBytes(stream, data.bytes, "data"));
  if (stream.peek() != std::istream::traits_type::eof())
    return invalid("the file has more than the ", data.bytes,
                   " bytes of data that its header gives");

  int64_t width = getByteWidth(data.layout.type);
  if (data.isBigEndian)
    for (auto element = bytes.begin(); element != bytes.end(); element += width)
      std::reverse(element, element + width);
  return Array{{std::move(data.layout), std::move(bytes)}, data.isUnsigned};
}

/// Gives nothing for a file that can't be used as it lies. Reading it then
/// converts it, or says what is wrong.
std::optional<ArrayView> viewArray(const MappedFile &file,
                                   std::optional<DataType> given) {
  // NumPy's headers are far shorter.
  constexpr size_t maxHeaderBytes = 1 << 16;
  std::istringstream stream(
      std::string(reinterpret_cast<const char *>(file.bytes.data()),
                  std::min(file.bytes.size(), maxHeaderBytes)));
  Result<Description> data = readHeader(stream, given);
  if (!data || data->isBigEndian)
    return std::nullopt;
  std::span bytes = file.bytes.subspan(stream.tellg());
  if (std::ssize(bytes) != data->bytes)
    return std::nullopt;
  return ArrayView{{std::move(data->layout), bytes, file.owner},
                   data->isUnsigned};
}

} // namespace

Result<Array> readNpy(std::istream &stream, std::string_view name,
                      std::optional<DataType> type) {
  return withContext(name, readArray(stream, type));
}

Result<Array> readNpyFile(const std::string &path,
                          std::optional<DataType> type) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream)
    return invalid(path, ": can't open it: ", std::strerror(errno));
  return readNpy(stream, path, type);
}

Result<ArrayView> mapNpyFile(const std::string &path,
                             std::optional<DataType> type) {
  if (std::optional<MappedFile> file = mapFile(path))
    if (std::optional<ArrayView> array = viewArray(*file, type))
      return std::move(*array);
  return readNpyFile(path, type).map(ArrayView::of);
}

Status writeNpy(const ArrayView &array, const Sink &sink) {
  const auto *code =
      std::ranges::find(kTypeCodes, array.getType(),
                        &std::pair<std::string_view, DataType>::second);
  if (code == std::end(kTypeCodes))
    return invalid("there is no type ", toString(array.getType()));
  const Layout &layout = array.tensor.layout;
  std::string header = concat(
      "{'descr': '", getByteWidth(layout.type) == 1 ? '|' : '<', code->first,
      "', 'fortran_order': False, 'shape': (", join(layout.sizes, ", "),
      layout.sizes.size() == 1 ? "," : "", "), }");
  // Spaces and a newline bring the data to a multiple of 64 bytes.
  constexpr int64_t prefixBytes = 10;
  header.resize(alignTo(prefixBytes + std::ssize(header) + 1, 64) - prefixBytes,
                ' ');
  header.back() = '\n';
  sink(concat(kMagic, '\1', '\0', static_cast<char>(header.size() & 255),
              static_cast<char>(header.size() >> 8), header));
  return forEachBufferful(array.tensor, [&](std::span<std::byte> bytes) {
    // NumPy takes a bool's byte to be 0 or 1.
    if (layout.type == ElementType::I1)
      for (std::byte &byte : bytes)
        byte = static_cast<std::byte>(byte != std::byte{0});
    sink({reinterpret_cast<const char *>(bytes.data()), bytes.size()});
  });
}

Result<std::string> encodeNpy(const Array &array) {
  std::string file;
  TILE_TRY(
      writeNpy({{array.tensor.layout, array.tensor.bytes}, array.isUnsigned},
               [&](std::string_view bufferful) { file += bufferful; }));
  return file;
}

} // namespace tile::runtime
