//===- Resident.h - Data that stays on a device, and its timing -*- C++ -*-===//

#ifndef TILE_PYTHON_RESIDENT_H
#define TILE_PYTHON_RESIDENT_H

#include "Reducer.h"

namespace tile::python {

/// Adds what the benchmark harness and `python -m tilereduce` need. None of it
/// is public.
void bindResident(nb::module_ &module, nb::class_<Reducer> &device,
                  nb::class_<LoadedEntry> &entry);

} // namespace tile::python

#endif // TILE_PYTHON_RESIDENT_H
