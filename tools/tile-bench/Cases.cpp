//===- Cases.cpp - The benchmark cases ------------------------------------===//

#include "Cases.h"
#include "ExactTotal.h"
#include "Formula.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <sstream>

using namespace tile::runtime;

namespace tile::bench {

Layout Case::getInput() const {
  return Layout::dense(reduction.type.element, reduction.shape, offset);
}

Layout Case::getResult() const {
  if (isUnrounded)
    return Layout::dense(ElementType::I64,
                         {ExactTotal::countStateWords(reduction.type.element)});
  bool isFull = reduction.kind == "softmax" || reduction.kind == "layer_norm";
  return Layout::dense(reduction.getResultType().element,
                       isFull ? reduction.shape : reduction.getResultShape());
}

int64_t Case::getNumResults() const {
  return reduction.kind == "min_max_squares" ? 3
         : reduction.kind == "mean_var"      ? 2
                                             : 1;
}

Grid Case::getGrid() const {
  return {tileRows == 0 ? 1 : reduction.shape[0] / tileRows, 1, 1};
}

int64_t Case::getBytes() const {
  auto count = [](const Layout &layout) {
    return layout.getNumElements() * getByteWidth(layout.type);
  };
  return count(getInput()) + count(getResult()) * getNumResults();
}

std::string Case::describe() const {
  return concat(reduction.kind, ' ', toString(getInput()),
                reduction.axes ? concat(" axis ", join(*reduction.axes, ","))
                               : "");
}

/// The matrix's shape is dynamic, as it is for a kernel in Warp.
static std::string writeRowSumKernel(int64_t rows, int64_t columns) {
  return concat("!tile = tensor<", rows, 'x', columns, "xf32>\n", //
                "!sums = tensor<", rows, R"(xf32>
tile.kernel @sum_rows(%x: memref<?x?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %rows = arith.constant )",
                rows, R"( : index
  %block = tile.block_id x
  %row = arith.muli %block, %rows : index
  %t = tile.load %x[%row, %c0] : memref<?x?xf32> -> !tile
  %s = tile.reduce sum %t axis [1] : !tile -> !sums
  tile.store %s, %out[%row] : !sums, memref<?xf32>
  tile.return
}
)");
}

static std::string writeUnroundedSum(const tools::Reduction &sum,
                                     const Layout &words) {
  return concat(
      "!terms = ", tools::getTensorType(sum.shape, toString(sum.type.element)),
      "\n!state = tensor<", toString(words), R"(>
func.func @unrounded_sum(%x: !terms) -> !state {
  %state = tile.unrounded_sum %x : !terms -> !state
  return %state : !state
}
)");
}

/// The kinds that `tile-run` lacks are composed as its own are.
static Result<std::string> writeFunction(const tools::Reduction &reduction) {
  if (std::ranges::count(tools::kComposedKinds, reduction.kind) > 0 ||
      !reduction.isComposed())
    return reduction.toMlir();
  tools::Formula f(reduction);
  tools::Formula::Term x = f.getInput();
  if (reduction.kind == "min_max_squares")
    return f.finish({f.reduce("min", x), f.reduce("max", x),
                     f.reduce("sum", f.apply("arith.mulf", x, x))});
  if (reduction.kind == "mean_var") {
    auto [mean, variance] = f.getMoments(x);
    return f.finish({mean, variance});
  }
  tools::Formula::Term centred = f.apply("arith.subf", x, f.mean(x));
  tools::Formula::Term variance =
      f.mean(f.apply("arith.mulf", centred, centred));
  tools::Formula::Term scale = f.apply(
      "math.rsqrt", f.apply("arith.addf", variance, f.constant(kNormEpsilon)));
  return f.finish({f.apply("arith.mulf", centred, scale)});
}

Result<std::string> Case::toMlir() const {
  if (tileRows != 0)
    return writeRowSumKernel(tileRows, reduction.shape[1]);
  tools::Reduction known = reduction;
  if (isDynamic)
    std::ranges::fill(known.shape, -1);
  if (isUnrounded)
    return writeUnroundedSum(known, getResult());
  return writeFunction(known);
}

void Case::grow(int64_t factor) {
  *std::ranges::max_element(reduction.shape) *= factor;
}

void Case::makePlain() {
  reduction.rounding.clear();
  reduction.flushToZero = reduction.exact = isUnrounded = false;
  terms = Terms::Integers;
  if (reduction.isComposed())
    reduction.kind = "sum";
}

std::vector<Case> getCases(Size size) {
  using enum ElementType;
  constexpr int64_t k = 1 << 10;
  constexpr int64_t m = 1 << 20;
  struct Row {
    int number;
    const char *label;
    const char *kind;
    ElementType type;
    /// All of them if empty.
    std::vector<int64_t> axes;
    /// One for each `Size`.
    std::vector<std::vector<int64_t>> shapes;
    int64_t offset = 0;
    bool keepDims = false;
  };
  // clang-format off
  const Row rows[] = {
    { 1, "whole tensor",      "sum",    F32,  {},     {{256 * m},            {16 * m},          {8 * m}}},
    { 2, "off alignment",     "sum",    BF16, {},     {{512 * m - 1},        {32 * m - 1},      {16 * m - 1}}, /*offset=*/1},
    { 3, "bytes",             "argmax", I8,   {},     {{1024 * m},           {64 * m},          {32 * m}}},
    { 4, "three at once",     "min_max_squares", F32, {}, {{256 * m},       {16 * m},          {8 * m}}},
    { 5, "mid-size",          "sum",    F32,  {},     {{4 * m},              {256 * k},         {128 * k}}},
    { 6, "tiny",              "sum",    F32,  {1},    {{32, 128},            {32, 128},         {32, 128}}, 0, /*keepDims=*/true},
    { 7, "short rows",        "sum",    F32,  {1},    {{64 * m, 3},          {4 * m, 3},        {2 * m, 3}}},
    { 8, "rows of halves",    "max",    F16,  {1},    {{8 * m, 64},          {512 * k, 64},     {256 * k, 64}}},
    { 9, "odd rows",          "sum",    F32,  {1},    {{2 * m, 127},         {128 * k, 127},    {64 * k, 127}}},
    {10, "medium rows",       "sum",    F32,  {1},    {{64 * k, 4096},       {4 * k, 4096},     {2 * k, 4096}}},
    {11, "logits",            "argmax", BF16, {1},    {{64, 128256},         {8, 128256},       {2, 128256}}},
    {12, "few long rows",     "sum",    F64,  {1},    {{8, 16 * m},          {3, 3 * m},        {8, 512 * k}}},
    {13, "narrow columns",    "sum",    F32,  {0},    {{64 * m, 3},          {4 * m, 3},        {2 * m, 3}}},
    {14, "columns",           "argmax", F32,  {0},    {{m, 256},             {64 * k, 256},     {32 * k, 256}}},
    {15, "odd width",         "sum",    BF16, {0},    {{8 * k, 50257},       {640, 50257},      {8 * k, 1569}}},
    {16, "middle axis",       "sum",    F32,  {1},    {{1024, 512, 512},     {64, 512, 512},    {32, 512, 512}}},
    {17, "channels",          "argmax", F16,  {1},    {{64, 21, 513, 513},   {6, 21, 513, 513}, {2, 21, 513, 513}}},
    {18, "batch statistics",  "mean_var", F32, {0, 2, 3}, {{256, 256, 56, 56}, {20, 256, 56, 56}, {256, 8, 56, 56}}},
    {19, "non-adjacent axes", "sum",    F32,  {1, 3}, {{128, 128, 128, 128}, {64, 64, 64, 64},  {4, 128, 128, 128}}},
    {20, "layer norm",        "layer_norm", BF16, {1}, {{256 * k, 768},      {32 * k, 768},     {8 * k, 768}}},
    {21, "softmax",           "softmax", F32, {1},    {{2 * k, 128 * k},     {128, 128 * k},    {64, 128 * k}}},
    {22, "log-sum-exp",       "logsumexp", BF16, {1}, {{4 * k, 128256},      {256, 128256},     {128, 128256}}},
  };
  // clang-format on

  std::vector<Case> cases;
  for (const Row &row : rows) {
    tools::Reduction reduction = {.kind = row.kind,
                                  .type = {row.type},
                                  .shape = row.shapes[static_cast<int>(size)],
                                  .keepDims = row.keepDims};
    if (!row.axes.empty())
      reduction.axes = row.axes;
    cases.push_back({row.number, row.label, std::move(reduction), row.offset});
    Case &added = cases.back();
    if (added.reduction.isComposed())
      added.group = "fused";
    added.isLarge = added.group == "main" && row.number != 5 &&
                    row.number != 6 && row.number != 11;
  }
  std::ranges::sort(cases, {}, [](const Case &one) {
    return std::pair(one.group != "main", one.number);
  });
  return cases;
}

/// Case 1 under each way to round and to flush.
static void addModeCases(std::vector<Case> &cases) {
  struct Mode {
    int number;
    const char *label;
    const char *rounding;
    bool flushToZero;
  };
  constexpr Mode modes[] = {{23, "toward zero, ftz", "toward_zero", true},
                            {301, "toward zero", "toward_zero", false},
                            {302, "downward", "downward", false},
                            {303, "upward", "upward", false},
                            {304, "to nearest, ftz", "", true}};
  for (const Mode &mode : modes) {
    Case benchmark = {.number = mode.number,
                      .label = mode.label,
                      .reduction = cases[0].reduction,
                      .group = "modes",
                      .isLarge = false};
    benchmark.reduction.rounding = mode.rounding;
    benchmark.reduction.flushToZero = mode.flushToZero;
    cases.push_back(std::move(benchmark));
  }
}

/// Exact sums of as many bytes as case 1.
static void addExactCases(std::vector<Case> &cases) {
  auto add = [&](int number, const char *label, const char *group,
                 Terms terms) -> Case & {
    Case benchmark = {.number = number,
                      .label = label,
                      .reduction = cases[0].reduction,
                      .group = group,
                      .isLarge = false,
                      .terms = terms};
    benchmark.reduction.exact = true;
    return cases.emplace_back(std::move(benchmark));
  };
  tools::Reduction &doubles =
      add(305, "exact, normal", "modes", Terms::Normal).reduction;
  doubles.type = {ElementType::F64};
  doubles.shape[0] /= 2;
  add(306, "unrounded, normal", "modes", Terms::Normal).isUnrounded = true;
  add(24, "exact, normal", "exact", Terms::Normal);
  add(311, "exact, wide-range", "exact", Terms::WideRange);
  add(312, "exact, cancelling", "exact", Terms::Cancelling);
}

/// A hand-written row sum, over as many elements as case 1.
static void addKernelCases(std::vector<Case> &cases) {
  int number = 400;
  int64_t elements = cases[0].reduction.shape[0];
  for (int64_t columns : {64, 256, 1024})
    for (int64_t rows : {1, 8})
      cases.push_back({.number = ++number,
                       .label = concat("tiles of ", rows, 'x', columns),
                       .reduction = {.kind = "sum",
                                     .type = {ElementType::F32},
                                     .shape = {elements / columns, columns},
                                     .axes = std::vector<int64_t>{1}},
                       .group = "kernels",
                       .isLarge = false,
                       .tileRows = rows});
}

/// Sums of matrices of one size, by the length of their rows. A schedule that
/// gives way to another too early or too late shows as a dip.
static void addLengthCases(Size size, std::vector<Case> &cases) {
  // A length's place gives its number, so a new one goes last.
  constexpr int64_t lengths[] = {
      2,      3,       4,   7,    8,    16,   31,   32,    64,
      127,    256,     513, 1024, 2048, 4095, 8192, 16385, 65536,
      262145, 1 << 20, 1,   5,    9,    17,   33};
  constexpr int64_t elements[] = {64 << 20, 4 << 20, (64 << 20) / kScale};
  for (int64_t axis : {1, 0}) {
    int number = axis == 1 ? 100 : 200;
    for (int64_t length : lengths)
      cases.push_back(
          {.number = ++number,
           .label = axis == 1 ? concat("rows of ", length)
                              : countOf(length, "column"),
           .reduction = {.kind = "sum",
                         .type = {ElementType::F32},
                         .shape = {elements[static_cast<int>(size)] / length,
                                   length},
                         .axes = std::vector{axis}},
           .group = axis == 1 ? "rows" : "columns",
           .isLarge = false});
    std::ranges::sort(std::span(cases).last(std::size(lengths)), {},
                      [](const Case &one) { return one.reduction.shape[1]; });
  }
}

/// Such as "1, 2, 3 (main); 101, 102 (rows)".
static std::string listCases(std::span<const Case> cases) {
  std::string text;
  for (size_t i = 0; i < cases.size(); ++i) {
    bool isLast = i + 1 == cases.size();
    text += std::to_string(cases[i].number);
    if (isLast || cases[i + 1].group != cases[i].group)
      text += concat(" (", cases[i].group, isLast ? ")" : "); ");
    else
      text += ", ";
  }
  return text;
}

Result<std::vector<Case>> selectCases(Size size, std::string_view selection) {
  std::vector<Case> all = getCases(size);
  addModeCases(all);
  addExactCases(all);
  addLengthCases(size, all);
  addKernelCases(all);
  std::vector<Case> chosen;
  std::istringstream items{std::string(selection)};
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    auto matches = [&](const Case &known) {
      return item == "all" || item == known.group ||
             item == std::to_string(known.number);
    };
    if (std::ranges::none_of(all, matches))
      return invalid("there is no case ", item, "; the cases are ",
                     listCases(all));
    for (const Case &known : all)
      if (matches(known) &&
          std::ranges::count(chosen, known.number, &Case::number) == 0)
        chosen.push_back(known);
  }
  return chosen;
}

static constexpr std::string_view kSizeNames[] = {"gpu", "small", "scaled"};

std::string_view toString(Size size) {
  return kSizeNames[static_cast<int>(size)];
}

Result<Size> parseSize(std::string_view name) {
  const auto *found = std::ranges::find(kSizeNames, name);
  if (found == std::end(kSizeNames))
    return invalid("unknown size '", name, "'; expected gpu, small or scaled");
  return static_cast<Size>(found - kSizeNames);
}

} // namespace tile::bench
