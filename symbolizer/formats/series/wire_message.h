// Looks fields up by number in a protobuf message's bytes. Each look-up is one pass, which suits messages
// with few kinds of field. Unlike a generated parser it copies nothing and accepts text that is not UTF-8.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>

#include "symbolizer/base/error.h"

namespace gpusym {

class WireMessage {
 public:
  WireMessage(std::string_view bytes) : bytes_(bytes) {}  // NOLINT(google-explicit-constructor)

  bool Has(uint32_t field) const {
    bool found = false;
    Scan(field, [&](protozero::pbf_reader&) { return found = true, false; });
    return found;
  }

  // The last value counts, as in protobuf. One that is absent or of another wire type reads as empty or 0.
  std::string_view Bytes(uint32_t field) const {
    std::string_view last;
    ForEachBytes(field, [&](std::string_view bytes) { last = bytes; });
    return last;
  }
  uint64_t Number(uint32_t field) const {
    uint64_t last = 0;
    Scan(field, [&](protozero::pbf_reader& reader) {
      if (reader.has_wire_type(Wire::varint)) return last = reader.get_uint64(), true;
      if (reader.has_wire_type(Wire::fixed64)) return last = reader.get_fixed64(), true;
      return false;
    });
    return last;
  }

  template <typename Visit>
  void ForEachBytes(uint32_t field, Visit&& visit) const {
    Scan(field, [&](protozero::pbf_reader& reader) {
      if (!reader.has_wire_type(Wire::length_delimited)) return false;
      const protozero::data_view view = reader.get_view();
      visit(std::string_view(view.data(), view.size()));
      return true;
    });
  }

  // Both take packed and unpacked values.
  template <typename Visit>
  void ForEachVarint(uint32_t field, Visit&& visit) const {
    Scan(field, [&](protozero::pbf_reader& reader) {
      if (reader.has_wire_type(Wire::varint)) return visit(reader.get_uint64()), true;
      if (!reader.has_wire_type(Wire::length_delimited)) return false;
      for (const uint64_t value : reader.get_packed_uint64()) visit(value);
      return true;
    });
  }
  template <typename Visit>
  void ForEachFixed64(uint32_t field, Visit&& visit) const {
    Scan(field, [&](protozero::pbf_reader& reader) {
      if (reader.has_wire_type(Wire::fixed64)) return visit(reader.get_fixed64()), true;
      if (!reader.has_wire_type(Wire::length_delimited)) return false;
      for (const uint64_t value : reader.get_packed_fixed64()) visit(value);
      return true;
    });
  }

 private:
  using Wire = protozero::pbf_wire_type;

  // `read` returns whether it consumed the value.
  template <typename Read>
  void Scan(uint32_t field, Read read) const {
    protozero::pbf_reader reader(bytes_.data(), bytes_.size());
    try {
      while (reader.next(field)) {
        if (!read(reader)) reader.skip();
      }
    } catch (const protozero::exception& error) {
      BadInput("a protobuf message of {} bytes is damaged or cut short ({})", bytes_.size(), error.what());
    }
  }

  std::string_view bytes_;
};

}  // namespace gpusym
