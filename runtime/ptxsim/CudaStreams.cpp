//===- CudaStreams.cpp - Simulated streams, graphs, events and memory -----===//

#include "core/FloatEnvironment.h"
#include "ptxsim/CudaState.h"
#include "ptxsim/Text.h"

#include <utility>

namespace tile::ptxsim {

using namespace runtime::cuda;

StreamState *ContextState::findStream(Stream stream) {
  auto number = reinterpret_cast<uintptr_t>(stream);
  if (number == kPerThreadStream)
    return &threadStreams[std::this_thread::get_id()];
  return number <= kLegacyStream ? &legacyStream : streams.find(stream);
}

Code StreamState::run(ContextState &context, Work work) {
  if (!capture)
    return work(context, *this);
  capture->nodes.push_back(std::move(work));
  return Code::Success;
}

//===----------------------------------------------------------------------===//
// Capture
//===----------------------------------------------------------------------===//

static Code spoilCaptures(ContextState &state, const char *doing) {
  for (const std::shared_ptr<Graph> &graph : state.captures)
    graph->isSpoiled = true;
  return state.captures.empty()
             ? Code::Success
             : refuse(Code::StreamCaptureUnsupported,
                      concat(doing, " is not permitted during a capture"));
}

/// For a call that is refused during any capture, unless the thread has relaxed
/// its mode. No mode lets it touch what `isCaptured`.
static Code checkUnsafe(ContextState &state, const char *doing,
                        bool isCaptured = false) {
  return !isCaptured && getThread().captureMode == CaptureMode::Relaxed
             ? Code::Success
             : spoilCaptures(state, doing);
}

static Code exchangeCaptureMode(CaptureMode *mode) {
  std::swap(*mode, getThread().captureMode);
  return Code::Success;
}

static Code streamIsCapturing(ContextState &state, Stream stream,
                              CaptureStatus *status) {
  StreamState *found = state.findStream(stream);
  if (!found)
    return refuseHandle("stream");
  return give(status,
              found->capture ? CaptureStatus::Active : CaptureStatus::None);
}

static Code begin(ContextState &state, Stream stream) {
  StreamState *found = state.findStream(stream);
  if (!found || found == &state.legacyStream || found->capture)
    return refuseHandle("stream for a capture");
  found->capture = state.captures.emplace_back(std::make_shared<Graph>());
  return Code::Success;
}

static Code end(ContextState &state, Stream stream,
                std::shared_ptr<const Graph> *graph) {
  StreamState *found = state.findStream(stream);
  if (!found || !found->capture)
    return refuseHandle("stream for the end of a capture");
  std::erase(state.captures, found->capture);
  *graph = std::exchange(found->capture, nullptr);
  return (*graph)->isSpoiled
             ? refuse(Code::StreamCaptureUnsupported, "the capture was spoiled")
             : Code::Success;
}

static Code replay(ContextState &state, const Graph *graph) {
  for (const Work &node : graph->nodes)
    if (Code code = node(state, state.legacyStream); code != Code::Success)
      return code;
  return Code::Success;
}

Code beginCapture(Stream stream) { return inContext<begin>(stream); }

Code endCapture(Stream stream, std::shared_ptr<const Graph> &graph) {
  return inContext<end>(stream, &graph);
}

Code launchGraph(const Graph &graph) { return inContext<replay>(&graph); }

//===----------------------------------------------------------------------===//
// Streams and events
//===----------------------------------------------------------------------===//

static Code ctxSynchronize(ContextState &state) {
  return spoilCaptures(state, "waiting for the context");
}

static Code streamCreate(ContextState &state, Stream *stream, unsigned) {
  return give(stream, state.streams.add());
}

static Code streamDestroy(ContextState &state, Stream stream) {
  return state.streams.remove(stream) ? Code::Success : refuseHandle("stream");
}

static Code streamSynchronize(ContextState &state, Stream stream) {
  StreamState *found = state.findStream(stream);
  return found ? checkUnsafe(state, "waiting for a stream",
                             found->capture != nullptr)
               : refuseHandle("stream");
}

static Code eventCreate(ContextState &state, Event *event, unsigned flags) {
  return give(event, state.events.add({!(flags & kEventDisableTiming)}));
}

static Code eventDestroy(ContextState &state, Event event) {
  return state.events.remove(event) ? Code::Success : refuseHandle("event");
}

static Code eventRecord(ContextState &state, Event event, Stream stream) {
  EventState *found = state.events.find(event);
  StreamState *queue = state.findStream(stream);
  if (!found || !queue)
    return refuseHandle("event or stream");
  found->isCaptured = queue->capture != nullptr;
  found->recorded = std::chrono::steady_clock::now();
  return Code::Success;
}

static Code eventQuery(ContextState &state, Event event) {
  EventState *found = state.events.find(event);
  return found ? checkUnsafe(state, "querying an event", found->isCaptured)
               : refuseHandle("event");
}

static Code eventElapsedTime(ContextState &state, float *milliseconds,
                             Event start, Event end) {
  EventState *from = state.events.find(start), *to = state.events.find(end);
  for (EventState *event : {from, to})
    if (!event || !event->isTimed || !event->recorded)
      return refuseHandle("event for timing");
  runtime::DefaultFloatEnvironment environment;
  return give(milliseconds, std::chrono::duration<float, std::milli>(
                                *to->recorded - *from->recorded)
                                .count());
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static Code allocate(ContextState &state, DevicePointer *pointer,
                     size_t bytes) {
  if (!bytes)
    return refuse(Code::InvalidValue, "can't allocate 0 bytes");
  Expected<uint64_t> address = state.simulator.allocate(bytes);
  return address ? give(pointer, *address) : refuse(address.error());
}

static Code memAlloc(ContextState &state, DevicePointer *pointer,
                     size_t bytes) {
  Code code = checkUnsafe(state, "allocating");
  return code == Code::Success ? allocate(state, pointer, bytes) : code;
}

static Code memFree(ContextState &state, DevicePointer pointer) {
  Code code = checkUnsafe(state, "freeing");
  return code == Code::Success && pointer
             ? toCode(state.simulator.free(pointer))
             : code;
}

static Code memPoolCreate(ContextState &state, Pool *pool,
                          const PoolProperties *) {
  return give(pool, state.pools.add());
}

static Code memPoolDestroy(ContextState &state, Pool pool) {
  return state.pools.remove(pool) ? Code::Success : refuseHandle("pool");
}

static Code memPoolSetAttribute(ContextState &state, Pool pool, PoolAttribute,
                                void *) {
  return state.pools.find(pool) ? Code::Success : refuseHandle("pool");
}

static Code memAllocAsync(ContextState &state, DevicePointer *pointer,
                          size_t bytes, Pool pool, Stream stream) {
  StreamState *queue = state.findStream(stream);
  if (!queue || !state.pools.find(pool))
    return refuseHandle("pool or stream");
  return queue->capture ? allocate(state, pointer, bytes)
                        : memAlloc(state, pointer, bytes);
}

/// A graph's own allocation has one address in all its runs, so it is kept.
static Code memFreeAsync(ContextState &state, DevicePointer pointer,
                         Stream stream) {
  StreamState *queue = state.findStream(stream);
  if (!queue)
    return refuseHandle("stream");
  return queue->capture ? Code::Success : memFree(state, pointer);
}

static Code runOn(ContextState &state, Stream stream, Work work) {
  StreamState *queue = state.findStream(stream);
  return queue ? queue->run(state, std::move(work)) : refuseHandle("stream");
}

static Code fill(ContextState &state, DevicePointer to, unsigned char value,
                 size_t bytes, Stream stream) {
  return runOn(state, stream, [=](ContextState &state, StreamState &) {
    return toCode(
        state.simulator.write(to, std::vector(bytes, std::byte{value})));
  });
}

static Code copyToDevice(ContextState &state, DevicePointer to,
                         const void *from, size_t bytes, Stream stream) {
  return runOn(state, stream, [=](ContextState &state, StreamState &) {
    return toCode(state.simulator.write(
        to, {static_cast<const std::byte *>(from), bytes}));
  });
}

static Code copyToHost(ContextState &state, void *to, DevicePointer from,
                       size_t bytes, Stream stream) {
  return runOn(state, stream, [=](ContextState &state, StreamState &) {
    return toCode(
        state.simulator.read(from, {static_cast<std::byte *>(to), bytes}));
  });
}

Api withStreamCalls(Api api) {
  api.ctxSynchronize = inContext<ctxSynchronize>;
  api.threadExchangeStreamCaptureMode = exchangeCaptureMode;
  api.streamIsCapturing = inContext<streamIsCapturing>;
  api.streamCreate = inContext<streamCreate>;
  api.streamDestroy = inContext<streamDestroy>;
  api.streamSynchronize = inContext<streamSynchronize>;
  api.memAlloc = inContext<memAlloc>;
  api.memFree = inContext<memFree>;
  api.memPoolCreate = inContext<memPoolCreate>;
  api.memPoolDestroy = inContext<memPoolDestroy>;
  api.memPoolSetAttribute = inContext<memPoolSetAttribute>;
  api.memAllocFromPoolAsync = inContext<memAllocAsync>;
  api.memFreeAsync = inContext<memFreeAsync>;
  api.memsetD8Async = inContext<fill>;
  api.memcpyHtoDAsync = inContext<copyToDevice>;
  api.memcpyDtoHAsync = inContext<copyToHost>;
  api.eventCreate = inContext<eventCreate>;
  api.eventDestroy = inContext<eventDestroy>;
  api.eventRecord = inContext<eventRecord>;
  api.eventQuery = inContext<eventQuery>;
  api.eventSynchronize = inContext<eventQuery>;
  api.eventElapsedTime = inContext<eventElapsedTime>;
  return api;
}

} // namespace tile::ptxsim
