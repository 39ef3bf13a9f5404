// One of rocprofv3's CSV files, read by column name, as written or as a spreadsheet saves it again.
#pragma once

#include <csv.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/base/input.h"

namespace gpusym::amd {

// In lower case and with underscores for spaces, as headings are compared.
std::string AsColumnName(std::string_view text);

class CsvTable {
 public:
  // The header is the first row that has the column `key`. Rows above it are titles.
  CsvTable(InputStream& stream, std::string_view key);
  CsvTable(const CsvTable&) = delete;
  CsvTable& operator=(const CsvTable&) = delete;

  std::optional<size_t> Find(std::string_view column) const;
  size_t Require(std::string_view column) const;

  // Passes over empty rows, comments, and the header again where files were joined.
  bool NextRow();
  // Empty for an absent column.
  std::string_view Text(std::optional<size_t> column) const;
  // Nothing unless the cell holds a whole number with all its digits.
  std::optional<uint64_t> ExactNumber(size_t column) const;
  uint64_t Number(size_t column) const;
  bool Flag(size_t column) const;
  // 'line 7: Exec_Mask is "1.8E+19"'
  std::string Quote(size_t column) const;

 private:
  std::optional<std::string_view> NextLine();
  void SplitLine(std::string_view line);

  InputStream& stream_;
  // Not strict, since rocprofv3 does not escape the quotes within a cell.
  struct Parser : csv_parser {
    Parser() { csv_init(this, 0); }
    ~Parser() { csv_free(this); }
  } parser_;
  std::string_view rest_of_line_;  // Where lines end in CR alone.
  uint64_t line_number_ = 0;
  std::vector<std::string> header_;
  size_t key_ = 0;
  std::string cell_text_;
  std::vector<size_t> cell_ends_;
};

}  // namespace gpusym::amd
