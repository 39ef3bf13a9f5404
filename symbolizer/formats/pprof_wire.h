// Checked access to the fields of a protobuf message, as google/pprof's decoder checks them.
#pragma once

#include <array>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "symbolizer/base/containers.h"
#include "symbolizer/base/error.h"

namespace gpusym::pprof {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

[[noreturn, gnu::cold, gnu::noinline]] inline void WrongWireType(uint32_t tag) {
  BadInput("field {} has the wrong wire type", tag);
}

inline uint64_t IntegerOf(pbf_reader& field) {
  if (field.wire_type() != pbf_wire_type::varint) WrongWireType(field.tag());
  return field.get_uint64();
}

inline std::string_view BytesOf(pbf_reader& field) {
  if (field.wire_type() != pbf_wire_type::length_delimited) WrongWireType(field.tag());
  const protozero::data_view view = field.get_view();
  return {view.data(), view.size()};
}

// The varints of a repeated field, packed or not, still encoded.
inline std::string_view VarintsOf(pbf_reader& field) {
  if (field.wire_type() != pbf_wire_type::varint) return BytesOf(field);
  const char* const start = field.data().data();
  field.skip();
  return {start, field.data().data()};
}

inline uint64_t TakeVarint(std::string_view& bytes) {
  const char* start = bytes.begin();
  const uint64_t value = protozero::decode_varint(&start, bytes.end());
  bytes = {start, bytes.end()};
  return value;
}

// Fields 1..N of a message that holds only integers.
template <size_t N>
std::array<uint64_t, N> IntegersOf(std::string_view message) {
  std::array<uint64_t, N> values{};
  for (pbf_reader field(message.begin(), message.size()); field.next();) {
    if (field.tag() <= N) {
      values[field.tag() - 1] = IntegerOf(field);
    } else {
      field.skip();
    }
  }
  return values;
}

// Wire ids are keys, not positions, but most producers count them up from 1.
template <typename Id>
class WireIds {
 public:
  Id& operator[](uint64_t wire_id) { return wire_id < small_.size() ? small_[wire_id] : Beyond(wire_id); }

  void Define(uint64_t wire_id, Id id, std::string_view table) {
    if (wire_id == 0) BadInput("a {} has the reserved id 0", table);
    if (std::exchange((*this)[wire_id], id) != Id{}) {
      BadInput("two {}s have the id {} (are several profiles concatenated?)", table, wire_id);
    }
  }

 private:
  [[gnu::noinline]] Id& Beyond(uint64_t wire_id) {
    constexpr uint64_t kSmallIds = 1 << 20;
    if (wire_id >= kSmallIds) return large_[wire_id];
    small_.resize(std::min(2 * wire_id + 1, kSmallIds));
    return small_[wire_id];
  }

  std::vector<Id> small_;
  absl::flat_hash_map<uint64_t, Id> large_;
};

}  // namespace gpusym::pprof
