//===- Readers.cpp - Every reader and mapping, with every kind ------------===//
//
// Each case sets its schedule, and the runner checks that it ran.
// test/Select/coverage.test holds this list to the dialect's.
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

namespace {
struct Setting {
  const char *reader, *mapping, *parameters;
  Shape shape, axes;
  View view = {};
  Form form = Form::Reduce;
};
} // namespace

/// Each shape has ragged ends, and several groups, batches and parts.
static const Setting kForThreads[] = {
    {"rows", "thread", "vector = 4, repeats = 2", {150, 12}, {1}},
    {"rows",
     "subgroup",
     "lanes = 8, vector = 4, unroll = 2, peels = true",
     {21, 203},
     {1}},
    {"rows",
     "block",
     "lanes = 64, vector = 2, peels = true, edge_loads = 2",
     {3, 501},
     {1}},
    {"rows",
     "split",
     "lanes = 64, strided = true, parts = \"3\"",
     {2, 700},
     {1}},
    {"rows",
     "subgroup",
     "lanes = 8, vector = 4, peels = true, strided = true, step = 1",
     {21, 203},
     {1},
     {.offset = 1, .padding = 6, .reversed = 0}},
    {"columns",
     "block",
     "lanes = 4, vector = 4, strided = true, step = 1",
     {44, 37},
     {1},
     {.padding = 4, .transposed = true}},
    {"stretches",
     "subgroup",
     "lanes = 8, unroll = 3, repeats = 2, strided = true",
     {21, 103},
     {1},
     {.step = 3, .reversed = 1}},
    {"stretches",
     "split",
     "lanes = 64, unroll = 2, strided = true, drafts = true, parts = \"3\"",
     {75, 5, 3},
     {0, 1, 2},
     {.offset = 1, .padding = 1, .transposed = true}},
    {"packed_rows", "thread", "vector = 4", {523, 3}, {1}},
    {"staged_rows", "thread", "vector = 4, staged = 128", {400, 7}, {1}},
    {"staged_rows",
     "subgroup",
     "lanes = 2, vector = 4, staged = 256",
     {140, 29},
     {1}},
    {"columns", "thread", "vector = 4, unroll = 2", {9, 268}, {0}},
    {"columns", "block", "lanes = 4, repeats = 2", {37, 45}, {0}},
    {"columns", "split", "lanes = 8, vector = 2, parts = \"4\"", {90, 22}, {0}},
    {"staged_columns", "thread", "vector = 4, unroll = 4", {19, 131}, {0}},
    {"staged_columns",
     "split",
     "vector = 4, unroll = 4, parts = \"2\"",
     {19, 131},
     {0}},
    {"narrow_columns", "block", "lanes = 64, vector = 4", {301, 5}, {0}},
    {"narrow_columns",
     "split",
     "lanes = 64, vector = 4, parts = \"3\"",
     {901, 3},
     {0}},
    {"scan_rows",
     "subgroup",
     "lanes = 8, vector = 4, unroll = 2, repeats = 2",
     {21, 204},
     {1},
     {},
     Form::Scan},
    {"scan_rows",
     "split",
     "lanes = 64, strided = true, parts = \"3\"",
     {2, 700},
     {1},
     {},
     Form::Scan},
    {"scan_columns",
     "block",
     "lanes = 4, vector = 2, unroll = 2",
     {37, 46},
     {0},
     {},
     Form::Scan},
    {"segment_ranges",
     "split",
     "lanes = 16, unroll = 2, alone = 5, parts = \"5\"",
     {0, 5},
     {0},
     {},
     Form::Offsets}};

static const Setting kForStrips[] = {
    {"strip_columns", "thread", "streams = 2, unroll = 2", {11, 150}, {0}},
    {"strip_columns", "split", "folds = \"4\", parts = \"3\"", {203, 7}, {0}},
    {"strip_short_rows",
     "thread",
     "lanes = 4, repeats = 4, direct = true",
     {203, 3},
     {1}},
    {"strip_short_rows",
     "split",
     "lanes = 8, repeats = 2, parts = \"2\"",
     {203, 7},
     {1}},
    {"strip_columns",
     "thread",
     "folds = \"4\", strided = true, step = 3",
     {203, 7},
     {0},
     {.step = 3}},
    {"strip_short_rows",
     "thread",
     "lanes = 4, repeats = 4, strided = true, step = 1",
     {203, 3},
     {1},
     {.padding = 2, .reversed = 0}},
    {"strip_layers",
     "split",
     "streams = 2, strided = true, step = 2, parts = \"2\"",
     {37, 5, 3},
     {0, 1, 2},
     {.step = 2, .padding = 1, .transposed = true}},
    {"strip_rows", "thread", "streams = 2, unroll = 2", {75, 37}, {1}},
    {"strip_rows", "split", "streams = 3, parts = \"2\"", {5, 4201}, {1}},
    {"strip_layers", "thread", "streams = 4", {6, 70, 9}, {0, 2}},
    {"strip_layers", "split", "streams = 2, parts = \"2\"", {7, 3, 21}, {0, 2}},
    {"strip_long_rows", "thread", "streams = 4, unroll = 2", {3, 333}, {1}},
    {"strip_long_rows",
     "split",
     "strided = true, parts = \"3\"",
     {2, 6001},
     {1}}};

static const Setting kForVectors[] = {
    {"scan_rows", "thread", "unroll = 2", {21, 203}, {1}, {}, Form::Scan},
    {"scan_columns",
     "split",
     "unroll = 2, capacity = 16, parts = \"3\"",
     {37, 45},
     {0},
     {},
     Form::Scan},
    {"segment_ranges",
     "split",
     "lanes = 4, alone = 4, unroll = 2, parts = \"5\"",
     {0},
     {0},
     {},
     Form::Offsets},
    {"segment_tables",
     "split",
     "unroll = 2, parts = \"3\"",
     {0, 5},
     {0},
     {},
     Form::Ids}};

static Case makeCase(const Reduction &op, const std::string &group,
                     const Shape &shape) {
  if (op.form == Form::Reduce || op.form == Form::Scan)
    return op.on(group, shape);
  Grouping ragged = makeOffsets("ragged", {0, 3, 1, 0, 0, 410, 7, 2, 33, 0}, 2);
  return op.by(group, op.form == Form::Ids ? toIds(ragged, true) : ragged,
               Shape(shape.begin() + 1, shape.end()));
}

static void addKinds(Table &table, const Setting &setting, const char *common,
                     const char *onlyOn) {
  const Reduction ops[] = {
      {Kind::Sum, F32},    {.kind = Kind::Sum, .type = F16, .exact = true},
      {Kind::Prod, I32},   {Kind::Min, F32},
      {Kind::Max, I16},    {Kind::ArgMin, I32},
      {Kind::ArgMax, F32}, {Kind::And, I8},
      {Kind::Or, I1},      {Kind::Xor, I32},
      {Kind::Custom, I32}, {Kind::Mean, F32},
      {Kind::Var, F32},    {Kind::Std, BF16},
      {Kind::Norm, F32},   {Kind::LogSumExp, F32}};
  std::string group = concat(
      "readers/", setting.reader, '-', setting.mapping,
      llvm::StringRef(setting.parameters).contains("step") ? "-view" : "");
  llvm::StringRef parameters = setting.parameters;
  bool mayDraft = setting.form == Form::Reduce &&
                  !parameters.contains("direct") &&
                  !llvm::StringRef(setting.reader).contains("ed_rows");
  auto add = [&](Case test, bool drafts) {
    test.attribute =
        concat("mapping = ", setting.mapping, ", reader = ", setting.reader,
               ", ", common, ", ", setting.parameters);
    if (drafts && mayDraft && !parameters.contains("drafts"))
      test.attribute += ", drafts = true";
    test.inputs[0].view = setting.view;
    test.onlyOn = onlyOn;
    test.maySpill = test.fixesNaNs;
    table.push_back(std::move(test));
  };
  for (Reduction op : ops) {
    // An index is along one axis, or all.
    if (!op.isArg() || setting.axes.size() == 1)
      op.axes = setting.axes;
    op.form = setting.form;
    if (op.form != Form::Scan || op.scans())
      add(makeCase(op, group, setting.shape), op.kind == Kind::Var);
  }
  // A second read is other code than the first.
  if (mayDraft)
    add(Reduction{Kind::Var, F32}
            .along(setting.axes)
            .straining(group + "/again", setting.shape),
        true);
  if (setting.form == Form::Reduce)
    add(
        Reduction{
            .kind = Kind::Sum, .type = F32, .axes = setting.axes, .exact = true}
            .straining(group + "/again", setting.shape),
        false);
}

void conformance::addReaderCases(Table &table) {
  for (const Setting &setting : kForThreads)
    addKinds(table, setting, "threads = 64", "cuda vulkan webgpu");
  for (const Setting &setting : kForStrips)
    addKinds(table, setting, "vector = 4, capacity = 64", "cpu");
  for (const Setting &setting : kForVectors)
    addKinds(table, setting, "vector = 4", "cpu");
}
