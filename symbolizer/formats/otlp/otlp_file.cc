#include <endian.h>

#include <algorithm>
#include <array>
#include <protozero/varint.hpp>

#include "symbolizer/base/byte_order_mark.h"
#include "symbolizer/base/bytes.h"
#include "symbolizer/base/text.h"
#include "symbolizer/formats/otlp/otlp.h"

namespace gpusym {
namespace {

constexpr size_t kFrameHeaderBytes = sizeof(uint32_t);
constexpr char kFirstMessageField = 0x0a;
constexpr char kSecondMessageField = 0x12;

// pprof also starts with a message in field 1 or 2. There, field 1 holds numbers where OTLP's holds messages,
// and field 2 starts with a sample's locations where OTLP's starts with the empty mapping.
bool StartsOtlpMessage(std::string_view head) {
  if (head.size() < 2 + protozero::max_varint_length) return false;
  const size_t length_end =
      std::find_if(head.begin() + 1, head.end(), [](char byte) { return (byte & 0x80) == 0; }) -
      head.begin() + 1;
  if (length_end > protozero::max_varint_length || head[1] == 0) return false;
  const std::string_view inner = head.substr(length_end);
  if (head[0] == kFirstMessageField) return inner[0] == kFirstMessageField || inner[0] == kSecondMessageField;
  return head[0] == kSecondMessageField && inner[0] == kFirstMessageField && inner[1] == 0;
}

// A length's first byte is below any protobuf tag for messages of up to 128 MiB.
bool IsFramedOtlp(std::string_view head) {
  return head.size() > kFrameHeaderBytes && static_cast<uint8_t>(head[0]) < 8 &&
         StartsOtlpMessage(head.substr(kFrameHeaderBytes));
}

bool IsOtlpJson(std::string_view head) {
  if (!Trim(WithoutByteOrderMark(head)).starts_with('{')) return false;
  // Either member can come first, and be longer than the head.
  return std::ranges::any_of(
      std::array{"\"resourceProfiles\"", "\"mappingTable\"", "\"stringTable\"", "\"attributeTable\""},
      [&](const char* name) { return head.find(name) != std::string_view::npos; });
}

// Text can start like a message, with two line feeds; a message soon has a control character.
bool IsOtlp(std::string_view head) {
  const bool is_binary = std::ranges::any_of(head, [](char byte) { return byte >= 0 && byte < '\t'; });
  return IsOtlpJson(head) || (is_binary && (StartsOtlpMessage(head) || IsFramedOtlp(head)));
}

std::vector<Profile> ReadOtlpFile(InputStream& stream, Warnings& /*warnings*/) {
  const std::string_view bytes = stream.PeekAll();
  TimedProfiles profiles(stream);
  if (IsOtlpJson(bytes)) {
    constexpr uint64_t kParserBytesPerByte = 4;
    profiles.budget().Charge(bytes.size(), kParserBytesPerByte);
    for (const std::string& request : OtlpFromJson(WithoutByteOrderMark(bytes))) ReadOtlp(request, profiles);
  } else if (IsFramedOtlp(bytes)) {
    for (size_t at = 0; at < bytes.size();) {
      const size_t size = be32toh(LoadAt<uint32_t>(bytes, at, "the OTLP file"));
      ReadOtlp(Slice(bytes, at + kFrameHeaderBytes, size, "the OTLP file"), profiles);
      at += kFrameHeaderBytes + size;
    }
  } else {
    ReadOtlp(bytes, profiles);
  }
  return profiles.TakeProfiles();
}

}  // namespace

const ProfileFormat kOtlpFormat = {"OTLP profiles", IsOtlp, ReadOtlpFile};

}  // namespace gpusym
