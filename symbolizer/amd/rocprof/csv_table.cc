#include "symbolizer/amd/rocprof/csv_table.h"

#include <algorithm>

#include "symbolizer/base/byte_order_mark.h"
#include "symbolizer/base/error.h"
#include "symbolizer/base/text.h"

namespace gpusym::amd {
namespace {

char SeparatorOf(std::string_view header) {
  return std::ranges::max(std::string_view(",;\t|"), {},
                          [&](char mark) { return std::ranges::count(header, mark); });
}

}  // namespace

std::string AsColumnName(std::string_view text) {
  std::string name = Lower(text);
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

CsvTable::CsvTable(InputStream& stream, std::string_view key) : stream_(stream) {
  stream_.LimitByRecord();
  const std::string_view start = stream_.Peek(4).substr(0, 4);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") || start.find('\0') != start.npos) {
    BadInput("it is in UTF-16 or UTF-32; save it as CSV in UTF-8");
  }
  csv_set_blk_size(&parser_, 64 << 10);
  while (const std::optional<std::string_view> line = NextLine()) {
    if (AsColumnName(*line).find(AsColumnName(key)) == std::string::npos) continue;
    csv_set_delim(&parser_, SeparatorOf(*line));
    SplitLine(*line);
    header_.clear();
    for (size_t column = 0; column < cell_ends_.size(); ++column) header_.emplace_back(Text(column));
    while (!header_.empty() && header_.back().empty()) header_.pop_back();
    if (const std::optional<size_t> column = Find(key)) {
      key_ = *column;
      return;
    }
  }
  BadInput("no row has the heading {}, between commas, semicolons or tabs", key);
}

std::optional<size_t> CsvTable::Find(std::string_view column) const {
  const auto found = std::ranges::find(header_, AsColumnName(column), AsColumnName);
  return found == header_.end() ? std::nullopt : std::optional<size_t>(found - header_.begin());
}

size_t CsvTable::Require(std::string_view column) const {
  const std::optional<size_t> found = Find(column);
  if (!found) BadInput("the header has no column {}", column);
  return *found;
}

std::optional<std::string_view> CsvTable::NextLine() {
  if (rest_of_line_.empty()) {
    const std::optional<std::string_view> line = stream_.ReadLine();
    if (!line) return std::nullopt;
    rest_of_line_ = *line;
  }
  std::string_view line = rest_of_line_.substr(0, rest_of_line_.find('\r'));
  rest_of_line_.remove_prefix(std::min(line.size() + 1, rest_of_line_.size()));
  ++line_number_;
  line = WithoutByteOrderMark(line);
  return line;
}

// No cell of rocprofv3's spans lines, so one stray quote cannot swallow the rest of the file.
void CsvTable::SplitLine(std::string_view line) {
  const auto add_cell = [](void* text, size_t size, void* self) {
    auto& table = *static_cast<CsvTable*>(self);
    if (size > 0) table.cell_text_.append(static_cast<const char*>(text), size);
    table.cell_ends_.push_back(table.cell_text_.size());
  };
  cell_text_.clear();
  cell_ends_.clear();
  csv_parse(&parser_, line.begin(), line.size(), add_cell, nullptr, this);
  csv_fini(&parser_, add_cell, nullptr, this);
}

bool CsvTable::NextRow() {
  while (const std::optional<std::string_view> line = NextLine()) {
    if (line->starts_with('#') || *line == "\x1a") continue;
    SplitLine(*line);
    if (Trim(cell_text_).empty() || Text(key_) == header_[key_]) continue;
    if (cell_ends_.size() < header_.size() || cell_ends_[header_.size() - 1] != cell_text_.size()) {
      BadInput("line {} has {} cells, but the header has {}: {}", line_number_, cell_ends_.size(),
               header_.size(), Shortened(*line, 80));
    }
    return true;
  }
  return false;
}

std::string_view CsvTable::Text(std::optional<size_t> column) const {
  if (!column || *column >= cell_ends_.size()) return {};
  const size_t start = *column == 0 ? 0 : cell_ends_[*column - 1];
  return Trim(std::string_view(cell_text_).substr(start, cell_ends_[*column] - start));
}

std::optional<uint64_t> CsvTable::ExactNumber(size_t column) const {
  std::string_view text = Text(column);
  if (const std::optional<uint64_t> plain = ParseNumber<uint64_t>(text)) return plain;
  // A column may be formatted as "7.0" or "7,00". Three zeros could be thousands, so they are refused.
  const size_t point = text.find_last_not_of('0');
  const bool has_zero_fraction =
      point != text.npos && (text[point] == '.' || text[point] == ',') && text.size() - point <= 3;
  return has_zero_fraction ? ParseNumber<uint64_t>(text.substr(0, point)) : std::nullopt;
}

uint64_t CsvTable::Number(size_t column) const {
  const std::optional<uint64_t> number = ExactNumber(column);
  if (!number) {
    BadInput(
        "{}, not a plain whole number; if a spreadsheet reformatted it, use the file that rocprofv3 wrote",
        Quote(column));
  }
  return *number;
}

bool CsvTable::Flag(size_t column) const {
  if (const std::optional<uint64_t> number = ExactNumber(column); number && *number <= 1) return *number == 1;
  const std::string word = Lower(Text(column));
  if (word != "true" && word != "false") BadInput("{}, not 0 or 1", Quote(column));
  return word == "true";
}

std::string CsvTable::Quote(size_t column) const {
  return fmt::format("line {}: {} is \"{}\"", line_number_, Shortened(header_[column], 40),
                     Shortened(Text(column), 40));
}

}  // namespace gpusym::amd
