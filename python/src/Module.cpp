//===- Module.cpp - The extension behind the package ----------------------===//

#include "Commands.h"
#include "NumPyApi.h"
#include "Resident.h"
#include "Sources.h"
#include "Xla.h"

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

/// Sets Python's error as nanobind would, from the exception that is in flight.
static void translateException() {
  try {
    nb::cpp_function([error = std::current_exception()] {
      std::rethrow_exception(error);
    })();
  } catch (nb::python_error &error) {
    error.restore();
  }
}

/// `Device.reduce`. A call through nanobind would cost more than a small
/// kernel.
static PyObject *reduce(PyObject *self, PyObject *const *arguments,
                        Py_ssize_t count) {
  try {
    if (count != 11 || !nb::inst_ready(self))
      throw nb::type_error("expected an open device and 11 arguments");
    return nb::inst_ptr<Reducer>(self)
        ->reduce({.kind = arguments[0],
                  .array = arguments[1],
                  .axis = arguments[2],
                  .keepdims = arguments[3],
                  .rounding = arguments[4],
                  .flushToZero = arguments[5],
                  .exact = arguments[6],
                  .skipNaN = arguments[7],
                  .library = arguments[8],
                  .asNumPy = arguments[9],
                  .more = arguments[10]})
        .release()
        .ptr();
  } catch (const std::exception &) {
    translateException();
    return nullptr;
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  // PyTorch's ops are never destroyed, and they reach the programs that they
  // ran.
  nb::set_leak_warnings(false);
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
  module.def("load_numpy", numpy::load);
  module.def("get_xla_handler", getXlaHandler);
  bindSources(module);
  module.def("tile_compile", runCommand<tools::compileMain>);
  module.def("tile_opt", runCommand<tools::optMain>);
  module.def("tile_run", runCommand<tools::runMain>);

  nb::class_<LoadedEntry> entry(module, "Entry");
  entry.def("call", &LoadedEntry::call, nb::arg(), nb::arg(), nb::arg().none(),
            nb::arg());
  entry.def("explain", &LoadedEntry::explain);
  entry.def_prop_ro("written", &LoadedEntry::getWritten);
  static PyMethodDef methods[] = {
      {"reduce",
       reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(reduce)),
       METH_FASTCALL, nullptr},
      {}};
  PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
  nb::class_<Reducer> device(module, "Device", nb::type_slots(slots));
  device
      .def(nb::init<const std::string &, std::optional<int64_t>>(), "name"_a,
           "threads"_a = nb::none(), nb::call_guard<WithoutGil>())
      .def("load", &Reducer::load, "source"_a, "entry"_a = "",
           "schedule"_a = "auto", "tuning"_a = "", "lazy"_a = false);
  bindResident(module, device, entry);
}
