//===- Entries.cpp - A compiled function or kernel on a device ------------===//

#include "Entries.h"
#include "tile/Frontend/NumPy.h"
#include "tile/Runtime/Floats.h"
#include "tile/Runtime/Fork.h"
#include "tile/Runtime/Support.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace tile::runtime;

namespace tile::python {

CachingCompiler &getCompiler() {
  ForkGuard guard;
  const char *directory = std::getenv("TILEREDUCE_CACHE");
  static CachingCompiler compiler(
      {.directory =
           directory ? directory : getUserCacheDirectory("tilereduce")});
  return compiler;
}

static Program compile(std::string source, CompileRequest request, bool isOwn) {
  return computeInterruptibly([source = std::move(source),
                               request = std::move(request),
                               isOwn](const std::stop_token &) {
    std::optional<std::string> cause;
    Result<Program> program = getCompiler().compile(
        source, request, [&](const CompileDiagnostic &diagnostic) {
          cause = cause.value_or(diagnostic.message);
        });
    if (!program && cause && isOwn)
      program.error().message = dropOpName(*cause);
    return take(std::move(program));
  });
}

Executable compile(const Device &device, std::string source,
                   CompileRequest request, bool isLazy, bool isOwn) {
  request.device = device.getInfo();
  if (isLazy)
    request.only = {-1};
  Program sketch = compile(source, request, isOwn);
  auto compileVariants =
      [source = std::move(source), request = std::move(request),
       isOwn](const std::string &entry, const std::vector<int64_t> &only) {
        CompileRequest narrower = request;
        narrower.entry = entry;
        narrower.only = only;
        return compile(source, std::move(narrower), isOwn);
      };
  return take(device.load(std::move(sketch), std::move(compileVariants)));
}

LoadedEntry::LoadedEntry(Device device, Executable loaded,
                         const std::string &name)
    : device(std::move(device)), executable(std::move(loaded)) {
  const Program &program = executable.getProgram();
  if (name.empty() && program.entries.size() != 1) {
    std::vector<std::string> names;
    names.reserve(program.entries.size());
    for (const Entry &one : program.entries)
      names.push_back(one.name);
    raise(invalid("choose an entry; there are ", join(names, ", ")).value());
  }
  entry = name.empty() ? program.entries.data() : take(program.findEntry(name));
}

std::vector<Layout>
LoadedEntry::inferResults(std::span<const Argument> inputs) const {
  return take(executable.inferResults(entry->name, inputs));
}

Launch LoadedEntry::record(std::span<const Argument> arguments,
                           Grid grid) const {
  return take(executable.record(entry->name, arguments, grid));
}

PlannedLaunch LoadedEntry::plan(std::vector<ArgumentInfo> &arguments) const {
  for (Layout &layout : take(runtime::inferResults(
           executable.getProgram(), *entry, device.getInfo(), arguments)))
    arguments.emplace_back(take(View::of(std::move(layout))));
  return take(executable.plan(entry->name, arguments));
}

std::vector<size_t> LoadedEntry::getWritten() const {
  std::vector<size_t> places;
  for (size_t i = 0; i < entry->parameters.size(); ++i)
    if (entry->parameters[i].role == Parameter::Role::InOut)
      places.push_back(i);
  return places;
}

static Scalar toScalar(nb::handle number, ElementType type, size_t index) {
  double real = 0;
  int64_t whole = 0;
  if (isFloat(type)
          ? !nb::try_cast(number, real)
          : !PyIndex_Check(number.ptr()) || !nb::try_cast(number, whole))
    throw nb::type_error(
        concat("argument ", index, ": expected a scalar ", toString(type))
            .c_str());
  if (isFloat(type))
    return {type, encodeFloat(type, real)};
  // An integer has no sign, so either reading of its bits will do.
  int64_t bits = type == ElementType::I1 ? 1 : 8 * getByteWidth(type);
  if (bits < 64 && (whole >> bits > 0 || whole >> (bits - 1) < -1))
    raise(invalid("argument ", index, ": ", whole, " doesn't fit in ",
                  toString(type))
              .value());
  return {type, static_cast<uint64_t>(whole)};
}

std::string LoadedEntry::explain(const nb::list &arguments) const {
  std::vector<ArgumentInfo> described;
  for (size_t i = 0; i < std::min(arguments.size(), entry->parameters.size());
       ++i) {
    ElementType type = entry->parameters[i].type;
    if (entry->parameters[i].role == Parameter::Role::Scalar)
      described.emplace_back(toScalar(arguments[i], type, i));
    else
      described.emplace_back(take(View::of(
          Layout::dense(type, nb::cast<std::vector<int64_t>>(arguments[i])))));
  }
  WithoutGil release;
  PlannedLaunch launch = plan(described);
  return runtime::explain(launch.getProgram(), launch.getPlan());
}

nb::tuple LoadedEntry::call(const nb::list &arguments, Grid grid,
                            nb::handle library, bool asNumPy) const {
  using enum Parameter::Role;
  const std::vector<Parameter> &parameters = entry->parameters;
  size_t count = std::ranges::find(parameters, Result, &Parameter::role) -
                 parameters.begin();
  if (arguments.size() != count)
    throw nb::type_error(concat("'", entry->name, "' takes ",
                                countOf(count, "argument"), ", got ",
                                arguments.size())
                             .c_str());
  std::vector<Argument> bound(count, runtime::Scalar());
  std::vector<Borrowed> arrays;
  arrays.reserve(count);
  std::vector<const Borrowed *> written;
  for (size_t i = 0; i < count; ++i) {
    if (parameters[i].role == Scalar) {
      bound[i] = toScalar(arguments[i], parameters[i].type, i);
      continue;
    }
    arrays.emplace_back(arguments[i], parameters[i].role == InOut);
    if (parameters[i].role == InOut)
      written.push_back(&arrays.back());
  }

  std::vector<ResultType> types;
  {
    WithoutGil release;
    auto array = arrays.begin();
    for (size_t i = 0; i < count; ++i) {
      if (parameters[i].role == Scalar)
        continue;
      View view = array->locate(device);
      bound[i] = DeviceTensor{array++->bind(device, view), view.layout};
    }
    for (const Layout &layout : inferResults(bound))
      types.push_back(
          {take(View::of(layout)), Shape::of(layout, /*isUnsigned=*/false)});
  }
  Call call(device, library, asNumPy);
  std::vector<Call::Result> made;
  made.reserve(types.size());
  for (const ResultType &type : types)
    made.push_back(call.makeResult(type));
  Printout printout;
  {
    WithoutGil release;
    for (Call::Result &result : made)
      bound.emplace_back(
          DeviceTensor{call.bind(result), result.type->dense.layout});
    Launch launch = record(bound, grid);
    auto next = arrays.begin();
    for (size_t i = 0; i < count; ++i)
      if (parameters[i].role != Scalar)
        next++->checkOffsets(launch.getPlan(), i);
    printout =
        call.run(launch, arrays, made, !entry->prints.empty(), quick.get());
    Borrowed::update(device, written);
    // Freeing a buffer may wait for its device.
    bound.clear();
  }
  nb::list results, lines;
  for (Call::Result &result : made)
    results.append(call.give(result));
  for (const PrintedLine &line : printout.lines)
    lines.append(take(formatPrintedLine(line)));
  if (printout.droppedLines > 0)
    lines.append(concat("(no room for ",
                        countOf(printout.droppedLines, "more line"), ')'));
  return nb::make_tuple(results, lines);
}

} // namespace tile::python
