// The operator's small text files: their lines, and the cells of those that are tables.
#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbolizer/base/text.h"

namespace gpusym::nvidia {

// "file:line", for messages.
std::string Place(const std::filesystem::path& file, size_t line);

// Refuses a file that is not text, or is far larger than any config or table.
std::vector<std::string_view> TextLines(std::string_view text, const std::filesystem::path& file);

struct TextRow {
  size_t line = 0;
  std::vector<std::string> cells;  // Trimmed, without the empty ones at the end.
};

// The rows from the first that `starts_table` accepts, without blank rows and # comments. That row also
// settles the separator: tabs, commas, semicolons or spaces. Empty if there is no such row.
std::vector<TextRow> ReadTextTable(std::string_view text, const std::filesystem::path& file,
                                   const std::function<bool(const TextRow&)>& starts_table);

// Also in the forms that a spreadsheet or a data frame gives it, such as "4.0".
template <typename Integer>
std::optional<Integer> WholeNumber(std::string_view cell) {
  const std::optional<double> number = ParseNumber<double>(cell);
  const bool fits = number && *number == std::trunc(*number) && std::abs(*number) < 0x1p53 &&
                    std::in_range<Integer>(static_cast<int64_t>(*number));
  return fits ? std::optional(static_cast<Integer>(*number)) : std::nullopt;
}

}  // namespace gpusym::nvidia
