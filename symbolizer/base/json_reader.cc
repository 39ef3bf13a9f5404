#include <absl/strings/escaping.h>
#include <simdjson.h>

#include "symbolizer/base/error.h"
#include "symbolizer/base/proto_json.h"
#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

const FieldDescriptor* FindField(const Message& message, std::string_view name) {
  const auto& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->name() == name || type.field(i)->json_name() == name) return type.field(i);
  }
  return nullptr;
}

[[noreturn]] void WrongValue(const FieldDescriptor* field, std::string_view value, std::string_view wanted) {
  Fail(ErrorKind::kBadUsage, "'{}' must be {}, not '{}'", field->name(), wanted, Shortened(value, 40));
}

template <typename Number>
Number NumberFor(const FieldDescriptor* field, std::string_view text) {
  const std::optional<Number> number = ParseNumber<Number>(text);
  if (!number) WrongValue(field, text, std::is_unsigned_v<Number> ? "a whole number, 0 or more" : "a number");
  return *number;
}

bool BoolFor(const FieldDescriptor* field, std::string_view text) {
  if (text == "false" || text == "0") return false;
  if (text != "true" && text != "1" && !text.empty()) WrongValue(field, text, "true or false");
  return true;
}

std::string TextFor(const FieldDescriptor* field, std::string_view text) {
  if (field->type() != FieldDescriptor::TYPE_BYTES) return ValidUtf8(text);
  const absl::string_view encoded(text.data(), text.size());
  std::string bytes;
  if (!absl::Base64Unescape(encoded, &bytes) && !absl::WebSafeBase64Unescape(encoded, &bytes)) {
    WrongValue(field, text, "base64");
  }
  return bytes;
}

void SetScalar(Message& message, const FieldDescriptor* field, std::string_view text) {
  const auto& reflection = *message.GetReflection();
#define GPUSYM_STORE(Type, value)                                      \
  (field->is_repeated() ? reflection.Add##Type(&message, field, value) \
                        : reflection.Set##Type(&message, field, value))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return GPUSYM_STORE(Int32, NumberFor<int32_t>(field, text));
    case FieldDescriptor::CPPTYPE_UINT32:
      return GPUSYM_STORE(UInt32, NumberFor<uint32_t>(field, text));
    case FieldDescriptor::CPPTYPE_INT64:
      return GPUSYM_STORE(Int64, NumberFor<int64_t>(field, text));
    case FieldDescriptor::CPPTYPE_UINT64:
      return GPUSYM_STORE(UInt64, NumberFor<uint64_t>(field, text));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return GPUSYM_STORE(Double, NumberFor<double>(field, text));
    case FieldDescriptor::CPPTYPE_BOOL:
      return GPUSYM_STORE(Bool, BoolFor(field, text));
    case FieldDescriptor::CPPTYPE_STRING:
      return GPUSYM_STORE(String, TextFor(field, text));
    default:
      WrongValue(field, text, "an object");
  }
#undef GPUSYM_STORE
}

void ReadJsonObject(simdjson::dom::element json, Message& message);

void ReadJsonValue(simdjson::dom::element json, Message& message, const FieldDescriptor* field) {
  const auto& reflection = *message.GetReflection();
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    ReadJsonObject(json, field->is_repeated() ? *reflection.AddMessage(&message, field)
                                              : *reflection.MutableMessage(&message, field));
  } else if (json.is_string()) {
    SetScalar(message, field, json.get_string().value());
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    WrongValue(field, simdjson::minify(json), "a string");
  } else {
    SetScalar(message, field, simdjson::minify(json));
  }
}

void ReadJsonObject(simdjson::dom::element json, Message& message) {
  const std::string& type = message.GetDescriptor()->name();
  if (!json.is_object()) Fail(ErrorKind::kBadUsage, "{} must be a JSON object", type);
  for (const auto [name, value] : simdjson::dom::object(json)) {
    const FieldDescriptor* const field = FindField(message, name);
    if (field == nullptr) Fail(ErrorKind::kBadUsage, "{} has no field '{}'", type, Shortened(name, 40));
    if (value.is_null()) continue;
    if (field->is_map() && value.is_object()) {
      for (const auto [key, item] : simdjson::dom::object(value)) {
        Message& entry = *message.GetReflection()->AddMessage(&message, field);
        SetScalar(entry, field->message_type()->map_key(), key);
        ReadJsonValue(item, entry, field->message_type()->map_value());
      }
    } else if (field->is_repeated()) {
      if (!value.is_array()) WrongValue(field, simdjson::minify(value), "an array");
      for (const simdjson::dom::element item : simdjson::dom::array(value))
        ReadJsonValue(item, message, field);
    } else {
      ReadJsonValue(value, message, field);
    }
  }
}

}  // namespace

void FromJson(std::string_view json, Message& message) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (const auto error = parser.parse(json.begin(), json.size()).get(root)) {
    Fail(ErrorKind::kBadUsage, "the request is not valid JSON: {}", simdjson::error_message(error));
  }
  ReadJsonObject(root, message);
}

bool SetField(Message& message, std::string_view name, std::string_view value) {
  const FieldDescriptor* const field = FindField(message, name);
  if (field != nullptr) SetScalar(message, field, value);
  return field != nullptr;
}

}  // namespace gpusym
