#include "symbolizer/base/text.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

namespace gpusym {
namespace {

constexpr std::string_view kSpace = " \t\r\n\v\f";

// The length of the character that `bytes` starts with, or 0 if it starts with none.
size_t CharacterLength(std::string_view bytes) {
  for (size_t length = 1; length <= std::min<size_t>(4, bytes.size()); ++length) {
    if (simdjson::validate_utf8(bytes.substr(0, length))) return length;
  }
  return 0;
}

}  // namespace

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> SplitWords(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t start = text.find_first_not_of(kSpace); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(kSpace, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSpace, end);
  }
  return words;
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && absl::ascii_isspace(text.front())) text.remove_prefix(1);
  while (!text.empty() && absl::ascii_isspace(text.back())) text.remove_suffix(1);
  return text;
}

std::string Lower(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

std::string Upper(std::string_view text) { return absl::AsciiStrToUpper({text.data(), text.size()}); }

std::string_view BaseName(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string ValidUtf8(std::string_view bytes) {
  if (simdjson::validate_utf8(bytes)) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const size_t length = CharacterLength(bytes);
    text += length == 0 ? "\uFFFD" : bytes.substr(0, length);
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string Printable(std::string_view bytes) {
  const std::string text = ValidUtf8(bytes);
  std::string printable;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    const bool c1_control = byte == 0xc2 && static_cast<uint8_t>(text[i + 1]) < 0xa0;
    if (c1_control || absl::ascii_iscntrl(byte)) {
      printable += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[c1_control ? ++i : i]));
    } else {
      printable += text[i];
    }
  }
  return printable;
}

std::string Shortened(std::string_view bytes, size_t width) {
  std::string text = Printable(bytes.substr(0, width + 4));
  if (text.size() <= width) return text;
  size_t end = std::max<size_t>(width, 3) - 3;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return text.substr(0, end) + "...";
}

std::string Wrapped(std::string_view text, std::string_view prefix, size_t indent) {
  constexpr size_t kColumns = 100;
  std::string lines(prefix);
  size_t line_start = 0;
  std::string_view space;
  for (const std::string_view word : SplitWords(text)) {
    if (!space.empty() && lines.size() - line_start + 1 + word.size() > kColumns) {
      line_start = lines.size() + 1;
      lines.append("\n").append(indent, ' ');
      space = "";
    }
    lines.append(std::exchange(space, " ")).append(Printable(word));
  }
  return lines + "\n";
}

std::string Grouped(int64_t number) {
  std::string digits = std::to_string(number);
  const size_t first_digit = number < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > first_digit + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string Listed(const std::vector<std::string>& items, size_t most) {
  std::string list;
  for (size_t i = 0; i < std::min(most, items.size()); ++i) {
    list += i == 0 ? "" : ", ";
    list += Shortened(items[i], 80);
  }
  if (items.size() > most) list += fmt::format(" and {} more", items.size() - most);
  return list;
}

}  // namespace gpusym
