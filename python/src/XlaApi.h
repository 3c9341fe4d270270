//===- XlaApi.h - XLA's foreign function interface --------------*- C++ -*-===//
//
// The part of its stable C ABI that Tile uses, so that building needs no JAX.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_XLAAPI_H
#define TILE_PYTHON_XLAAPI_H

#include <cstddef>
#include <cstdint>

namespace tile::python::xla {

constexpr int kMajorVersion = 0, kMinorVersion = 1;

struct Extension;
struct Error;
struct Context;

/// What starts most structs. `size` lets either side be the newer.
struct Header {
  size_t size;
  Extension *extensions = nullptr;
};

struct Version {
  Header header;
  int major, minor;
};

struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
};

/// If a frame has one of `kQuery`, XLA only asks about the handler.
struct Extension {
  static constexpr int kQuery = 1;
  size_t size;
  int type;
  Extension *next;
  Metadata *metadata;
};

struct Buffer {
  Header header;
  int type;
  void *data;
  int64_t rank;
  const int64_t *extents;
};

struct Buffers {
  Header header;
  int64_t count;
  const int *kinds;
  const Buffer *const *items;
};

struct Text {
  const char *data;
  size_t size;
};

struct Array {
  int type;
  size_t count;
  const void *data;
};

/// They are in the order of their names.
struct Attributes {
  static constexpr int kArray = 1, kText = 4;
  Header header;
  int64_t count;
  const int *kinds;
  const Text *const *names;
  const void *const *items;
};

struct ErrorRequest {
  static constexpr int kInvalidArgument = 3, kInternal = 13;
  Header header = {sizeof(ErrorRequest)};
  const char *message;
  int code;
};

template <typename T>
struct Question {
  Header header = {sizeof(Question)};
  Context *context;
  T answer = {};
};

struct Allocation {
  Header header = {sizeof(Allocation)};
  Context *context;
  size_t bytes, alignment;
  void *data = nullptr;
};

struct Release {
  Header header = {sizeof(Release)};
  Context *context;
  size_t bytes;
  void *data;
};

struct Api {
  Header header;
  Version version;
  const void *internal;
  Error *(*createError)(ErrorRequest *);
  const void *beforeStream[3];
  Error *(*getStream)(Question<void *> *);
  const void *beforeMemory[4];
  Error *(*allocate)(Allocation *);
  Error *(*free)(Release *);
  const void *beforeOrdinal[6];
  Error *(*getOrdinal)(Question<int32_t> *);
};

struct Frame {
  Header header;
  const Api *api;
  Context *context;
  int stage;
  Buffers arguments, results;
  Attributes attributes;
};

} // namespace tile::python::xla

#endif // TILE_PYTHON_XLAAPI_H
