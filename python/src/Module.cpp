//===- Module.cpp - The extension behind the package ----------------------===//

#include "Reducer.h"
#include "tile/Runtime/CpuDriver.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

using namespace tile;
using namespace tile::python;

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  runtime::registerCpuDriver();
  module.attr("version") = getVersion();
  module.def("count_compilations",
             [] { return getCompiler().getStatistics().compilations; });
  nb::class_<LoadedEntry>(module, "Entry").def("call", &LoadedEntry::call);
  nb::class_<Reducer>(module, "Device")
      .def(nb::init<const std::string &, std::optional<uintptr_t>>(), nb::arg(),
           nb::arg().none())
      .def("load", &Reducer::load)
      .def("reduce", &Reducer::reduce, nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg());
}
