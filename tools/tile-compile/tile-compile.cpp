//===- tile-compile.cpp - Compiles a module ahead of time -----------------===//

#include "Commands.h"
#include "Files.h"
#include "Source.h"
#include "Tool.h"
#include "tile/Compiler/Linkable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Error.h"

using namespace tile;
using namespace tile::runtime;
using namespace tile::tools;
namespace cl = llvm::cl;

namespace {

struct Options {
  Option<std::string> input{cl::Positional, cl::Required,
                            cl::desc("FILE.mlir")};
  Option<std::string> output{
      "o", cl::Required, cl::value_desc("OUT"),
      cl::desc("The file to write, or - for standard output")};
  Option<std::string> target{
      "target", cl::Required, cl::value_desc("NAME"),
      cl::desc("cpu, cuda, vulkan or webgpu; for an object, a list of them")};
  Option<std::string> entry{
      "entry", cl::value_desc("NAME"),
      cl::desc(
          "The function or kernel to compile; by default, all public ones")};
  Option<std::string> arch{
      "arch", cl::value_desc("NAME"),
      cl::desc(
          "cpu: any of avx512,avx2,sse2,neon, best first; by default, this "
          "machine's. cuda: the oldest to run on; by default, sm_75")};
  Option<std::string> emit{
      "emit", cl::init("program"), cl::value_desc("FORM"),
      cl::desc("program (default), object, llvm, ptx, spirv or wgsl")};
  Option<std::string> header{"header", cl::value_desc("FILE"),
                             cl::desc("With an object: the C header to write")};
  Option<std::string> prefix{
      "prefix", cl::value_desc("TEXT"),
      cl::desc("With an object: what each function's name starts with")};
  Option<std::string> schedule{
      "schedule", cl::init("auto"), cl::value_desc("NAME"),
      cl::desc("auto (default), thread, subgroup, block or split")};
  Option<bool> deviceSubnormals{
      "device-subnormals",
      cl::desc("Let a device that flushes subnormals do so, for speed")};
  Option<bool> noFusion{"no-fusion",
                        cl::desc("Give each op a pass over memory of its own")};
  Option<std::string> reproducer{
      "reproducer", cl::value_desc("FILE"),
      cl::desc("If a pass fails, write a file for tile-opt --run-reproducer")};
  Option<std::string> tuning{
      "tuning", cl::value_desc("NAME=N,..."),
      cl::desc("The numbers of a #tile.tuning, such as workgroup_size=128")};
  Option<int64_t> printBytes{
      "print-bytes", cl::init(kDefaultPrintBytes), cl::value_desc("N"),
      cl::desc("The room for what a kernel prints; by default, 1 MiB")};
};

Status checkTarget(const std::string &target, const std::string &emit) {
  llvm::StringRef known = llvm::StringSwitch<llvm::StringRef>(target)
                              .Case("cpu", "llvm")
                              .Case("cuda", "ptx")
                              .Case("vulkan", "spirv")
                              .Case("webgpu", "wgsl")
                              .Default("");
  if (known.empty())
    return invalid("unknown target '", target,
                   "'; expected cpu, cuda, vulkan or webgpu");
  std::string code = known.str();
  if (emit != "program" && emit != "object" && emit != code)
    return invalid("--target=", target, " emits program, object or ", code,
                   ", not '", emit, "'");
  return {};
}

template <typename T>
Result<T> toResult(llvm::Expected<T> value) {
  if (!value)
    return invalid(llvm::toString(value.takeError()));
  return std::move(*value);
}

Result<std::vector<std::string>> getTargets(const Options &options) {
  std::vector<std::string> targets;
  for (llvm::StringRef target : llvm::split(options.target, ',')) {
    TILE_TRY(checkTarget(target.str(), options.emit));
    if (!llvm::is_contained(targets, target))
      targets.emplace_back(target);
  }
  if (options.emit != "object" &&
      (targets.size() > 1 || !options.header.empty() ||
       !options.prefix.empty()))
    return invalid("several targets, --header and --prefix need --emit=object");
  return targets;
}

/// Of several targets, CUDA takes the "sm_" in the list, and the CPU the rest.
std::string getArch(llvm::StringRef list, llvm::StringRef target,
                    llvm::ArrayRef<std::string> targets) {
  llvm::SmallVector<llvm::StringRef> own;
  for (llvm::StringRef arch : llvm::split(list, ',')) {
    llvm::StringRef taker = arch.starts_with("sm_") ? "cuda" : "cpu";
    // If its target isn't there, each of the others refuses it.
    if (target == taker || !llvm::is_contained(targets, taker))
      own.push_back(arch);
  }
  return llvm::join(own, ",");
}

Status writeLinkable(const Options &options, std::vector<Program> programs) {
  TILE_ASSIGN(std::string header,
              toResult(writeHeader(programs[0].entries, options.prefix)));
  TILE_ASSIGN(std::string object,
              toResult(writeObject(std::move(programs), options.prefix)));
  std::vector<OutputFile> files = {{options.output, std::move(object)}};
  if (!options.header.empty())
    files.push_back({options.header, std::move(header)});
  return writeFiles(files);
}

Status compileFile(const Options &options) {
  TILE_ASSIGN(std::vector<std::string> targets, getTargets(options));
  bool isObject = options.emit == "object";
  CompileOptions settings = {.entry = options.entry,
                             .schedule = options.schedule,
                             .singleModule =
                                 options.emit != "program" && !isObject};
  TILE_TRY(checkSchedule(options.schedule));
  TILE_ASSIGN(auto file, readFile(options.input));
  if (isProgramFile(file->getBuffer()))
    return invalid(options.input, ": expected MLIR, got a compiled program");
  TILE_ASSIGN(std::unique_ptr<Source> source,
              Source::parseFile(std::move(file)));
  TILE_ASSIGN(settings.tuning, source->parseTuning(options.tuning));
  settings.deviceSubnormals = options.deviceSubnormals;
  settings.reproducer = options.reproducer;
  settings.fuses = !options.noFusion;
  TILE_TRY(checkPrintBytes(options.printBytes));
  settings.printBytes = options.printBytes;
  std::vector<Signature> entries = source->getEntries();
  bool takesSeveral = entries.size() > 1 && settings.entry.empty();
  if (!takesSeveral)
    TILE_TRY(withContext(options.input, chooseEntry(entries, settings.entry)));

  std::vector<Program> programs;
  for (const std::string &target : targets) {
    TILE_ASSIGN(settings.targets, toResult(getPortableTargets(
                                      source->getContext(), target,
                                      getArch(options.arch, target, targets))));
    if (settings.singleModule)
      settings.targets = {settings.targets.back()};
    settings.emitsText = target == "cpu" && options.emit != "program";
    Result<Program> program = source->compile(settings);
    if (!program && takesSeveral)
      llvm::errs() << "note: --entry=NAME selects one of the file's "
                   << entries.size() << " entries\n";
    TILE_ASSIGN(programs.emplace_back(), std::move(program));
  }
  if (isObject)
    return writeLinkable(options, std::move(programs));
  Program &program = programs[0];
  if (!settings.singleModule)
    return writeFiles({{options.output, serialize(program)}});
  if (program.modules.empty())
    return invalid(options.input, ": it needs no kernel, so there is no ",
                   options.emit, " to write");
  return writeFiles({{options.output, std::move(program.modules[0].code)}});
}

} // namespace

int tools::compileMain(int argc, char **argv) {
  Options options;
  return runTool(argc, argv, "Compiles reductions and tile kernels",
                 [&] { return compileFile(options); });
}
