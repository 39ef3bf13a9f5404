#include "server/http/wire_response.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

#include "server/http/status.h"
#include "symbolizer/base/compression.h"
#include "symbolizer/base/text.h"

namespace gpusym::server {
namespace {

// From the bytes alone, so that replicas agree.
std::string EntityTag(std::string_view body) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(body.data()), body.size(), digest.data());
  return fmt::format("\"{:02x}\"", fmt::join(digest.begin(), digest.begin() + 12, ""));
}

bool WorthCompressing(const HttpResponse& response) {
  constexpr size_t kLeastBytes = 512;
  const std::string_view type = response.content_type;
  return response.body.size() >= kLeastBytes &&
         (type.starts_with("text/") || type.starts_with("application/json"));
}

}  // namespace

WireResponse ToWire(HttpResponse response, const WireOptions& options) {
  WireResponse wire{.status = response.status};
  wire.head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, ReasonPhrase(response.status));
  // Printable keeps a line break in a value from starting a header.
  const auto add = [&](std::string_view name, std::string_view value) {
    wire.head += fmt::format("{}: {}\r\n", name, Printable(value));
  };
  if (WorthCompressing(response)) {
    add("Vary", "Accept-Encoding");
    if (options.gzip) {
      response.body = Gzip(response.body);
      add("Content-Encoding", "gzip");
    }
  }
  if (!response.content_type.empty()) add("Content-Type", response.content_type);
  if (response.status != 204 && response.status != 304)
    add("Content-Length", std::to_string(response.body.size()));
  if (response.status == 200 && !options.cache_control.empty()) {
    wire.etag = EntityTag(response.body);
    add("ETag", wire.etag);
    add("Cache-Control", options.cache_control);
  } else if (response.status != 304) {
    add("Cache-Control", "no-store");
  }
  add("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : response.headers) add(name, value);
  wire.body = std::move(response.body);
  return wire;
}

bool AcceptsGzip(std::string_view accept_encoding) {
  if (accept_encoding.empty()) return false;
  for (const std::string_view item : Split(accept_encoding, ',')) {
    if (Lower(Trim(item.substr(0, item.find(';')))) != "gzip") continue;
    const size_t equals = item.find('=');
    return equals == std::string_view::npos || ParseNumber<double>(Trim(item.substr(equals + 1))) != 0.0;
  }
  return false;
}

}  // namespace gpusym::server
