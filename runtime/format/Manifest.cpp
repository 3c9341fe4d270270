//===- Manifest.cpp - A program as JSON and code --------------------------===//
//
// Each struct lists its fields once, in a `map` function that the writer and
// the reader both walk, so the two can't drift apart.
//
//===----------------------------------------------------------------------===//

#include "Manifest.h"
#include "Names.h"
#include "tile/Runtime/Support.h"

#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

namespace tile::runtime {
namespace {

using Json = nlohmann::json;

/// Fields that need more than their type to be encoded.
template <typename T>
struct AsShape {
  T &extents;
};
template <typename T>
struct AsCode {
  T &bytes;
};

/// `T` is `Struct`, and const when it is being written.
template <typename T, typename Struct>
concept Is = std::is_same_v<std::remove_const_t<T>, Struct>;

void map(auto &&field, Is<Module> auto &module) {
  field("features", module.features);
  field("minSubgroupSize", module.minSubgroupSize);
  field("computeCapability", module.computeCapability);
  field("code",
        AsCode<std::remove_reference_t<decltype((module.code))>>{module.code});
}

void map(auto &&field, Is<BufferView> auto &view) {
  field("buffer", view.buffer);
  field("isWritable", view.isWritable);
  field("minBytes", view.minBytes);
}

void map(auto &&field, Is<Kernel> auto &kernel) {
  field("name", kernel.name);
  field("module", kernel.module);
  field("workgroupSize", kernel.workgroupSize);
  field("workgroupMemoryBytes", kernel.workgroupMemoryBytes);
  field("numBuffers", kernel.numBuffers);
  field("scalarBits", kernel.scalarBits);
  field("views", kernel.views);
}

void map(auto &&field, Is<Message> auto &message) {
  field("text", message.text);
  field("values", message.values);
}

void map(auto &&field, Is<Check> auto &check) {
  field("condition", check.condition);
  field("isLimit", check.isLimit);
  field("message", check.message);
}

void map(auto &&field, Is<Scratch> auto &scratch) {
  field("bytes", scratch.bytes);
  field("zeroed", scratch.zeroed);
}

void map(auto &&field, Is<Binding> auto &binding) {
  field("source", binding.source);
  field("index", binding.index);
  field("byteOffset", binding.byteOffset);
  field("byteSize", binding.byteSize);
}

void map(auto &&field, Is<Dispatch> auto &dispatch) {
  field("kernel", dispatch.kernel);
  field("grid", dispatch.grid);
  field("bindings", dispatch.bindings);
  field("scalars", dispatch.scalars);
  field("repeat", dispatch.repeat);
  field("followers", dispatch.followers);
}

void map(auto &&field, Is<Variant> auto &variant) {
  field("schedule", variant.schedule);
  field("reason", variant.reason);
  field("attribute", variant.attribute);
  field("guard", variant.guard);
  field("checks", variant.checks);
  field("dispatches", variant.dispatches);
}

void map(auto &&field, Is<Step> auto &step) {
  field("label", step.label);
  field("variants", step.variants);
}

void map(auto &&field, Is<OffsetsCheck> auto &check) {
  field("parameter", check.parameter);
  field("rows", check.rows);
}

void map(auto &&field, Is<Plan> auto &plan) {
  field("expressions", plan.expressions);
  field("resultShapes", plan.resultShapes);
  field("checks", plan.checks);
  field("scratch", plan.scratch);
  field("steps", plan.steps);
  field("offsets", plan.offsets);
}

void map(auto &&field, Is<Parameter> auto &parameter) {
  field("role", parameter.role);
  field("type", parameter.type);
  field("shape", AsShape<std::remove_reference_t<decltype((parameter.shape))>>{
                     parameter.shape});
}

void map(auto &&field, Is<Print> auto &print) {
  field("label", print.label);
  field("type", print.type);
  field("shape",
        AsShape<std::remove_reference_t<decltype((print.shape))>>{print.shape});
}

void map(auto &&field, Is<Entry> auto &entry) {
  field("name", entry.name);
  field("takesGrid", entry.takesGrid);
  field("parameters", entry.parameters);
  field("plans", entry.plans);
  field("prints", entry.prints);
  field("printBytes", entry.printBytes);
}

void map(auto &&field, Is<Program> auto &program) {
  field("target", program.target);
  field("modules", program.modules);
  field("kernels", program.kernels);
  field("entries", program.entries);
  field("constants",
        AsCode<std::remove_reference_t<decltype((program.constants))>>{
            program.constants});
}

/// Only WebGPU has views, only some kernels print, few dispatches have
/// followers, a kernel that is written by hand has no schedule, and version 1
/// has no constants or offsets.
bool isOptional(std::string_view key) {
  return key == "views" || key == "prints" || key == "printBytes" ||
         key == "followers" || key == "attribute" || key == "constants" ||
         key == "offsets";
}

struct Writer {
  std::string &code;

  Json write(const std::string &text) { return text; }

  Json write(const std::optional<ExprId> &id) {
    return id ? Json(*id) : Json();
  }

  Json write(const Expr &expr) {
    Json json = Json::array({std::string(getName(expr.op))});
    for (int64_t operand : expr.operands)
      json.push_back(expr.op == ExprOp::Constant ? Json(concat(operand))
                                                 : Json(operand));
    return json;
  }

  Json write(AsShape<const std::vector<int64_t>> shape) {
    Json json = Json::array();
    for (int64_t extent : shape.extents)
      json.push_back(extent == kDynamic ? Json() : Json(concat(extent)));
    return json;
  }

  Json write(AsCode<const std::string> blob) {
    Json json = Json::array({code.size(), blob.bytes.size()});
    code += blob.bytes;
    code.resize(alignTo(code.size(), 4));
    return json;
  }

  Json write(AsCode<const std::vector<std::string>> blobs) {
    Json json = Json::array();
    for (const std::string &blob : blobs.bytes)
      json.push_back(write(AsCode<const std::string>{blob}));
    return json;
  }

  template <typename T>
  Json write(const T &value) {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return std::string(getName(value));
    } else if constexpr (requires { value.begin(); }) {
      Json json = Json::array();
      for (const auto &item : value)
        json.push_back(write(item));
      return json;
    } else {
      Json json = Json::object();
      map([&](const char *key,
              const auto &member) { json[key] = write(member); },
          value);
      return json;
    }
  }
};

struct Reader {
  std::string_view code;
  /// Blobs may not overlap, or a small file could claim any amount of memory.
  size_t codeUsed = 0;

  Status read(const Json &json, std::string &text) {
    if (!json.is_string())
      return invalid("expected a string");
    text = json.get<std::string>();
    return {};
  }

  Status read(const Json &json, bool &flag) {
    if (!json.is_boolean())
      return invalid("expected true or false");
    flag = json.get<bool>();
    return {};
  }

  Status readDecimal(const Json &json, int64_t &value) {
    std::string text;
    TILE_TRY(read(json, text));
    const char *end = text.data() + text.size();
    auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end)
      return invalid("expected a 64-bit integer, got '", text, "'");
    return {};
  }

  Status read(const Json &json, std::optional<ExprId> &id) {
    return json.is_null() ? Status() : read(json, id.emplace());
  }

  Status read(const Json &json, Expr &expr) {
    if (!json.is_array() || json.empty())
      return invalid("expected an operation and its operands");
    TILE_TRY(read(json[0], expr.op));
    for (size_t i = 1; i < json.size(); ++i) {
      int64_t &operand = expr.operands.emplace_back();
      TILE_TRY(expr.op == ExprOp::Constant ? readDecimal(json[i], operand)
                                           : read(json[i], operand));
    }
    return {};
  }

  Status read(const Json &json, AsShape<std::vector<int64_t>> shape) {
    if (!json.is_array())
      return invalid("expected an array");
    for (const Json &item : json) {
      int64_t &extent = shape.extents.emplace_back(kDynamic);
      if (!item.is_null())
        TILE_TRY(readDecimal(item, extent));
    }
    return {};
  }

  Status read(const Json &json, AsCode<std::string> blob) {
    std::array<uint32_t, 2> range = {};
    TILE_TRY(read(json, range));
    size_t offset = range[0];
    size_t size = range[1];
    if (offset < codeUsed || offset + size > code.size())
      return invalid(size, " bytes at ", offset,
                     " are not in the rest of the code section");
    codeUsed = offset + size;
    blob.bytes = code.substr(offset, size);
    return {};
  }

  Status read(const Json &json, AsCode<std::vector<std::string>> blobs) {
    if (!json.is_array())
      return invalid("expected an array");
    for (const Json &item : json)
      TILE_TRY(read(item, AsCode<std::string>{blobs.bytes.emplace_back()}));
    return {};
  }

  Status read(const Json &json, std::set<Feature> &features) {
    std::vector<Feature> list;
    TILE_TRY(read(json, list));
    features.insert(list.begin(), list.end());
    return {};
  }

  template <size_t N>
  Status read(const Json &json, std::array<uint32_t, N> &items) {
    if (!json.is_array() || json.size() != N)
      return invalid("expected an array of ", N);
    for (size_t i = 0; i < N; ++i)
      TILE_TRY(read(json[i], items[i]));
    return {};
  }

  template <typename T>
  Status read(const Json &json, std::vector<T> &items) {
    if (!json.is_array())
      return invalid("expected an array");
    for (const Json &item : json)
      TILE_TRY(read(item, items.emplace_back()));
    return {};
  }

  template <typename T>
  Status read(const Json &json, T &value) {
    if constexpr (std::is_integral_v<T>) {
      if (!json.is_number_unsigned() || json.get<uint64_t>() > UINT32_MAX)
        return invalid("expected an integer from 0 to ", UINT32_MAX);
      value = json.get<uint32_t>();
      return {};
    } else if constexpr (std::is_enum_v<T>) {
      std::string name;
      TILE_TRY(read(json, name));
      std::optional<T> parsed = parseName<T>(name);
      if (!parsed)
        return invalid("unknown name '", name, "'");
      value = *parsed;
      return {};
    } else {
      if (!json.is_object())
        return invalid("expected an object");
      Status status;
      map(
          [&](const char *key, auto &&member) {
            if (!status)
              return;
            auto found = json.find(key);
            if (found == json.end() && isOptional(key))
              return;
            status = withContext<void>(key, found == json.end()
                                                ? Status(invalid("missing"))
                                                : read(*found, member));
          },
          value);
      return status;
    }
  }
};

} // namespace

std::string encodeManifest(const Program &program, std::string &code) {
  // Symbols may hold any bytes, and the default is to throw on bad UTF-8.
  return Writer{code}.write(program).dump(/*indent=*/-1, ' ',
                                          /*ensure_ascii=*/false,
                                          Json::error_handler_t::replace);
}

Result<Program> decodeManifest(std::string_view manifest,
                               std::string_view code) {
  Json json = Json::parse(manifest, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded())
    return invalid("the manifest is not JSON");
  Program program;
  TILE_TRY(Reader{code}.read(json, program));
  return program;
}

} // namespace tile::runtime
