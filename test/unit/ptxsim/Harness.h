//===- Harness.h - Running PTX in a test ------------------------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_PTXSIM_HARNESS_H
#define TILE_TEST_UNIT_PTXSIM_HARNESS_H

#include "ptxsim/Simulator.h"

#include <gtest/gtest.h>

namespace tile::ptxsim {

/// Wraps `body` in the kernel "test". It may use the registers h0-h7 (16 bits),
/// r0-r15, d0-d7 and p0-p7, and finds these set:
///
///   in, out   the two parameters, which are pointers
///   tid, bid  the thread's and the block's index
///   gid       the thread's index in the grid
///   mine      the address of word `gid` of `out`
///
/// `body` starts on line 2 if `declarations` is one line.
inline std::string makeModule(const std::string &body,
                              const std::string &declarations = "",
                              const std::string &directives = "") {
  return ".version 8.3 .target sm_90 .address_size 64 " + declarations +
         " .visible .entry test(.param .u64 in_, .param .u64 out_) " +
         directives +
         " { .reg .b16 h<8>; .reg .b32 r<16>, tid, bid, gid;"
         " .reg .b64 d<8>, in, out, mine; .reg .pred p<8>;"
         " ld.param.u64 in, [in_]; ld.param.u64 out, [out_];"
         " mov.u32 tid, %tid.x; mov.u32 bid, %ctaid.x; mov.u32 gid, %ntid.x;"
         " mad.lo.u32 gid, gid, bid, tid; mad.wide.u32 mine, gid, 4, out;\n" +
         body + "\nret; }";
}

template <typename T>
testing::AssertionResult succeeds(const Expected<T> &result) {
  if (result)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().message;
}

template <typename T>
testing::AssertionResult failsWith(const Expected<T> &result, FaultKind kind,
                                   std::string_view text = "") {
  if (result)
    return testing::AssertionFailure() << "there was no fault";
  const Fault &fault = result.error();
  if (fault.kind != kind || fault.message.find(text) == std::string::npos)
    return testing::AssertionFailure() << "another fault: " << fault.message;
  return testing::AssertionSuccess();
}

class Harness {
public:
  explicit Harness(const Options &options = {}) : simulator(options) {}

  uint64_t allocate(size_t bytes) { return simulator.allocate(bytes).value(); }

  template <typename T>
  uint64_t upload(const std::vector<T> &values) {
    uint64_t address = allocate(values.size() * sizeof(T));
    EXPECT_TRUE(
        succeeds(simulator.write(address, std::as_bytes(std::span(values)))));
    return address;
  }

  uint64_t uploadZeros(size_t words) {
    return upload(std::vector<uint32_t>(words));
  }

  template <typename T = uint32_t>
  std::vector<T> download(uint64_t address, size_t count) {
    std::vector<T> values(count);
    EXPECT_TRUE(succeeds(
        simulator.read(address, std::as_writable_bytes(std::span(values)))));
    return values;
  }

  template <typename... Args>
  Expected<Counters> launch(const std::string &ptx, std::string_view name,
                            const Shape &shape, Args... args) {
    std::array<const void *, sizeof...(Args)> arguments = {&args...};
    return simulator.loadModule(ptx)
        .and_then([&](LoadedModule *module) {
          return simulator.findKernel(module, name);
        })
        .and_then([&](LoadedKernel *kernel) {
          return simulator.launch(kernel, shape, arguments);
        });
  }

  /// Runs `makeModule(body)`. Unless they were set, `in` is 4,096 zero words
  /// and `out` an uninitialised word for each thread.
  Expected<Counters> run(const std::string &body, uint32_t threads = 32,
                         uint32_t blocks = 1,
                         const std::string &declarations = "") {
    if (!in)
      in = uploadZeros(4096);
    if (!out)
      out = allocate(sizeof(uint32_t) * threads * blocks);
    return launch(makeModule(body, declarations), "test",
                  {{blocks, 1, 1}, {threads, 1, 1}}, in, out);
  }

  Simulator simulator;
  uint64_t in = 0;
  uint64_t out = 0;
};

} // namespace tile::ptxsim

#endif // TILE_TEST_UNIT_PTXSIM_HARNESS_H
