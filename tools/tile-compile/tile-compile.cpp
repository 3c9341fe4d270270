//===- tile-compile.cpp - Compiles a module ahead of time -----------------===//

#include "Commands.h"
#include "Files.h"
#include "Source.h"
#include "Tool.h"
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
  Option<std::string> target{"target", cl::Required, cl::value_desc("NAME"),
                             cl::desc("cpu, cuda, vulkan or webgpu")};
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
      cl::desc("program (default), llvm, ptx, spirv or wgsl")};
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
  if (emit != "program" && emit != code)
    return invalid("--target=", target, " emits program or ", code, ", not '",
                   emit, "'");
  return {};
}

Status compileFile(const Options &options) {
  TILE_TRY(checkTarget(options.target, options.emit));
  CompileOptions settings = {.entry = options.entry,
                             .schedule = options.schedule,
                             .singleModule = options.emit != "program",
                             .emitsText = options.emit == "llvm"};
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

  auto targets =
      getPortableTargets(source->getContext(), options.target, options.arch);
  if (!targets)
    return invalid(llvm::toString(targets.takeError()));
  settings.targets = std::move(*targets);
  if (settings.singleModule)
    settings.targets = {settings.targets.back()};

  Result<Program> program = source->compile(settings);
  if (!program) {
    if (takesSeveral)
      llvm::errs() << "note: --entry=NAME selects one of the file's "
                   << entries.size() << " entries\n";
    return tl::make_unexpected(program.error());
  }
  if (!settings.singleModule)
    return writeFiles({{options.output, serialize(*program)}});
  if (program->modules.empty())
    return invalid(options.input, ": it needs no kernel, so there is no ",
                   options.emit, " to write");
  return writeFiles({{options.output, std::move(program->modules[0].code)}});
}

} // namespace

int tools::compileMain(int argc, char **argv) {
  Options options;
  return runTool(argc, argv, "Compiles reductions and tile kernels",
                 [&] { return compileFile(options); });
}
