#include "server/runtime/inflate.h"

#include "symbolizer/base/compression.h"

namespace gpusym::server {

bool Inflate(std::string& bytes, ByteLimit limit, std::string_view what, Reservation& memory) {
  const std::unique_ptr<Decompressor> decompressor = Decompressor::For(bytes);
  if (decompressor == nullptr) return false;
  const std::string subject = fmt::format("{}, once decompressed,", what);
  std::string inflated;
  std::string piece(128 << 10, '\0');
  while (const size_t size = decompressor->Read(piece)) {
    limit.Check(inflated.size() + size, subject);
    memory.Grow(2 * size);  // A string that grows is copied.
    inflated.append(piece, 0, size);
  }
  bytes = std::move(inflated);
  return true;
}

}  // namespace gpusym::server
