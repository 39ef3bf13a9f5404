#include "symbolizer/nvidia/models/text_table.h"

#include <csv.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "symbolizer/base/byte_order_mark.h"
#include "symbolizer/base/error.h"
#include "symbolizer/base/text.h"

namespace gpusym::nvidia {
namespace {

constexpr size_t kLargestTextFile = 16 << 20;

// A spreadsheet's error value, such as #REF! or #N/A, starts no comment.
bool IsBlankOrComment(std::string_view line) {
  static const RE2 error_value("^#(N/A|[A-Z/0]+[!?])");
  line = Trim(line);
  return line.empty() || (line.starts_with('#') && !RE2::PartialMatch(std::string(line), error_value));
}

TextRow RowOf(std::string_view line, size_t number, char separator) {
  TextRow row{.line = number};
  if (separator == ' ') {
    for (const std::string_view word : SplitWords(line)) row.cells.emplace_back(word);
    return row;
  }
  const auto add_cell = [](void* text, size_t size, void* cells) {
    static_cast<std::vector<std::string>*>(cells)->emplace_back(Trim({static_cast<const char*>(text), size}));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, line.size() + 1);
  csv_parse(&parser, line.data(), line.size(), add_cell, nullptr, &row.cells);
  csv_fini(&parser, add_cell, nullptr, &row.cells);
  csv_free(&parser);
  while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  return row;
}

}  // namespace

std::string Place(const std::filesystem::path& file, size_t line) {
  return fmt::format("{}:{}", Printable(file.string()), line);
}

std::vector<std::string_view> TextLines(std::string_view text, const std::filesystem::path& file) {
  if (text.size() > kLargestTextFile) {
    BadInput("{}: a model's file may be {} MiB at most", Printable(file.string()), kLargestTextFile >> 20);
  }
  if (text.find('\0') != std::string_view::npos) {
    BadInput("{}: this is binary data or UTF-16; expected UTF-8 text", Printable(file.string()));
  }
  text = WithoutByteOrderMark(text);
  return Split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n');
}

std::vector<TextRow> ReadTextTable(std::string_view text, const std::filesystem::path& file,
                                   const std::function<bool(const TextRow&)>& starts_table) {
  constexpr std::string_view kSeparators = "\t,; ";
  std::vector<TextRow> rows;
  std::optional<char> separator;
  size_t number = 0;
  for (const std::string_view line : TextLines(text, file)) {
    ++number;
    if (IsBlankOrComment(line)) continue;
    if (!separator) {
      const auto* found =
          std::ranges::find_if(kSeparators, [&](char c) { return starts_table(RowOf(line, number, c)); });
      if (found == kSeparators.end()) continue;
      separator = *found;
    }
    if (TextRow row = RowOf(line, number, *separator); !row.cells.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace gpusym::nvidia
