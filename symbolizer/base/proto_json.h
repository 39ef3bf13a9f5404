// proto3's JSON mapping by reflection. Protobuf's own goes through a type resolver and is far slower.
#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace gpusym {

// One line. Zero scalars are left out; repeated fields of the outermost message are always written.
// "<" is escaped, so the result is safe inside a script element.
std::string ToJson(const google::protobuf::Message& message);

// Accepts both spellings of a field's name. Throws on an unknown field or a wrong type.
void FromJson(std::string_view json, google::protobuf::Message& message);

// Sets or appends a scalar field from its text, as in a query parameter. False if there is no such field.
bool SetField(google::protobuf::Message& message, std::string_view name, std::string_view value);

}  // namespace gpusym
