#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gpusym::server {

// The tokens in a file, one to a line. A file with none throws. No message ever quotes a token.
std::vector<std::string> ReadTokens(const std::filesystem::path& file);

// The bearer tokens that the server accepts. With none, it accepts every request.
class Tokens {
 public:
  explicit Tokens(const std::vector<std::string>& tokens = {});

  bool required() const { return !digests_.empty(); }
  // `authorization` is the header's value. The time taken tells nothing about a token.
  bool Accepts(std::string_view authorization) const;

 private:
  std::vector<std::array<unsigned char, 32>> digests_;
};

}  // namespace gpusym::server
