#pragma once

#include <fmt/core.h>
#include <openssl/sha.h>

#include <array>
#include <string>
#include <string_view>

namespace gpusym {

// The first half of the SHA-256, as 32 hexadecimal digits.
inline std::string ContentHash(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::string text;
  for (size_t i = 0; i < digest.size() / 2; ++i) text += fmt::format("{:02x}", digest[i]);
  return text;
}

}  // namespace gpusym
