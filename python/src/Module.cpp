//===- Module.cpp - The extension behind the package ----------------------===//

#include "Commands.h"
#include "Resident.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace tile;
using namespace tile::python;
using namespace nanobind::literals;

template <int (*command)(int, char **)>
static int runCommand(const std::vector<nb::bytes> &arguments) {
  std::vector<char *> argv;
  argv.reserve(arguments.size() + 1);
  for (const nb::bytes &argument : arguments)
    argv.push_back(const_cast<char *>(argument.c_str()));
  argv.push_back(nullptr);
  return command(static_cast<int>(arguments.size()), argv.data());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  module.attr("version") = getVersion();
  nb::exception<Unavailable> unavailable(module, "Unavailable",
                                         PyExc_RuntimeError);
  nb::exception<Unsupported> unsupported(module, "Unsupported",
                                         PyExc_RuntimeError);
  nb::exception<DeviceFailure> failure(module, "DeviceFailure",
                                       PyExc_RuntimeError);
  Py_AtExit(finishWork);
  module.def("count_compilations",
             [] { return getCompiler().getStatistics().compilations; });
  module.def("tile_compile", runCommand<tools::compileMain>);
  module.def("tile_opt", runCommand<tools::optMain>);
  module.def("tile_run", runCommand<tools::runMain>);

  nb::class_<LoadedEntry> entry(module, "Entry");
  entry.def("call", &LoadedEntry::call, nb::arg(), nb::arg(), nb::arg().none(),
            nb::arg());
  entry.def_prop_ro("written", &LoadedEntry::getWritten);
  nb::class_<Reducer> device(module, "Device");
  device
      .def(nb::init<const std::string &, std::optional<int64_t>>(), "name"_a,
           "threads"_a = nb::none(), nb::call_guard<WithoutGil>())
      .def("load", &Reducer::load, "source"_a, "entry"_a = "",
           "schedule"_a = "auto", "tuning"_a = "", "lazy"_a = false)
      .def("reduce", &Reducer::reduce, nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg());
  bindResident(module, device, entry);
}
