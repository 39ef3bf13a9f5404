#include "server/runtime/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>

#include "symbolizer/base/error.h"
#include "symbolizer/base/file.h"
#include "symbolizer/base/text.h"

namespace gpusym::server {
namespace {

// Digests have one length, so comparing them does not reveal a token's.
std::array<unsigned char, 32> TokenDigest(std::string_view token) {
  std::array<unsigned char, 32> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

}  // namespace

std::vector<std::string> ReadTokens(const std::filesystem::path& file) {
  const FileBytes bytes(file);
  std::vector<std::string> tokens;
  size_t number = 0;
  for (const std::string_view line : Split(bytes.view(), '\n')) {
    ++number;
    const std::string_view token = Trim(line);
    if (token.empty()) continue;
    if (!std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
      BadInput("{}: line {} is not a token: a token is printable ASCII with no spaces", file.string(),
               number);
    }
    tokens.emplace_back(token);
  }
  if (tokens.empty()) BadInput("{}: the file holds no token", file.string());
  return tokens;
}

Tokens::Tokens(const std::vector<std::string>& tokens) {
  for (const std::string& token : tokens) digests_.push_back(TokenDigest(token));
}

bool Tokens::Accepts(std::string_view authorization) const {
  if (!required()) return true;
  constexpr std::string_view kScheme = "bearer ";
  if (Lower(authorization.substr(0, kScheme.size())) != kScheme) return false;
  const auto given = TokenDigest(Trim(authorization.substr(kScheme.size())));
  bool accepted = false;
  for (const auto& digest : digests_)
    accepted |= CRYPTO_memcmp(digest.data(), given.data(), given.size()) == 0;
  return accepted;
}

}  // namespace gpusym::server
