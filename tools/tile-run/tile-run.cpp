//===- tile-run.cpp - Reduces data, or runs an entry of a file ------------===//

#include "Commands.h"
#include "Data.h"
#include "Execute.h"
#include "Files.h"
#include "Tool.h"
#include "tile/Frontend/NumPy.h"
#include "tile/Runtime/Device.h"

using namespace tile;
using namespace tile::runtime;
using namespace tile::tools;
namespace cl = llvm::cl;

namespace {

constexpr llvm::StringLiteral kOverview = R"(Runs a reduction or a kernel

  tile-run KIND DATA [options]
  tile-run FILE [--entry=NAME] [--input=DATA]... [options]
  tile-run --list-devices

KIND is sum, prod, min, max, argmin, argmax, any or all; one of the statistics
mean, var, std, norm, logsumexp, softmax and log_softmax; or one of the scans
cumsum, cumprod, cummin, cummax and logcumsumexp.
DATA is a .npy file, or inline: 2x3xf32=1,2,3,4,5,6, 1024xf32=1 or f32=0.5.
FILE is MLIR text or bytecode, or a compiled program.
)";

struct Options {
  ListOption operands{cl::Positional, cl::desc("KIND DATA | FILE")};
  Option<bool> listDevices{"list-devices",
                           cl::desc("List the devices and stop")};

  Option<std::string> axis{
      "axis", cl::value_desc("A,..."),
      cl::desc("KIND: the axes to reduce; by default, all")};
  Option<bool> keepDims{"keepdims",
                        cl::desc("KIND: keep reduced axes, with extent 1")};
  Option<std::string> rounding{
      "rounding", cl::value_desc("MODE"),
      cl::desc(
          "KIND: to_nearest_even (default), toward_zero, downward or upward")};
  Option<bool> flushToZero{"flush-to-zero",
                           cl::desc("KIND: take subnormals as zero")};
  Option<bool> exact{"exact",
                     cl::desc("KIND: give the same bits on every device")};
  Option<bool> skipNan{"skip-nan", cl::desc("KIND: ignore NaN")};
  Option<std::string> where{
      "where", cl::value_desc("DATA"),
      cl::desc("KIND: booleans that say which elements count")};
  Option<int64_t> correction{"correction", cl::value_desc("N"),
                             cl::desc("var, std: divide by the count less N")};
  Option<bool> exclusive{
      "exclusive",
      cl::desc("A scan: leave each element out of its own result")};
  Option<bool> reverse{"reverse", cl::desc("A scan: run from the end")};
  Option<std::string> offsets{
      "offsets", cl::value_desc("DATA"),
      cl::desc("KIND: reduce the rows between each offset and the next")};
  Option<std::string> ids{"ids", cl::value_desc("DATA"),
                          cl::desc("KIND: reduce the rows that have each id")};
  Option<int64_t> segments{"segments", cl::value_desc("N"),
                           cl::desc("With --ids: how many segments there are")};
  Option<std::string> resultType{
      "result-type", cl::value_desc("TYPE"),
      cl::desc("KIND: the result's type; by default, NumPy's")};

  Option<std::string> entry{
      "entry", cl::value_desc("NAME"),
      cl::desc("FILE: the function or kernel, if there are several")};
  ListOption inputs{"input", cl::value_desc("DATA"),
                    cl::desc("FILE: the next argument")};
  Option<std::string> grid{
      "grid", cl::value_desc("X[,Y[,Z]]"),
      cl::desc("FILE: a kernel's workgroups; by default, one")};
  Option<int64_t> printBytes{
      "print-bytes", cl::init(kDefaultPrintBytes), cl::value_desc("N"),
      cl::desc("FILE: the room for what a kernel prints; by default, 1 MiB")};

  Option<std::string> dtype{
      "dtype", cl::value_desc("TYPE"),
      cl::desc("What a .npy file's raw bytes hold, such as bf16")};
  Option<std::string> device{
      "device", cl::init("cpu"), cl::value_desc("NAME"),
      cl::desc("cpu (default), cuda, vulkan, or another from --list-devices")};
  Option<int64_t> threads{
      claimName("threads"), cl::value_desc("N"),
      cl::desc("The threads of cpu; by default, one for each processor")};
  ListOption outputs{
      "output", cl::value_desc("R.npy"),
      cl::desc("Where the next result goes; by default, all are printed")};
  Option<std::string> schedule{
      "schedule", cl::init("auto"), cl::value_desc("NAME"),
      cl::desc("auto (default), thread, subgroup, block or split")};
  Option<std::string> tuning{
      "tuning", cl::value_desc("NAME=N,..."),
      cl::desc(
          "workgroup_size, bytes_in_flight, "
          "resident_groups, index_bits, staging, serial_bytes, piece_bytes")};
  Option<bool> deviceSubnormals{
      "device-subnormals",
      cl::desc("Let a device that flushes subnormals do so, for speed")};
  Option<bool> noFusion{"no-fusion",
                        cl::desc("Give each op a pass over memory of its own")};
  Option<bool> explain{
      "explain",
      cl::desc("Show the schedule and why, the launch sizes and the memory")};
  Option<unsigned> time{"time", cl::value_desc("N"),
                        cl::desc("Time N more runs on resident data")};
};

void printDevices() {
  for (const DriverListing &driver : listDevices()) {
    if (!driver.devices) {
      llvm::outs() << driver.name
                   << " is unavailable: " << driver.devices.error().message
                   << '\n';
      continue;
    }
    for (const DeviceInfo &device : *driver.devices) {
      auto features = llvm::map_range(
          device.features, [](Feature feature) { return toString(feature); });
      std::string size =
          device.target == "cpu"
              ? countOf(device.multiprocessors, "thread")
              : concat(countOf(device.multiprocessors, "multiprocessor"),
                       ", subgroups of ", device.subgroupSize);
      llvm::outs() << describeDevice(device) << "\n  " << size << "; "
                   << runtime::join(features, " ") << '\n';
    }
  }
  llvm::outs() << "reference, the interpreter\n";
}

Status refuse(std::initializer_list<const cl::Option *> options,
              std::string_view reason) {
  for (const cl::Option *option : options)
    if (option->getNumOccurrences() > 0)
      return invalid("--", option->ArgStr, ' ', reason);
  return {};
}

Result<std::optional<DataType>> parseType(const Option<std::string> &option) {
  std::optional<DataType> type = parseDataType(option);
  if (option.isGiven() && !type)
    return invalid("--", option.ArgStr, ": unknown type '", option, "'");
  return type;
}

/// Reverses the order of the axes, and moves no element.
Layout transpose(Layout layout) {
  std::ranges::reverse(layout.sizes);
  std::ranges::reverse(layout.strides);
  return layout;
}

/// As in NumPy, the last axes match, and an extent of 1 stretches.
Result<Layout> broadcastMask(const Layout &mask, const Layout &data) {
  if (mask.type != ElementType::I1)
    return invalid("--where: expected booleans, got ", toString(mask));
  Layout wide = {mask.type, mask.offset, data.sizes,
                 std::vector<int64_t>(data.sizes.size())};
  bool fits = mask.sizes.size() <= data.sizes.size();
  for (auto [size, stride, own, step] :
       llvm::zip(llvm::reverse(wide.sizes), llvm::reverse(wide.strides),
                 llvm::reverse(mask.sizes), llvm::reverse(mask.strides))) {
    fits &= own == size || own == 1;
    stride = own == size ? step : 0;
  }
  if (!fits)
    return invalid("--where: can't broadcast ", toString(mask), " to ",
                   toString(data));
  return wide;
}

/// The offsets, or the ids and then the number of segments, or nothing.
Result<std::vector<HostView>> readGrouping(const Options &options) {
  bool hasIds = options.ids.isGiven();
  if (hasIds != options.segments.isGiven())
    return invalid("--ids and --segments go together");
  if (hasIds && options.offsets.isGiven())
    return invalid("give --offsets or --ids, not both");
  std::vector<HostView> inputs;
  if (!hasIds && !options.offsets.isGiven())
    return inputs;
  const Option<std::string> &option = hasIds ? options.ids : options.offsets;
  TILE_ASSIGN(ArrayView indices, readData(option, std::nullopt));
  if (indices.tensor.layout.sizes.size() != 1)
    return invalid("--", option.ArgStr, ": expected one axis, got ",
                   toString(indices.tensor.layout));
  inputs.push_back(std::move(indices.tensor));
  if (hasIds) {
    TILE_ASSIGN(
        ArrayView count,
        readData(concat("i64=", options.segments.getValue()), std::nullopt));
    inputs.push_back(std::move(count.tensor));
  }
  return inputs;
}

Result<Job> prepareReduction(const Options &options) {
  const std::string &kind = options.operands[0];
  if (options.operands.size() != 2)
    return invalid(kind, " takes one .npy file or inline tensor, got ",
                   options.operands.size() - 1);
  TILE_TRY(refuse({&options.entry, std::addressof(options.inputs),
                   &options.grid, &options.printBytes},
                  concat("is for a FILE, not for ", kind)));
  NumPyReduction reduction = {.kind = kind,
                              .keepDims = options.keepDims,
                              .rounding = options.rounding,
                              .flushToZero = options.flushToZero,
                              .exact = options.exact,
                              .skipNan = options.skipNan,
                              .isMasked = options.where.isGiven(),
                              .exclusive = options.exclusive,
                              .reverse = options.reverse};
  TILE_ASSIGN(std::vector<HostView> grouping, readGrouping(options));
  if (!grouping.empty())
    reduction.segments = {options.offsets.isGiven(), grouping[0].layout.type};
  if (options.correction.isGiven())
    reduction.correction = options.correction.getValue();
  if (options.axis.isGiven()) {
    TILE_ASSIGN(reduction.axes, parseIntegers(options.axis));
  }
  TILE_ASSIGN(reduction.resultType, parseType(options.resultType));
  TILE_ASSIGN(std::optional<DataType> dtype, parseType(options.dtype));
  TILE_ASSIGN(ArrayView data, readData(options.operands[1], dtype));
  reduction.type = data.getType();
  reduction.shape = data.tensor.layout.sizes;

  Job job = {.entry = kind, .isUnsigned = reduction.getResultType().isUnsigned};
  TILE_ASSIGN(job.source, Source::build(reduction));

  job.inputs.push_back(std::move(data.tensor));
  if (reduction.isMasked) {
    TILE_ASSIGN(ArrayView mask, readData(options.where, std::nullopt));
    TILE_ASSIGN(mask.tensor.layout,
                broadcastMask(mask.tensor.layout, job.inputs[0].layout));
    job.inputs.push_back(std::move(mask.tensor));
  }
  llvm::append_range(job.inputs, grouping);

  // Data in Fortran order is dense once transposed, and so gets the tuned
  // kernels. The reduction as given came first, so that errors name its axes.
  std::optional<NumPyReduction> transposed = reduction.transpose();
  if (transposed && !job.inputs[0].layout.isDense() &&
      options.device != "reference") {
    for (HostView &input : job.inputs)
      input.layout = transpose(input.layout);
    job.isTransposed = true;
    TILE_ASSIGN(job.source, Source::build(*transposed));
  }
  return job;
}

std::vector<Signature> getEntries(const Program &program) {
  std::vector<Signature> entries;
  for (const Entry &entry : program.entries) {
    entries.push_back({entry.name, entry.takesGrid});
    for (const Parameter &parameter : entry.parameters)
      if (parameter.role != Parameter::Role::Result)
        entries.back().types.emplace_back(parameter.type);
  }
  return entries;
}

Result<Grid> parseGrid(const Option<std::string> &option) {
  TILE_ASSIGN(std::vector<int64_t> extents, parseIntegers(option));
  if (extents.empty() || extents.size() > 3 || *llvm::min_element(extents) < 0)
    return invalid("--grid: expected 1 to 3 extents of 0 or more, got '",
                   option, "'");
  Grid grid = {1, 1, 1};
  llvm::copy(extents, grid.begin());
  return grid;
}

Result<Job> prepareFile(const Options &options) {
  const std::string &path = options.operands[0];
  TILE_TRY(refuse({&options.axis, &options.keepDims, &options.rounding,
                   &options.flushToZero, &options.exact, &options.skipNan,
                   &options.where, &options.correction, &options.resultType,
                   &options.exclusive, &options.reverse, &options.offsets,
                   &options.ids, &options.segments},
                  "is for a KIND such as sum, not for a file"));
  TILE_ASSIGN(auto file, readFile(path));
  Job job;
  if (isProgramFile(file->getBuffer())) {
    if (options.schedule != "auto")
      return invalid("a compiled program's schedule is fixed; give --schedule "
                     "to tile-compile");
    if (!options.tuning.empty())
      return invalid("a compiled program's tuning is fixed; give --tuning to "
                     "tile-compile");
    if (options.deviceSubnormals)
      return invalid("a compiled program's arithmetic is fixed; give "
                     "--device-subnormals to tile-compile");
    if (options.noFusion)
      return invalid("a compiled program's fusion is fixed; give --no-fusion "
                     "to tile-compile");
    if (options.printBytes.isGiven())
      return invalid("a compiled program's print buffer is fixed; give "
                     "--print-bytes to tile-compile");
    TILE_ASSIGN(job.program, withContext(path, deserialize(file->getBuffer())));
  } else if (file->getBuffer().starts_with("\x93NUMPY")) {
    return invalid(path,
                   ": it is data, which needs a kind such as sum before it");
  } else {
    TILE_ASSIGN(job.source, Source::parseFile(std::move(file)));
  }

  TILE_ASSIGN(
      Signature entry,
      withContext(path, chooseEntry(job.source ? job.source->getEntries()
                                               : getEntries(job.program),
                                    options.entry)));
  job.entry = entry.name;
  if (options.grid.isGiven()) {
    if (!entry.takesGrid)
      return invalid("--grid is for a kernel, but '", entry.name,
                     "' is a function");
    TILE_ASSIGN(job.grid, parseGrid(options.grid));
  }
  if (options.inputs.size() != entry.types.size())
    return invalid("'", entry.name, "' takes ",
                   countOf(std::ssize(entry.types), "argument"), ", got ",
                   options.inputs.size(), " from --input");

  // Raw bytes can only be meant for the parameters of the raw type.
  TILE_ASSIGN(std::optional<DataType> dtype, parseType(options.dtype));
  DataType raw = dtype.value_or(DataType{ElementType::BF16});
  for (auto [data, type] : llvm::zip(options.inputs, entry.types)) {
    TILE_ASSIGN(ArrayView array,
                readData(data, type == raw.element ? std::optional(raw)
                                                   : std::nullopt));
    job.inputs.push_back(std::move(array.tensor));
  }
  return job;
}

Result<Job> prepare(const Options &options) {
  if (options.operands.empty())
    return invalid("expected KIND DATA or FILE; see --help");
  const std::string &first = options.operands[0];
  if (llvm::is_contained(kPlainKinds, first) ||
      llvm::is_contained(kStatistics, first) ||
      llvm::is_contained(kScans, first))
    return prepareReduction(options);
  if (options.operands.size() > 1)
    return invalid("unknown kind '", first, "'; the kinds are ",
                   runtime::join(kPlainKinds, ", "), ", ",
                   runtime::join(kStatistics, ", "), ", ",
                   runtime::join(kScans, ", "),
                   ", and a file takes its data from --input");
  return prepareFile(options);
}

Status runCommand(const Options &options) {
  if (options.listDevices) {
    printDevices();
    return {};
  }
  if (options.time.isGiven() && options.time == 0)
    return invalid("--time: expected at least 1 run, got 0");
  Settings settings = {.device = options.device,
                       .explain = options.explain,
                       .timedRuns = options.time};
  settings.tuning = options.tuning;
  settings.compiler.deviceSubnormals = options.deviceSubnormals;
  settings.compiler.fuses = !options.noFusion;
  TILE_TRY(checkPrintBytes(options.printBytes));
  settings.compiler.printBytes = options.printBytes;
  if (llvm::StringRef(options.device).split(':').first != "cpu")
    TILE_TRY(refuse({&options.threads},
                    concat("is for cpu, not for ", options.device)));
  if (options.threads.isGiven())
    settings.threads = options.threads.getValue();
  TILE_TRY(checkSchedule(options.schedule));
  settings.compiler.schedule = options.schedule;
  TILE_ASSIGN(Job job, prepare(options));
  Printout printout;
  Result<std::vector<HostView>> outcome = execute(job, settings, printout);
  TILE_TRY(deliver(printout, options.outputs));
  TILE_ASSIGN(std::vector<HostView> results, std::move(outcome));
  if (job.isTransposed)
    for (HostView &result : results)
      result.layout = transpose(result.layout);
  return deliver(results, job.isUnsigned, options.outputs);
}

} // namespace

int tools::runMain(int argc, char **argv) {
  Options options;
  return runTool(argc, argv, kOverview, [&] { return runCommand(options); });
}
