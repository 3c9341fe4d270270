//===- Handles.h - What the C API's handles hold ----------------*- C++ -*-===//

#ifndef TILE_CAPI_HANDLES_H
#define TILE_CAPI_HANDLES_H

#include "Embedded.h"
#include "tile-c/Runtime.h"
#include "tile/Runtime/Support.h"

#define TILE_HANDLE(name)                                                      \
  struct Tile##name {                                                          \
    tile::runtime::name value;                                                 \
  };
TILE_HANDLE(Error)
TILE_HANDLE(Program)
TILE_HANDLE(Buffer)
TILE_HANDLE(Executable)
TILE_HANDLE(Launch)
TILE_HANDLE(Submission)
TILE_HANDLE(RecordedCommands)
#undef TILE_HANDLE

struct TileDevice {
  tile::runtime::Device value;
  mutable tile::capi::EmbeddedPrograms programs = {};
};

namespace tile::capi {

/// There may be no memory for another, so this one is never destroyed.
TileError *getOutOfMemory();

/// A pointer of any type, which the caller must give.
struct Needed {
  template <typename T>
  Needed(T *pointer) : isNull(!pointer) {}
  bool isNull;
};

/// Runs `body`, which gives a `Status`, unless one of `needed` is null.
template <typename Body>
TileError *guard(std::initializer_list<Needed> needed, const Body &body) {
  try {
    for (Needed pointer : needed)
      if (pointer.isNull)
        return new TileError{runtime::invalid("an argument is null").value()};
    runtime::Status status = body();
    return status ? nullptr : new TileError{std::move(status.error())};
  } catch (const std::bad_alloc &) {
    return getOutOfMemory();
  } catch (const std::length_error &) {
    return getOutOfMemory();
  }
}

template <typename Handle, typename T>
runtime::Status give(Handle **handle, runtime::Result<T> result) {
  TILE_ASSIGN(T value, std::move(result));
  if (handle)
    *handle = new Handle{std::move(value)};
  return {};
}

} // namespace tile::capi

#endif // TILE_CAPI_HANDLES_H
