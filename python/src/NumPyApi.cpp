//===- NumPyApi.cpp - NumPy's arrays, through its C API -------------------===//

#include "NumPyApi.h"

#include <algorithm>

namespace nb = nanobind;
using namespace tile::runtime;

namespace tile::python::numpy {
namespace {

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t) && sizeof(long) == 8);

/// The first fields of `PyArray_Descr` and `PyArrayObject`, which are the same
/// in NumPy 1 and 2.
struct Descriptor {
  PyObject head;
  PyTypeObject *scalarType;
  char kind, letter, byteOrder, flags;
  int number;
};
struct Array {
  PyObject head;
  std::byte *data;
  int rank;
  const int64_t *sizes, *byteStrides;
  PyObject *base;
  const Descriptor *descriptor;
  int flags;
};

constexpr unsigned kNewestAbi = 2;
constexpr int kAligned = 0x100, kWritable = 0x400;

using enum ElementType;
/// By NumPy's numbers. It has two each for `i64` and `u64`.
constexpr DataType kTypes[] = {{I1},        {I8},  {I8, true},  {I16},
                               {I16, true}, {I32}, {I32, true}, {I64},
                               {I64, true}, {I64}, {I64, true}, {F32},
                               {F64}};
constexpr int kHalf = 23;

/// The GIL guards it.
constinit struct {
  PyTypeObject *arrayType = nullptr;
  PyObject *(*descrFromType)(int) = nullptr;
  /// It takes the reference to the descriptor, and the next to the base.
  PyObject *(*newFromDescr)(PyTypeObject *, PyObject *, int, const int64_t *,
                            const int64_t *, const void *, int,
                            PyObject *) = nullptr;
  int (*setBaseObject)(PyObject *, PyObject *) = nullptr;
} api;

nb::module_ importCore() {
  try {
    return nb::module_::import_("numpy._core._multiarray_umath");
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_ImportError))
      throw;
    return nb::module_::import_("numpy.core._multiarray_umath");
  }
}

} // namespace

bool load() {
  if (api.arrayType)
    return true;
  nb::object capsule = importCore().attr("_ARRAY_API");
  auto *table =
      static_cast<void **>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  if (!table)
    throw nb::python_error();
  auto read = [&]<typename T>(T &pointer, size_t slot) {
    pointer = reinterpret_cast<T>(table[slot]);
  };
  unsigned (*getAbiVersion)() = nullptr;
  read(getAbiVersion, 0);
  if (getAbiVersion() >> 24 > kNewestAbi)
    return false;
  read(api.arrayType, 2);
  read(api.descrFromType, 45);
  read(api.newFromDescr, 94);
  read(api.setBaseObject, 282);
  return true;
}

bool isArray(nb::handle object) {
  return api.arrayType && PyObject_TypeCheck(object.ptr(), api.arrayType);
}

Fields getFields(nb::handle array) {
  const auto &own = *reinterpret_cast<const Array *>(array.ptr());
  auto rank = static_cast<size_t>(own.rank);
  int number = own.descriptor->number;
  std::optional<DataType> type;
  if (number >= 0 && number < std::ssize(kTypes))
    type = kTypes[number];
  else if (number == kHalf)
    type = {F16};
  return {.data = own.data,
          .sizes = {own.sizes, rank},
          .byteStrides = {own.byteStrides, rank},
          .type = type,
          .isNative = own.descriptor->byteOrder != '>',
          .isAligned = (own.flags & kAligned) != 0,
          .isWritable = (own.flags & kWritable) != 0};
}

nb::object makeArray(const Shape &shape, const void *data, nb::object owner) {
  if (shape.type.element == BF16)
    throw nb::type_error("NumPy has no type for a result of bf16");
  if (!load())
    throw nb::type_error("this NumPy is too new to hold a result");
  int number =
      shape.type.element == F16
          ? kHalf
          : static_cast<int>(std::ranges::find(kTypes, shape.type) - kTypes);
  std::array<int64_t, kMaxRank> byteStrides = {};
  for (size_t d = 0; d < shape.rank; ++d)
    byteStrides[d] = shape.strides[d] * getByteWidth(shape.type.element);
  nb::object array = nb::steal(api.newFromDescr(
      api.arrayType, api.descrFromType(number), static_cast<int>(shape.rank),
      shape.sizes.data(), byteStrides.data(), data, data ? kWritable : 0,
      nullptr));
  if (!array ||
      (data && api.setBaseObject(array.ptr(), owner.release().ptr()) != 0))
    throw nb::python_error();
  return array;
}

} // namespace tile::python::numpy
