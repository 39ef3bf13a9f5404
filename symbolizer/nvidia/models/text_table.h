// The operator's small text files: their lines, and the cells of those that are tables.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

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

}  // namespace gpusym::nvidia
