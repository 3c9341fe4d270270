//===- Outlined.h - What the code of --tile-outline calls -------*- C++ -*-===//
//
// A call takes these steps in order. All take integers and pointers, so that
// the code needs no struct and no memory on the stack. lib/Outline/Calls.cpp
// writes that code, which may be stored, so a signature never changes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CAPI_OUTLINED_H
#define TILE_CAPI_OUTLINED_H

#include <cstdint>

struct TileCall;
/// A tensor on a device. Each owner releases it.
struct TileResident;

extern "C" {

/// The device is opened on first use, and stays open.
TileCall *tileCallBegin(const char *device);

/// `type` is a `TileType`. The tensor has rank 0, until it is given axes.
void tileCallAddHost(TileCall *call, int64_t type, int64_t base,
                     int64_t offset);
void tileCallAddAxis(TileCall *call, int64_t size, int64_t stride);
void tileCallAddScalar(TileCall *call, int64_t type, int64_t bits);
void tileCallAddResident(TileCall *call, const TileResident *tensor);

/// The program has one entry. Without one, the call only moves its tensor: the
/// result is the argument.
void tileCallPrepare(TileCall *call, const char *program, int64_t size);
int64_t tileCallGetExtent(TileCall *call, int64_t result, int64_t axis);
/// Asks for a result in host memory, dense.
void tileCallPlace(TileCall *call, int64_t result, int64_t address);

/// Null, or the first failure of any step, after which there are no results.
const char *tileCallRun(TileCall *call);
/// Keeps a result on the device.
TileResident *tileCallKeep(TileCall *call, int64_t result);
void tileCallEnd(TileCall *call);

int64_t tileResidentGetExtent(const TileResident *tensor, int64_t axis);
/// Adds an owner.
TileResident *tileResidentShare(TileResident *tensor);
void tileResidentRelease(TileResident *tensor);

} // extern "C"

#endif // TILE_CAPI_OUTLINED_H
