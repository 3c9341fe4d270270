//===- Planning.cpp - Holding one runtime's plans to the other's ----------===//

#include "Planning.h"

#include "tile/Runtime/Support.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace json = llvm::json;

/// Those that planning reads, besides the grid.
constexpr std::pair<llvm::StringLiteral, int64_t DeviceInfo::*>
    kDeviceNumbers[] = {
        {"subgroupSize", &DeviceInfo::subgroupSize},
        {"computeCapability", &DeviceInfo::computeCapability},
        {"multiprocessors", &DeviceInfo::multiprocessors},
        {"maxWorkgroupSize", &DeviceInfo::maxWorkgroupSize},
        {"maxWorkgroupMemoryBytes", &DeviceInfo::maxWorkgroupMemoryBytes},
        {"maxBuffersPerKernel", &DeviceInfo::maxBuffersPerKernel},
        {"maxBindingBytes", &DeviceInfo::maxBindingBytes},
        {"maxLoopTrips", &DeviceInfo::maxLoopTrips}};

namespace {
/// A class, so that the overloads see one another in any order.
struct Encoder {
  template <std::ranges::range Range>
  static json::Value encode(const Range &range) {
    json::Array items;
    for (const auto &item : range)
      items.push_back(encode(item));
    return items;
  }

  static json::Value encode(int64_t value) { return concat(value); }
  static json::Value encode(Feature feature) {
    return concat(toString(feature));
  }

  static json::Value encode(const DeviceInfo &device) {
    json::Object fields{{"id", device.id},
                        {"target", device.target},
                        {"needsWholeSubgroups", device.needsWholeSubgroups},
                        {"features", encode(device.features)},
                        {"maxGrid", encode(device.maxGrid)}};
    for (auto [key, member] : kDeviceNumbers)
      fields[key] = encode(device.*member);
    return fields;
  }

  static json::Value encode(const Layout &layout) {
    return json::Object{{"type", concat(toString(layout.type))},
                        {"offset", encode(layout.offset)},
                        {"sizes", encode(layout.sizes)},
                        {"strides", encode(layout.strides)}};
  }

  static json::Value encode(const ArgumentInfo &argument) {
    if (const auto *scalar = std::get_if<Scalar>(&argument))
      return json::Object{{"type", concat(toString(scalar->type))},
                          {"bits", concat(scalar->bits)}};
    const auto &view = std::get<runtime::View>(argument);
    json::Object fields{{"layout", encode(view.layout)},
                        {"bufferBytes", encode(view.bufferBytes)}};
    if (view.buffer)
      fields["buffer"] = concat(reinterpret_cast<uintptr_t>(view.buffer));
    return fields;
  }

  static json::Value encode(const PlannedBinding &binding) {
    constexpr const char *sources[] = {"parameter", "scratch", "prints",
                                       "constant"};
    return json::Object{{"source", sources[static_cast<int>(binding.source)]},
                        {"index", encode(binding.index)},
                        {"byteOffset", encode(binding.byteOffset)},
                        {"byteSize", encode(binding.byteSize)}};
  }

  static json::Value encode(const PlannedDispatch &dispatch) {
    return json::Object{{"kernel", encode(dispatch.kernel)},
                        {"grid", encode(dispatch.grid)},
                        {"bindings", encode(dispatch.bindings)},
                        {"scalars", encode(dispatch.scalars)}};
  }

  static json::Value encode(const PlannedStep &step) {
    return json::Object{{"label", step.label},
                        {"schedule", step.schedule},
                        {"reason", step.reason},
                        {"attribute", step.attribute},
                        {"dispatches", encode(step.dispatches)}};
  }

  static json::Value encode(const PlannedScratch &scratch) {
    return json::Object{{"bytes", encode(scratch.bytes)},
                        {"zeroed", scratch.zeroed}};
  }

  static json::Value encode(const LaunchPlan &plan) {
    return json::Object{
        {"plan", encode(static_cast<int64_t>(plan.plan))},
        {"steps", encode(plan.steps)},
        {"scratch", encode(plan.scratch)},
        {"maxWorkgroupMemoryBytes", encode(plan.maxWorkgroupMemoryBytes)},
        {"printBufferBytes", encode(plan.printBufferBytes)}};
  }

  /// Planning refuses in no other way than these two.
  static json::Value encode(const Error &error) {
    bool isLimit = error.code == ErrorCode::Unsupported;
    return json::Object{{"code", isLimit ? "Unsupported" : "InvalidArgument"},
                        {"message", error.message}};
  }

  template <typename T>
  static json::Value encode(const Result<T> &result) {
    return result ? encode(*result) : encode(result.error());
  }
};
} // namespace

json::Object conformance::makeRequest(llvm::StringRef action,
                                      const Call &call) {
  return json::Object{{"action", action.str()},
                      {"device", Encoder::encode(call.device)},
                      {"arguments", Encoder::encode(call.arguments)},
                      {"grid", Encoder::encode(call.grid)}};
}

template <std::integral T>
static bool decode(const json::Value *value, T &number) {
  return value && llvm::to_integer(value->getAsString().value_or(""), number);
}

static bool decode(const json::Value *value, ElementType &type) {
  std::optional<ElementType> parsed =
      parseElementType(value ? value->getAsString().value_or("") : "");
  type = parsed.value_or(type);
  return parsed.has_value();
}

static bool decode(const json::Value *value, ArgumentInfo &argument);

template <typename T>
static bool decode(const json::Value *value, std::vector<T> &items) {
  const json::Array *array = value ? value->getAsArray() : nullptr;
  return array && llvm::all_of(*array, [&](const json::Value &item) {
           return decode(&item, items.emplace_back());
         });
}

static bool decode(const json::Value *value, ArgumentInfo &argument) {
  const json::Object *fields = value->getAsObject();
  if (!fields)
    return false;
  const json::Object *layout = fields->getObject("layout");
  if (!layout) {
    Scalar &scalar = argument.emplace<Scalar>();
    return decode(fields->get("type"), scalar.type) &&
           decode(fields->get("bits"), scalar.bits);
  }
  auto &view = argument.emplace<runtime::View>();
  return decode(fields->get("bufferBytes"), view.bufferBytes) &&
         decode(layout->get("type"), view.layout.type) &&
         decode(layout->get("offset"), view.layout.offset) &&
         decode(layout->get("sizes"), view.layout.sizes) &&
         decode(layout->get("strides"), view.layout.strides);
}

Result<Call> conformance::parseCall(const json::Object &request) {
  Call call;
  std::vector<int64_t> grid;
  if (!decode(request.get("arguments"), call.arguments) ||
      !decode(request.get("grid"), grid) || grid.size() != call.grid.size())
    return invalid("expected a call's arguments and grid");
  llvm::copy(grid, call.grid.begin());
  return call;
}

json::Value conformance::encodeDevice(const DeviceInfo &device) {
  json::Value value = Encoder::encode(device);
  json::Object &fields = *value.getAsObject();
  fields["name"] = device.name;
  fields["isSoftware"] = device.isSoftware;
  return value;
}

Result<DeviceInfo> conformance::parseDevice(const json::Value &value) {
  DeviceInfo device;
  std::vector<std::string> features, grid;
  json::Path::Root root;
  json::ObjectMapper fields(value, root);
  bool isValid =
      fields && fields.map("id", device.id) &&
      fields.map("name", device.name) && fields.map("target", device.target) &&
      fields.map("isSoftware", device.isSoftware) &&
      fields.map("needsWholeSubgroups", device.needsWholeSubgroups) &&
      fields.map("features", features) && fields.map("maxGrid", grid) &&
      grid.size() == 3;
  for (auto [text, extent] : llvm::zip(grid, device.maxGrid))
    isValid = isValid && llvm::to_integer(text, extent);
  for (auto [key, member] : kDeviceNumbers) {
    std::string text;
    isValid = isValid && fields.map(key, text) &&
              llvm::to_integer(text, device.*member);
  }
  for (const std::string &name : features)
    if (std::optional<Feature> feature = parseFeature(name))
      device.features.insert(*feature);
  if (!isValid || device.features.size() != features.size())
    return invalid(
        llvm::formatv("expected a device's description, got {0}", value).str());
  return device;
}

Status conformance::sendProgram(Server &server, const Program &program,
                                json::Object request) {
  std::string file = serialize(program);
  request["action"] = "load";
  TILE_TRY(server.ask(std::move(request), {file}));
  return {};
}

json::Object
conformance::makeAnswer(const Result<std::vector<Layout>> &layouts) {
  return json::Object{{"answer", Encoder::encode(layouts)}};
}

json::Object conformance::makeAnswer(const Result<LaunchPlan> &plan) {
  return json::Object{{"answer", Encoder::encode(plan)}};
}

template <typename T>
static Result<T> compareAnswers(const Frame &reply, Result<T> native) {
  json::Value expected = Encoder::encode(native);
  const json::Value *actual = reply.fields.get("answer");
  if (actual && *actual == expected)
    return native;
  return fail(ErrorCode::DeviceFailure,
              llvm::formatv("the runtimes plan differently\n"
                            "here:   {0}\nserver: {1}",
                            expected, actual ? *actual : nullptr));
}

Result<std::vector<Layout>>
conformance::inferResultsInBoth(Server &server, const Program &program,
                                const Call &call) {
  TILE_ASSIGN(const Entry *entry, program.findEntry("main"));
  TILE_ASSIGN(Frame reply, server.ask(makeRequest("inferResults", call)));
  return compareAnswers(
      reply, inferResults(program, *entry, call.device, call.arguments));
}

Result<LaunchPlan> conformance::comparePlan(const Frame &reply,
                                            const Program &program,
                                            const Call &call) {
  TILE_ASSIGN(const Entry *entry, program.findEntry("main"));
  return compareAnswers(reply, planLaunch(program, *entry, call.device,
                                          call.arguments, call.grid));
}
