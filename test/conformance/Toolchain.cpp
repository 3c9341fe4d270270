//===- Toolchain.cpp - The compiler and the reference ---------------------===//

#include "Toolchain.h"

#include "Launcher.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

Result<Toolchain::Source> Toolchain::prepare(const std::string &program) {
  // A code of its own, so that a typo can't pass for an expected error.
  if (Status parsed = workbench.verify(program); !parsed)
    return fail(ErrorCode::DeviceFailure,
                "the case doesn't parse: " + parsed.error().message);
  if (program.find("@primal") == std::string::npos)
    return Source{program, "main"};
  TILE_ASSIGN(std::string text, workbench.differentiate(program, "primal"));
  return Source{std::move(text), "primal_vjp"};
}

static CompileRequest makeRequest(const Case &test, const DeviceInfo &device) {
  CompileRequest request = {.schedule = test.getSchedule(),
                            .tuning = test.tuning,
                            .fuses = test.fuses};
  if (test.description == Description::Portable ||
      test.description == Description::PortableBaseline) {
    request.target = device.target;
    request.arch = device.target == "cpu" ? "neon,avx512,avx2,sse2" : "";
    return request;
  }
  request.device = getDeviceOptions(test.description, device).disguise(device);
  if (test.description == Description::Sm75)
    request.device->computeCapability = 75;
  if (test.description == Description::WideVectors)
    request.device->vectorBytes = 64;
  return request;
}

Result<Program> Toolchain::getProgram(const Case &test,
                                      const DeviceInfo &device, Ledger &ledger,
                                      const std::vector<int64_t> &only) {
  auto compile = [&]() -> Result<Program> {
    TILE_ASSIGN(Source source, prepare(test.program));
    CompileRequest request = makeRequest(test, device);
    request.entry = source.entry;
    if (reparses) {
      TILE_ASSIGN(source.text,
                  workbench.select(source.text, device.target, request));
      selected[test.program] = source;
    }
    request.only = only;
    return compiler.compile(source.text, request);
  };
  TILE_ASSIGN(Program program,
              withContext("compiling", timed(ledger["compiling"], compile)));
  program.entries[0].name = "main";
  TILE_TRY(checker.check(program, test.maySpill, ledger));
  return program;
}

Result<Tensors> Toolchain::interpret(const std::string &program,
                                     const Tensors &inputs, Grid grid,
                                     Ledger &ledger) {
  TILE_ASSIGN(Source source, selected.contains(program) ? selected.at(program)
                                                        : prepare(program));
  Printout printout;
  TILE_ASSIGN(Tensors outputs, timed(ledger["interpreting"], [&] {
                return workbench.interpret(source.text, source.entry, inputs,
                                           grid, &printout);
              }));
  TILE_TRY(appendPrinted(outputs, printout));
  return outputs;
}

Result<Tensors> Toolchain::askReference(const Case &test, const Tensors &inputs,
                                        Ledger &ledger) {
  return interpret(*test.getReferenceProgram(), inputs, test.grid, ledger);
}
