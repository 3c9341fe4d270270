//===- PrintBuffer.cpp - What a kernel printed, from its buffer -----------===//
//
// docs/program-format.md gives the buffer's layout.
//
//===----------------------------------------------------------------------===//

#include "PrintBuffer.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace tile::runtime::detail {

using Words = std::vector<uint32_t>;

static int64_t getWordsPerElement(const Print &print) {
  return getByteWidth(print.type) == 8 ? 2 : 1;
}

static int64_t countRecordWords(const Print &print) {
  return kPrintHeaderWords +
         Layout::dense(print.type, print.shape).getNumElements() *
             getWordsPerElement(print);
}

static Result<Words> readWords(Driver &driver, Driver::Memory &buffer,
                               int64_t first, int64_t count) {
  Words words(count);
  if (count > 0)
    TILE_TRY(driver.read(buffer, 4 * first,
                         std::as_writable_bytes(std::span(words))));
  return words;
}

static Result<PrintedLine> decodeRecord(const Print &print,
                                        std::span<const uint32_t> record) {
  TILE_ASSIGN(HostTensor value,
              HostTensor::allocate(Layout::dense(print.type, print.shape)));
  int64_t width = getByteWidth(print.type);
  for (int64_t i = 0; i * width < std::ssize(value.bytes); ++i)
    std::memcpy(&value.bytes[i * width],
                &record[kPrintHeaderWords + i * getWordsPerElement(print)],
                width);
  return PrintedLine{
      print.label, {record[1], record[2], record[3]}, std::move(value)};
}

Result<std::unique_ptr<Driver::Memory>> createPrintBuffer(Driver &driver,
                                                          const Entry &entry) {
  TILE_ASSIGN(auto buffer, driver.allocate(entry.getPrintBufferBytes()));
  Words counters(1 + entry.prints.size());
  TILE_TRY(driver.write(*buffer, 0, std::as_bytes(std::span(counters))));
  return buffer;
}

Status readPrintBuffer(Driver &driver, Driver::Memory &buffer,
                       const Entry &entry, Printout &printout) {
  int64_t numCounters = 1 + std::ssize(entry.prints);
  TILE_ASSIGN(Words counters, readWords(driver, buffer, 0, numCounters));
  TILE_ASSIGN(Words records,
              readWords(driver, buffer, numCounters,
                        std::min<int64_t>(counters[0], entry.printBytes / 4)));

  // By z, y and x. A workgroup's own records lie in the order of its prints.
  std::multimap<std::array<uint32_t, 3>, PrintedLine> lines;
  std::span<uint32_t> missing = std::span(counters).subspan(1);
  for (std::span<const uint32_t> rest = records; !rest.empty();) {
    if (rest[0] >= entry.prints.size())
      return fail(ErrorCode::DeviceFailure,
                  concat("the print buffer of '", entry.name, "' is damaged"));
    const Print &print = entry.prints[rest[0]];
    int64_t size = countRecordWords(print);
    if (size > std::ssize(rest))
      break;
    TILE_ASSIGN(PrintedLine line, decodeRecord(print, rest));
    lines.emplace(std::array{rest[3], rest[2], rest[1]}, std::move(line));
    --missing[rest[0]];
    rest = rest.subspan(size);
  }
  for (size_t i = 0; i < missing.size(); ++i) {
    printout.droppedLines += missing[i];
    printout.droppedBytes += 4 * countRecordWords(entry.prints[i]) * missing[i];
  }
  for (auto &[workgroup, line] : lines)
    printout.lines.push_back(std::move(line));
  return {};
}

} // namespace tile::runtime::detail
