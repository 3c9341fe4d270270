//===- Sources.h - What the tracer asks of the compiler ---------*- C++ -*-===//

#ifndef TILE_PYTHON_SOURCES_H
#define TILE_PYTHON_SOURCES_H

#include "Arrays.h"

namespace tile::python {

/// Such as "f32" or "ui8".
runtime::DataType parseType(std::string_view name);

void bindSources(nb::module_ &module);

} // namespace tile::python

#endif // TILE_PYTHON_SOURCES_H
