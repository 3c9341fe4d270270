//===- CachingCompiler.cpp - From text to a program, in one call ----------===//

#include "tile/Compiler/CachingCompiler.h"

#include "Compiler/DiskCache.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Parse.h"
#include "tile/Compiler/Registration.h"
#include "tile/Runtime/Fork.h"
#include "tile/Runtime/Support.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SHA256.h"

#include <list>
#include <mutex>

using namespace mlir;
using namespace tile;
using runtime::invalid;
using runtime::Program;
using runtime::Result;

const char *tile::getVersion() { return TILE_VERSION; }

class CachingCompiler::Cache {
public:
  explicit Cache(CacheOptions options) : options(std::move(options)) {}

  /// Callers with one key take turns, so only the first compiles.
  Result<Program> get(const std::string &key,
                      function_ref<Result<Program>()> compile) {
    std::shared_ptr<Slot> slot = find(key);
    std::scoped_lock lock(slot->mutex);
    if (slot->program) {
      ++memoryHits;
      return *slot->program;
    }
    slot->program = readCached(options, key);
    if (slot->program) {
      ++diskHits;
    } else {
      ++compilations;
      TILE_ASSIGN(slot->program, compile());
      writeCached(options, key, *slot->program);
    }
    return *slot->program;
  }

  std::atomic<int64_t> compilations = 0, memoryHits = 0, diskHits = 0;

private:
  struct Slot {
    std::string key;
    std::mutex mutex;
    std::optional<Program> program;
  };

  std::shared_ptr<Slot> find(const std::string &key) {
    std::scoped_lock lock(mutex);
    auto known = llvm::find_if(
        slots, [&](const auto &slot) { return slot->key == key; });
    if (known != slots.end())
      slots.splice(slots.begin(), slots, known);
    else
      slots.emplace_front(std::make_shared<Slot>())->key = key;
    std::shared_ptr<Slot> slot = slots.front();
    if (slots.size() > options.capacity)
      slots.pop_back();
    return slot;
  }

  const CacheOptions options;
  std::mutex mutex;
  /// The one used last is first.
  std::list<std::shared_ptr<Slot>> slots;
};

CachingCompiler::CachingCompiler(CacheOptions options)
    : cache(std::make_unique<Cache>(std::move(options))) {}

CachingCompiler::~CachingCompiler() = default;

CacheStatistics CachingCompiler::getStatistics() const {
  return {cache->compilations, cache->memoryHits, cache->diskHits};
}

static CompileDiagnostic describe(const Diagnostic &diagnostic) {
  using enum CompileDiagnostic::Severity;
  DiagnosticSeverity severity = diagnostic.getSeverity();
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  return {severity == DiagnosticSeverity::Error     ? Error
          : severity == DiagnosticSeverity::Warning ? Warning
                                                    : Note,
          place ? place.getLine() : 0, place ? place.getColumn() : 0,
          diagnostic.str()};
}

static Result<CompileOptions> getOptions(MLIRContext &context,
                                         const CompileRequest &request) {
  if (request.device.has_value() == !request.target.empty())
    return invalid("expected either a target or a device");
  CompileOptions options{.entry = request.entry,
                         .schedule = request.schedule,
                         .deviceSubnormals = request.deviceSubnormals,
                         .fuses = request.fuses,
                         .printBytes = request.printBytes,
                         .only = request.only};
  if (request.device) {
    options.targets = {getDeviceTarget(&context, *request.device)};
    if (!options.targets[0])
      return invalid("unknown target '", request.device->target, "'");
  } else if (auto all =
                 getPortableTargets(&context, request.target, request.arch)) {
    options.targets = std::move(*all);
  } else {
    return invalid(llvm::toString(all.takeError()));
  }
  if (request.tuning.empty())
    return options;
  options.tuning = dyn_cast_if_present<TuningAttr>(
      parseAttribute("#tile.tuning<" + request.tuning + ">", &context));
  if (!options.tuning)
    return invalid("the tuning '", request.tuning, "' is not valid");
  return options;
}

static std::string getKey(StringRef source, const CompileOptions &options) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << TILE_VERSION " " LLVM_VERSION_STRING " " << getBuildId()
     << llvm::interleaved_array(options.only) << options.schedule.size() << ' '
     << options.schedule << ' ' << options.deviceSubnormals << options.fuses
     << options.printBytes << ' ' << options.tuning;
  for (TargetAttr target : options.targets)
    os << target;
  os << options.entry.size() << ' ' << options.entry << source;
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)),
                     /*LowerCase=*/true);
}

Result<Program>
CachingCompiler::compile(std::string_view source, const CompileRequest &request,
                         const DiagnosticCallback &onDiagnostic) {
  runtime::ForkGuard guard;
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  // They are passed on once no lock is held, and no MLIR frame is unwound.
  std::vector<CompileDiagnostic> diagnostics;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    diagnostics.push_back(describe(diagnostic));
    for (const Diagnostic &note : diagnostic.getNotes())
      diagnostics.push_back(describe(note));
  });
  TILE_ASSIGN(CompileOptions options, getOptions(context, request));

  Result<Program> result =
      cache->get(getKey(source, options), [&]() -> Result<Program> {
        llvm::SourceMgr sources;
        auto module = parseModule(llvm::MemoryBuffer::getMemBufferCopy(source),
                                  sources, &context);
        FailureOr<Program> program =
            module ? tile::compile(*module, options) : FailureOr<Program>();
        if (succeeded(program))
          return std::move(*program);
        for (const auto &[severity, line, column, message] : diagnostics)
          if (severity == CompileDiagnostic::Severity::Error)
            return line == 0 ? invalid(message)
                             : invalid(line, ':', column, ": ", message);
        return invalid("the source can't be compiled");
      });
  if (onDiagnostic)
    llvm::for_each(diagnostics, onDiagnostic);
  return result;
}

Result<Program>
CachingCompiler::compile(ModuleOp module, const CompileRequest &request,
                         const DiagnosticCallback &onDiagnostic) {
  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  if (!module || failed(writeBytecodeToFile(module, os)))
    return invalid("the module is null, or can't be written as bytecode");
  return compile(bytecode, request, onDiagnostic);
}
