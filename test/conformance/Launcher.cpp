//===- Launcher.cpp - Launching a compiled case ---------------------------===//

#include "Launcher.h"

#include "Compare.h"
#include "tile/Runtime/TensorIO.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

DeviceOptions conformance::getDeviceOptions(Description description,
                                            const DeviceInfo &actual) {
  switch (description) {
  case Description::NoSubgroups:
    return {.hideSubgroups = true};
  case Description::NoDeviceOrdering:
    return {.hiddenFeatures = {Feature::DeviceOrdering}};
  case Description::OnlyWords:
    return {.hiddenFeatures = {Feature::F64, Feature::I64, Feature::Storage8,
                               Feature::Storage16}};
  case Description::Large:
    return {.multiprocessors = 132};
  case Description::PortableBaseline:
    return {.hiddenFeatures = actual.features, .hideSubgroups = true};
  case Description::Baseline:
    return {.hiddenFeatures = {Feature::Avx2, Feature::Avx512}};
  default:
    return {};
  }
}

bool Operand::isOutput() const {
  return role == Parameter::Role::InOut || role == Parameter::Role::Result;
}

std::vector<ArgumentInfo>
conformance::describe(llvm::ArrayRef<Operand> operands) {
  std::vector<ArgumentInfo> infos;
  for (const auto &[role, tensor] : operands)
    if (role == Parameter::Role::Scalar)
      infos.emplace_back(Scalar{tensor.layout.type, getBits(tensor, 0)});
    else
      infos.emplace_back(
          runtime::View{tensor.layout, std::ssize(tensor.bytes)});
  return infos;
}

void conformance::appendPrinted(Tensors &outputs, std::string_view text) {
  auto bytes = std::as_bytes(std::span(text));
  if (!text.empty())
    outputs.push_back({Layout::dense(ElementType::I8, {std::ssize(text)}),
                       {bytes.begin(), bytes.end()}});
}

Status conformance::appendPrinted(Tensors &outputs, const Printout &printout) {
  std::string text;
  for (const PrintedLine &line : printout.lines) {
    TILE_ASSIGN(std::string formatted, formatPrintedLine(line));
    text += formatted + '\n';
  }
  appendPrinted(outputs, text);
  return {};
}

/// A result's buffer, with guard bytes on both sides of its view.
static HostTensor makeDirtyResult(const Layout &dense,
                                  const conformance::View &view) {
  Data dirt = {dense.type, dense.sizes,
               [](ElementType, int64_t) { return 0xA5A5A5A5A5A5A5A5; }, view};
  dirt.view.offset += kBindingAlignment / getByteWidth(dense.type);
  return dirt.materialize();
}

/// The elements of one launch's outputs, if it left the rest as it was.
static Result<Tensors> extractOutputs(llvm::ArrayRef<Operand> arguments,
                                      const Tensors &buffers) {
  Tensors outputs;
  for (const Operand &before : arguments) {
    if (!before.isOutput())
      continue;
    const HostTensor &after = buffers[outputs.size()];
    TILE_TRY(withContext(concat("output ", outputs.size()),
                         compareGuards(after, before.tensor)));
    TILE_ASSIGN(HostTensor dense, makeDense(after));
    outputs.push_back(std::move(dense));
  }
  llvm::append_range(outputs, llvm::drop_begin(buffers, outputs.size()));
  return outputs;
}

Result<std::vector<int64_t>> conformance::findVariants(const Program &sketch,
                                                       const DeviceInfo &device,
                                                       const Case &test,
                                                       const Tensors &inputs) {
  const Entry &entry = sketch.entries[0];
  std::vector<Operand> operands;
  for (auto [parameter, input] : llvm::zip(entry.parameters, inputs))
    operands.push_back({parameter.role, input});
  std::vector<ArgumentInfo> arguments = describe(operands);
  TILE_ASSIGN(std::vector<Layout> layouts,
              inferResults(sketch, entry, device, arguments));
  for (const Layout &layout : layouts) {
    HostTensor result = makeDirtyResult(layout, test.resultView);
    arguments.emplace_back(
        runtime::View{result.layout, std::ssize(result.bytes)});
  }
  return findMissingVariants(sketch, entry, device, arguments, test.grid);
}

Result<Tensors> conformance::launchCase(Launcher &launcher,
                                        const Program &program,
                                        const Case &test, const Tensors &inputs,
                                        std::optional<LaunchPlan> &plan) {
  TILE_ASSIGN(const Entry *entry, program.findEntry("main"));
  std::vector<Operand> arguments;
  for (auto [parameter, input] : llvm::zip(entry->parameters, inputs))
    arguments.push_back({parameter.role, input});

  TILE_ASSIGN(std::vector<Layout> layouts, launcher.inferResults(arguments));
  Tensors results;
  for (const Layout &layout : layouts)
    results.push_back(makeDirtyResult(layout, test.resultView));
  for (const HostTensor &result : results)
    arguments.push_back({Parameter::Role::Result, result});

  TILE_ASSIGN(std::vector<Tensors> launches,
              launcher.launch(arguments, test.grid, test.launches, plan));
  TILE_ASSIGN(Tensors first, extractOutputs(arguments, launches.front()));
  for (int i = 1; i < test.launches; ++i) {
    TILE_ASSIGN(Tensors again, extractOutputs(arguments, launches[i]));
    if (again.size() != first.size())
      return invalid("only one of launches 0 and ", i, " printed");
    for (auto [later, earlier] : llvm::zip_equal(again, first))
      TILE_TRY(withContext(concat("launch ", i, " differs from launch 0"),
                           compare(later, earlier, NaNs::ByBits)));
  }
  return first;
}
