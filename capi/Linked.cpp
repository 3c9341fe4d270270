//===- Linked.cpp - Calls on DLPack tensors -------------------------------===//

#include "tile-c/Linked.h"

#include "Call.h"
#include "Handles.h"

#include <cstring>

using namespace tile::capi;
using namespace tile::runtime;

/// DLPack has had it since 0.8.
static constexpr uint8_t kBool = 6;

static bool holds(DLDataType given, ElementType type) {
  if (given.lanes != 1 || given.bits != 8 * getByteWidth(type))
    return false;
  if (type == ElementType::I1)
    return given.code == kBool;
  if (type == ElementType::BF16)
    return given.code == kDLBfloat;
  return isFloat(type) ? given.code == kDLFloat
                       : given.code == kDLInt || given.code == kDLUInt;
}

static Result<Layout> getLayout(const DLTensor &tensor,
                                const Parameter &parameter) {
  if (!holds(tensor.dtype, parameter.type))
    return invalid("expected elements of type ", toString(parameter.type),
                   ", got DLPack's code ", int{tensor.dtype.code}, " with ",
                   tensor.dtype.lanes * tensor.dtype.bits, " bits");
  if (tensor.ndim != std::ssize(parameter.shape))
    return invalid("expected rank ", parameter.shape.size(), ", got ",
                   tensor.ndim);
  if (tensor.ndim > 0 && !tensor.shape)
    return invalid("its shape is null");
  Layout layout =
      Layout::dense(parameter.type, {tensor.shape, tensor.shape + tensor.ndim});
  if (tensor.strides)
    layout.strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  return layout;
}

static Status add(Call &call, const Device &device, const Parameter &parameter,
                  const void *argument) {
  if (!argument)
    return invalid("it is null");
  int64_t width = getByteWidth(parameter.type);
  if (parameter.role == Parameter::Role::Scalar) {
    Scalar scalar = {parameter.type};
    std::memcpy(&scalar.bits, argument, width);
    call.add(scalar);
    return {};
  }
  const auto &tensor = *static_cast<const DLTensor *>(argument);
  TILE_ASSIGN(Layout layout, getLayout(tensor, parameter));
  uintptr_t address =
      reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  // A later DLPack has kinds that this one's enum doesn't hold.
  int32_t place = 0;
  std::memcpy(&place, &tensor.device.device_type, sizeof(place));
  if (place == kDLCPU || place == kDLCUDAHost)
    return call.addHost(address, std::move(layout), parameter.role);
  if (place == kDLExtDev) {
    if (!tensor.data || tensor.byte_offset % width != 0)
      return invalid("expected a TileBuffer, and an offset of whole elements");
    layout.offset = static_cast<int64_t>(tensor.byte_offset / width);
    call.add(DeviceTensor{static_cast<TileBuffer *>(tensor.data)->value,
                          std::move(layout)});
    return {};
  }
  const DeviceInfo &info = device.getInfo();
  bool isOwn = place == kDLCUDAManaged ||
               (place == kDLCUDA &&
                info.id.ends_with(concat(':', tensor.device.device_id)));
  if (info.target != "cuda" || !isOwn)
    return invalid(info.id, " can't use the memory of DLPack's device ",
                   tensor.device.device_id, " of kind ", place);
  TILE_ASSIGN(DeviceTensor adopted,
              device.adoptTensor(address, std::move(layout)));
  call.add(std::move(adopted));
  return {};
}

static Result<Executable> load(const TileDevice &device,
                               const TileLinkedProgram *programs) {
  const DeviceInfo &info = device.value.getInfo();
  std::vector<std::string_view> targets;
  for (; programs->target; ++programs)
    if (targets.emplace_back(programs->target) == info.target)
      return device.programs.load(
          device.value, {programs->bytes, programs->size},
          static_cast<CpuKernel *const *>(programs->kernels));
  return unsupported("the object was compiled for ", join(targets, ", "),
                     ", but ", info.id, " runs ", info.target);
}

TileError *tileLinkedCall(const TileDevice *device,
                          const TileLinkedProgram *programs, const char *name,
                          const void *const *arguments, const int64_t *grid) {
  return guard({device, programs, name, arguments}, [&]() -> Status {
    TILE_ASSIGN(Executable executable, load(*device, programs));
    TILE_ASSIGN(const Entry *entry, executable.getProgram().findEntry(name));
    Call call(device->value);
    for (size_t i = 0; i < entry->parameters.size(); ++i)
      if (Status added =
              add(call, device->value, entry->parameters[i], arguments[i]);
          !added)
        return withContext(concat("argument ", i, " of '", name, "'"), added);
    return call.run(executable, name,
                    grid ? Grid{grid[0], grid[1], grid[2]} : Grid{1, 1, 1});
  });
}
