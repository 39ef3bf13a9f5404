// Small operations on std::string_view, which Debian's Abseil does not accept.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpusym {

std::vector<std::string_view> Split(std::string_view text, char separator);
// Splits at runs of white space, and returns no empty word.
std::vector<std::string_view> SplitWords(std::string_view text);
std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
std::string_view BaseName(std::string_view path);

// The whole text must be the number. `base` is for integers only.
template <typename Number, typename... Base>
std::optional<Number> ParseNumber(std::string_view text, Base... base) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.begin(), end, number, base...);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

// Replaces each byte that is not UTF-8 with U+FFFD. Every profile text in a response goes through this.
std::string ValidUtf8(std::string_view bytes);
// Valid UTF-8 with control characters written as \xNN: safe on a terminal and within one line.
std::string Printable(std::string_view bytes);
// Printable, and cut with "..." to at most `width` bytes.
std::string Shortened(std::string_view bytes, size_t width);
// Printable lines of at most 100 columns where words allow: the first after `prefix`, the rest indented.
std::string Wrapped(std::string_view text, std::string_view prefix, size_t indent);
// 1234567 -> "1,234,567"
std::string Grouped(int64_t number);
// "a, b, c and 4 more", each Shortened.
std::string Listed(const std::vector<std::string>& items, size_t most = 3);

// Itanium demangling. A name that a profiler cut short gives as much as can be read, and "...". Any other
// name is returned as it is.
std::string Demangle(std::string_view symbol);

}  // namespace gpusym
