//===- Sources.cpp - What the tracer asks of the compiler -----------------===//

#include "Sources.h"
#include "Threads.h"
#include "Workbench.h"
#include "tile/Frontend/NumPy.h"
#include "tile/Runtime/ExactSums.h"
#include "tile/Runtime/Fork.h"
#include "tile/Runtime/Support.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace tile::runtime;
using namespace nanobind::literals;

namespace tile::python {

using Extents = std::vector<int64_t>;

DataType parseType(std::string_view name) {
  std::optional<DataType> type = parseDataType(name);
  if (!type)
    raise(invalid("unknown type '", name, "'").value());
  return *type;
}

static std::string writeReduction(std::string kind, std::string_view type,
                                  Extents shape, Extents axes, bool keepdims,
                                  std::string rounding, bool flushToZero,
                                  bool exact, std::string_view resultType,
                                  bool skipNan, bool isMasked, bool exclusive,
                                  std::string_view offsets,
                                  std::string_view ids, bool reverse,
                                  std::optional<int64_t> correction) {
  NumPyReduction reduction = {
      std::move(kind), parseType(type), std::move(shape),
      std::move(axes), keepdims,        std::move(rounding),
      flushToZero,     exact,           skipNan};
  reduction.isMasked = isMasked;
  reduction.exclusive = exclusive;
  reduction.reverse = reverse;
  reduction.correction = correction;
  if (!offsets.empty() || !ids.empty())
    reduction.segments = {ids.empty(),
                          parseType(ids.empty() ? offsets : ids).element};
  if (reduction.segments || reduction.axes->size() == reduction.shape.size())
    reduction.axes.reset();
  if (!resultType.empty())
    reduction.resultType = parseType(resultType);
  return take(reduction.toMlir());
}

static std::string getResultType(std::string kind, std::string_view type) {
  NumPyReduction reduction = {};
  reduction.kind = std::move(kind);
  reduction.type = parseType(type);
  return toString(reduction.getResultType());
}

static std::string differentiate(const std::string &source,
                                 const std::string &entry) {
  ForkGuard guard;
  return take(tools::Workbench().differentiate(source, entry));
}

/// `words` are the states of `tile.unrounded_sum`, in that shape.
static nb::bytes roundSums(std::string_view type, const nb::bytes &words,
                           Extents shape) {
  const auto *first = static_cast<const std::byte *>(words.data());
  HostTensor states = {Layout::dense(ElementType::I64, std::move(shape)),
                       {first, first + words.size()}};
  HostTensor sums =
      take(take(ExactSums::create(parseType(type).element, states)).round());
  return nb::bytes(sums.bytes.data(), sums.bytes.size());
}

void bindSources(nb::module_ &module) {
  module.def("write_reduction", writeReduction, "kind"_a, "type"_a, "shape"_a,
             "axes"_a, "keepdims"_a = false, "rounding"_a = "",
             "flush_to_zero"_a = false, "exact"_a = false, "result_type"_a = "",
             "skip_nan"_a = false, "is_masked"_a = false, "exclusive"_a = false,
             "offsets"_a = "", "ids"_a = "", "reverse"_a = false,
             "correction"_a = nb::none());
  module.def("get_result_type", getResultType);
  module.def("differentiate", differentiate, nb::call_guard<WithoutGil>());
  module.def("round_sums", roundSums);
}

} // namespace tile::python
