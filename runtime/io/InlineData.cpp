//===- InlineData.cpp - Tensors as text -----------------------------------===//

#include "Buffering.h"
#include "tile/Runtime/Floats.h"
#include "tile/Runtime/Support.h"
#include "tile/Runtime/TensorIO.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace tile::runtime {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

/// Removes the text up to the first `separator`, and that too, and returns it.
std::string_view take(std::string_view &text, char separator) {
  std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return trim(head);
}

std::optional<double> parseDouble(const std::string &text, int rounding) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  int saved = std::fegetround();
  std::fesetround(rounding);
  char *end = nullptr;
  double value = strtod_l(text.c_str(), &end, plain);
  std::fesetround(saved);
  if (text.empty() || end != text.data() + text.size())
    return std::nullopt;
  return value;
}

Result<uint64_t> parseFloat(ElementType type, const std::string &text) {
  std::optional<double> below = parseDouble(text, FE_DOWNWARD);
  if (!below)
    return invalid("'", text, "' is not a number");
  double above = *parseDouble(text, FE_UPWARD);
  // Rounding to double and then to a narrower type could round twice. Taking
  // the odd neighbour first can't, as it never lands on a false tie.
  double odd = std::bit_cast<uint64_t>(*below) & 1 ? *below : above;
  uint64_t bits = encodeFloat(
      type, type == ElementType::F64 ? *parseDouble(text, FE_TONEAREST) : odd);
  if (std::isinf(decodeFloat(type, bits)) &&
      !(std::isinf(*below) && std::isinf(above)))
    return invalid(text, " is out of range for ", toString(type));
  return bits;
}

Result<uint64_t> parseInteger(DataType type, std::string_view text) {
  bool isBool = type.element == ElementType::I1;
  if (isBool && (text == "true" || text == "false"))
    return text == "true";
  std::string_view digits = text;
  bool isNegative = digits.starts_with('-');
  if (isNegative || digits.starts_with('+'))
    digits.remove_prefix(1);
  bool isHex = digits.starts_with("0x");
  if (isHex)
    digits.remove_prefix(2);
  uint64_t magnitude = 0;
  auto [stop, error] = std::from_chars(
      digits.data(), digits.data() + digits.size(), magnitude, isHex ? 16 : 10);
  if (error == std::errc::invalid_argument ||
      stop != digits.data() + digits.size())
    return invalid("'", text, "' is not an integer");

  uint64_t limit =
      isBool ? 1 : UINT64_MAX >> (64 - 8 * getByteWidth(type.element));
  if (!isBool && !type.isUnsigned)
    limit = limit / 2 + isNegative;
  else if (isNegative)
    limit = 0;
  if (error != std::errc() || magnitude > limit)
    return invalid(text, " is out of range for ", toString(type));
  return isNegative ? -magnitude : magnitude;
}

template <typename... Arguments>
std::string toChars(Arguments... arguments) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), arguments...).ptr};
}

std::string formatFloat(ElementType type, uint64_t bits) {
  double value = decodeFloat(type, bits);
  if (std::isnan(value))
    return "nan";
  // The fewest digits would show a count of 4096 in bf16 as 4100.
  bool isCount = value == std::trunc(value) && std::abs(value) <= 0x1p24;
  if (type == ElementType::F32 || (isCount && type != ElementType::F64))
    return toChars(static_cast<float>(value));
  if (type == ElementType::F64 || std::isinf(value))
    return toChars(value);
  // The library has no shortest form for halves, which need at most 5 digits.
  for (int precision = 0;; ++precision) {
    std::string text = toChars(value, std::chars_format::scientific, precision);
    if (parseFloat(type, text) == bits)
      return toChars(*parseDouble(text, FE_TONEAREST));
  }
}

std::string formatElement(DataType type, uint64_t bits) {
  if (isFloat(type.element))
    return formatFloat(type.element, bits);
  if (type.element == ElementType::I1)
    return bits != 0 ? "1" : "0";
  int64_t unused = 64 - 8 * getByteWidth(type.element);
  return type.isUnsigned
             ? toChars(bits)
             : toChars(static_cast<int64_t>(bits << unused) >> unused);
}

/// Takes the elements from the front of `bytes`.
void appendLists(std::string &text, ElementType type,
                 std::span<const int64_t> shape,
                 std::span<const std::byte> &bytes) {
  if (shape.empty()) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), getByteWidth(type));
    bytes = bytes.subspan(getByteWidth(type));
    text += formatElement({type}, bits);
    return;
  }
  text += '[';
  for (int64_t i = 0; i < shape[0]; ++i) {
    text += i > 0 ? ", " : "";
    appendLists(text, type, shape.subspan(1), bytes);
  }
  text += ']';
}

Result<Array> parseHeader(std::string_view header) {
  std::vector<int64_t> sizes;
  while (header.find('x') != std::string_view::npos) {
    std::string_view extent = take(header, 'x');
    auto [stop, error] = std::from_chars(
        extent.data(), extent.data() + extent.size(), sizes.emplace_back());
    if (error != std::errc() || stop != extent.data() + extent.size())
      return invalid("'", extent, "' is not an extent");
  }
  std::optional<DataType> type = parseDataType(trim(header));
  if (!type)
    return invalid("unknown element type '", trim(header), "'");
  Array array = {{Layout::dense(type->element, std::move(sizes))},
                 type->isUnsigned};
  TILE_TRY(getByteRange(array.tensor.layout));
  return array;
}

} // namespace

std::optional<DataType> parseDataType(std::string_view name) {
  if (name == "bool")
    return DataType{ElementType::I1};
  bool isUnsigned = name.starts_with('u');
  std::optional<ElementType> element = parseElementType(
      isUnsigned ? concat('i', name.substr(name.starts_with("ui") ? 2 : 1))
                 : std::string(name));
  if (!element || (isUnsigned && element == ElementType::I1))
    return std::nullopt;
  return DataType{*element, isUnsigned};
}

bool isInlineData(std::string_view text) {
  // Loose enough that a mistyped shape or type is reported as one, and not as
  // a missing file.
  size_t equals = text.find('=');
  return equals != std::string_view::npos &&
         text.substr(0, equals).find_first_of("./") == std::string_view::npos &&
         !text.ends_with(".npy");
}

Result<Array> parseInlineData(std::string_view text) {
  if (text.find('=') == std::string_view::npos)
    return invalid("expected inline data such as 2x2xf32=1,2,3,4");
  TILE_ASSIGN(Array array, parseHeader(take(text, '=')));
  int64_t expected = array.tensor.layout.getNumElements();
  int64_t count = trim(text).empty() ? 0 : std::ranges::count(text, ',') + 1;
  if (count != expected && count != 1)
    return invalid("expected ", countOf(expected, "value"),
                   expected == 1 ? "" : ", or 1 to repeat", ", got ", count);

  DataType type = array.getType();
  int64_t width = getByteWidth(type.element);
  TILE_ASSIGN(array.tensor, HostTensor::allocate(array.tensor.layout));
  uint64_t bits = 0;
  for (int64_t i = 0; i < std::max(count, expected); ++i) {
    if (i < count) {
      std::string_view value = take(text, ',');
      TILE_ASSIGN(bits, isFloat(type.element)
                            ? parseFloat(type.element, std::string(value))
                            : parseInteger(type, value));
    }
    if (i < expected)
      std::memcpy(&array.tensor.bytes[i * width], &bits, width);
  }
  return array;
}

Status writeInlineData(const ArrayView &array, const Sink &sink) {
  std::string text;
  for (int64_t size : array.tensor.layout.sizes)
    text += concat(size, 'x');
  text += concat(toString(array.getType()), '=');
  int64_t width = getByteWidth(array.tensor.layout.type);
  const char *separator = "";
  return forEachBufferful(array.tensor, [&](std::span<std::byte> bytes) {
    for (size_t at = 0; at < bytes.size(); at += width) {
      uint64_t bits = 0;
      std::memcpy(&bits, &bytes[at], width);
      text += std::exchange(separator, ",");
      text += formatElement(array.getType(), bits);
    }
    sink(text);
    text.clear();
  });
}

Result<std::string> formatInlineData(const Array &array) {
  std::string text;
  TILE_TRY(writeInlineData(
      {{array.tensor.layout, array.tensor.bytes}, array.isUnsigned},
      [&](std::string_view bufferful) { text += bufferful; }));
  return text;
}

Result<std::string> formatPrintedLine(const PrintedLine &line) {
  TILE_ASSIGN(HostTensor value, makeDense(line.value));
  std::string text = line.label.empty() ? "" : line.label + ' ';
  std::span<const std::byte> bytes = value.bytes;
  appendLists(text, value.layout.type, value.layout.sizes, bytes);
  return text;
}

} // namespace tile::runtime
