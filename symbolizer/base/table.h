// The data files under tables/: tab-separated, with a header row and # comment lines.
#pragma once

#include <string_view>
#include <vector>

namespace gpusym {

// Cells point into the program's image, so they stay valid for ever. A malformed table is a bug, and
// throws std::logic_error.
class Table {
 public:
  class Row {
   public:
    // A cell holding "-" reads as empty.
    std::string_view operator[](std::string_view column) const;
    // An empty cell reads as 0.
    double Number(std::string_view column) const;
    // The cell's space-separated words.
    std::vector<std::string_view> Words(std::string_view column) const;

   private:
    friend class Table;
    const Table* table_ = nullptr;
    size_t first_cell_ = 0;
  };

  // `name` is relative to tables/, such as "nvidia/opcodes.tsv".
  explicit Table(std::string_view name);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }
  const std::vector<std::string_view>& columns() const { return columns_; }

 private:
  std::string_view name_;
  std::vector<std::string_view> columns_;
  std::vector<std::string_view> cells_;
  std::vector<Row> rows_;
};

}  // namespace gpusym
