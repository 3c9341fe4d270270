//===- InlineDataFuzzer.cpp - Any text, as inline data --------------------===//

#include "tile/Runtime/TensorIO.h"

#include <cassert>
#include <utility>

using namespace tile::runtime;

/// A short text may rightly ask for more memory than the fuzzer has.
static bool isHuge(std::string_view text) {
  double elements = 1, extent = 0;
  for (char c : text.substr(0, text.find('='))) {
    if (c >= '0' && c <= '9')
      extent = extent * 10 + (c - '0');
    else if (c == 'x')
      elements *= std::exchange(extent, 0);
  }
  return elements > 1e4 && elements < 1e19;
}

/// What parses must print as text that parses to the same.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (isHuge({data, size}))
    return 0;
  Result<Array> array = parseInlineData({data, size});
  if (!array)
    return 0;
  Result<std::string> text = formatInlineData(*array);
  assert(text && isInlineData(*text));
  assert(parseInlineData(*text).and_then(formatInlineData).value_or("") ==
         *text);
  return 0;
}
