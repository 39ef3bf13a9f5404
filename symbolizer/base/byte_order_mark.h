#pragma once

#include <string_view>

namespace gpusym {

// Windows programs start a UTF-8 file with one.
inline std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\uFEFF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace gpusym
