// Bounds-checked reading of little-endian binary formats, so that parsers hold no pointer arithmetic.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "symbolizer/base/error.h"

namespace gpusym {

// `what` names the data in the error, such as "the line table".
inline std::string_view Slice(std::string_view bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    BadInput("{} is cut short: it has {} bytes, but {} are needed at offset {}", what, bytes.size(), size,
             offset);
  }
  return bytes.substr(offset, size);
}

template <typename T>
T LoadAt(std::string_view bytes, uint64_t offset, std::string_view what) {
  T value;
  std::memcpy(&value, Slice(bytes, offset, sizeof(T), what).begin(), sizeof(T));
  return value;
}

}  // namespace gpusym
