#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>

#include "symbolizer/base/text.h"
#include "symbolizer/formats/otlp/otlp.h"

namespace gpusym {
namespace {

// What a JSON member holds: a scalar, or the message whose members follow.
enum class Holds {
  kText,
  kVarint,
  kFixed64,
  kReal,
  kId,
  kBase64,
  kLink,
  kArray,
  kKeyValues,
  kEntity,
  kRequest,
  kResourceProfiles,
  kResource,
  kScopeProfiles,
  kScope,
  kProfile,
  kValueType,
  kSample,
  kDictionary,
  kMapping,
  kLocation,
  kLine,
  kFunction,
  kAttribute,
  kStack,
  kKeyValue,
  kAnyValue,
};

struct JsonMember {
  Holds parent;
  std::string_view name;
  uint32_t field;
  Holds holds = Holds::kVarint;
};

// Every member of release 1.10, since a request may be passed on. A receiver must ignore unknown ones.
const JsonMember* FindMember(Holds parent, std::string_view name) {
  using enum Holds;
  static constexpr auto kMembers = std::to_array<JsonMember>({
      {kSample, "stackIndex", 1},
      {kSample, "attributeIndices", 2},
      {kSample, "linkIndex", 3},
      {kSample, "values", 4},
      {kSample, "timestampsUnixNano", 5, kFixed64},
      {kRequest, "resourceProfiles", 1, kResourceProfiles},
      {kRequest, "dictionary", 2, kDictionary},
      {kResourceProfiles, "resource", 1, kResource},
      {kResourceProfiles, "scopeProfiles", 2, kScopeProfiles},
      {kResourceProfiles, "schemaUrl", 3, kText},
      {kResource, "attributes", 1, kKeyValue},
      {kResource, "droppedAttributesCount", 2},
      {kResource, "entityRefs", 3, kEntity},
      {kScopeProfiles, "scope", 1, kScope},
      {kScopeProfiles, "profiles", 2, kProfile},
      {kScopeProfiles, "schemaUrl", 3, kText},
      {kScope, "name", 1, kText},
      {kScope, "version", 2, kText},
      {kScope, "attributes", 3, kKeyValue},
      {kScope, "droppedAttributesCount", 4},
      {kProfile, "sampleType", 1, kValueType},
      {kProfile, "samples", 2, kSample},
      {kProfile, "timeUnixNano", 3, kFixed64},
      {kProfile, "durationNano", 4},
      {kProfile, "periodType", 5, kValueType},
      {kProfile, "period", 6},
      {kProfile, "profileId", 7, kId},
      {kProfile, "droppedAttributesCount", 8},
      {kProfile, "originalPayloadFormat", 9, kText},
      {kProfile, "originalPayload", 10, kBase64},
      {kProfile, "attributeIndices", 11},
      {kValueType, "typeStrindex", 1},
      {kValueType, "unitStrindex", 2},
      {kDictionary, "mappingTable", 1, kMapping},
      {kDictionary, "locationTable", 2, kLocation},
      {kDictionary, "functionTable", 3, kFunction},
      {kDictionary, "linkTable", 4, kLink},
      {kDictionary, "stringTable", 5, kText},
      {kDictionary, "attributeTable", 6, kAttribute},
      {kDictionary, "stackTable", 7, kStack},
      {kMapping, "memoryStart", 1},
      {kMapping, "memoryLimit", 2},
      {kMapping, "fileOffset", 3},
      {kMapping, "filenameStrindex", 4},
      {kMapping, "attributeIndices", 5},
      {kLocation, "mappingIndex", 1},
      {kLocation, "address", 2},
      {kLocation, "lines", 3, kLine},
      {kLocation, "attributeIndices", 4},
      {kLine, "functionIndex", 1},
      {kLine, "line", 2},
      {kLine, "column", 3},
      {kFunction, "nameStrindex", 1},
      {kFunction, "systemNameStrindex", 2},
      {kFunction, "filenameStrindex", 3},
      {kFunction, "startLine", 4},
      {kAttribute, "keyStrindex", 1},
      {kAttribute, "value", 2, kAnyValue},
      {kAttribute, "unitStrindex", 3},
      {kStack, "locationIndices", 1},
      {kKeyValue, "key", 1, kText},
      {kKeyValue, "value", 2, kAnyValue},
      {kKeyValue, "keyStrindex", 3},
      {kAnyValue, "stringValue", 1, kText},
      {kAnyValue, "boolValue", 2},
      {kAnyValue, "intValue", 3},
      {kAnyValue, "doubleValue", 4, kReal},
      {kAnyValue, "arrayValue", 5, kArray},
      {kAnyValue, "kvlistValue", 6, kKeyValues},
      {kAnyValue, "bytesValue", 7, kBase64},
      {kAnyValue, "stringValueStrindex", 8},
      {kArray, "values", 1, kAnyValue},
      {kKeyValues, "values", 1, kKeyValue},
      {kLink, "traceId", 1, kId},
      {kLink, "spanId", 2, kId},
      {kEntity, "schemaUrl", 1, kText},
      {kEntity, "type", 2, kText},
      {kEntity, "idKeys", 3, kText},
      {kEntity, "descriptionKeys", 4, kText},
  });
  for (const JsonMember& member : kMembers) {
    if (member.parent == parent && member.name == name) return &member;
  }
  return nullptr;
}

// A 64-bit integer may be written as a number or as a string.
uint64_t JsonInteger(simdjson::dom::element value, std::string_view name) {
  if (value.is_bool()) return value.get_bool().value() ? 1 : 0;
  if (value.is_int64()) return value.get_int64().value();
  if (!value.is_string()) return value.get_uint64().value();
  const std::string_view text = value.get_string().value();
  if (const auto number = ParseNumber<int64_t>(text)) return *number;
  if (const auto number = ParseNumber<uint64_t>(text)) return *number;
  BadInput("the OTLP member '{}' is '{}', which is not an integer", name, Shortened(text, 40));
}

// An ID of 8 or 16 bytes is in hexadecimal, though some writers use base64 for a profile's, as for other
// bytes.
std::string JsonBytes(const JsonMember& member, const std::string& text) {
  const bool is_hex = member.holds == Holds::kId && (text.size() == 16 || text.size() == 32) &&
                      std::ranges::all_of(text, absl::ascii_isxdigit);
  if (is_hex) return absl::HexStringToBytes(text);
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes) && !absl::WebSafeBase64Unescape(text, &bytes)) {
    BadInput("the OTLP member '{}' is '{}', which encodes no bytes", member.name, Shortened(text, 40));
  }
  return bytes;
}

std::string Transcode(simdjson::dom::object object, Holds message);

void WriteMember(const JsonMember& member, simdjson::dom::element value, protozero::pbf_writer& writer) {
  switch (member.holds) {
    case Holds::kText:
      return writer.add_string(member.field, std::string(value.get_string().value()));
    case Holds::kId:
    case Holds::kBase64:
      return writer.add_bytes(member.field, JsonBytes(member, std::string(value.get_string().value())));
    case Holds::kVarint:
      return writer.add_uint64(member.field, JsonInteger(value, member.name));
    case Holds::kFixed64:
      return writer.add_fixed64(member.field, JsonInteger(value, member.name));
    case Holds::kReal:
      if (value.is_number())
        writer.add_double(member.field, value.get_double().value());  // Else "NaN" or the like.
      return;
    // As bytes, because protozero's nested writer would leave out an empty message, and so shift a table.
    default:
      return writer.add_message(member.field, Transcode(value.get_object().value(), member.holds));
  }
}

std::string Transcode(simdjson::dom::object object, Holds message) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const auto [name, value] : object) {
    const JsonMember* const member = FindMember(message, name);
    if (message == Holds::kProfile && name == "sample") {
      BadInput("it is OTLP JSON from before release 1.9, which is not supported");
    }
    if (member == nullptr || value.is_null()) continue;
    try {
      if (!value.is_array()) {
        WriteMember(*member, value, writer);
        continue;
      }
      const simdjson::dom::array items = value.get_array().value();
      for (const simdjson::dom::element item : items) WriteMember(*member, item, writer);
    } catch (const simdjson::simdjson_error&) {
      BadInput("the OTLP member '{}' has a value of the wrong type", name);
    }
  }
  return bytes;
}

}  // namespace

std::vector<std::string> OtlpFromJson(std::string_view json) {
  constexpr size_t kSmallestWindow = 64;
  const simdjson::padded_string padded(json);
  simdjson::dom::parser parser;
  std::vector<std::string> requests;
  try {
    constexpr size_t kMostDepth = 64;  // Values can nest, and each level copies what is inside it.
    if (const auto error = parser.allocate(0, kMostDepth)) throw simdjson::simdjson_error(error);
    simdjson::dom::document_stream documents =
        parser.parse_many(padded, std::max(json.size(), kSmallestWindow));
    for (simdjson::dom::element document : documents) {
      requests.push_back(Transcode(document.get_object().value(), Holds::kRequest));
    }
    if (requests.empty() || documents.truncated_bytes() > 0) BadInput("its OTLP JSON is cut short");
  } catch (const simdjson::simdjson_error& error) {
    BadInput("document {} of its OTLP JSON is damaged: {}", requests.size() + 1, error.what());
  }
  return requests;
}

}  // namespace gpusym
