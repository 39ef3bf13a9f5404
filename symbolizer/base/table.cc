#include "symbolizer/base/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "symbolizer/base/embedded.h"
#include "symbolizer/base/text.h"

namespace gpusym {

std::string_view EmbeddedBytes(EmbeddedFiles files, std::string_view name) {
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw std::logic_error(fmt::format("{} is not embedded", name));
  return file->bytes;
}

Table::Table(std::string_view name) : name_(name) {
  for (const std::string_view line : Split(EmbeddedBytes(TableFiles(), name), '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    std::vector<std::string_view> cells = Split(line, '\t');
    if (columns_.empty()) {
      columns_ = std::move(cells);
      continue;
    }
    if (cells.size() != columns_.size()) {
      throw std::logic_error(fmt::format("tables/{}: expected {} cells in: {}", name, columns_.size(), line));
    }
    Row& row = rows_.emplace_back();
    row.table_ = this;
    row.first_cell_ = cells_.size();
    cells_.insert(cells_.end(), cells.begin(), cells.end());
  }
}

std::string_view Table::Row::operator[](std::string_view column) const {
  const auto found = std::ranges::find(table_->columns_, column);
  if (found == table_->columns_.end()) {
    throw std::logic_error(fmt::format("tables/{} has no column {}", table_->name_, column));
  }
  const std::string_view cell = table_->cells_[first_cell_ + (found - table_->columns_.begin())];
  return cell == "-" ? std::string_view() : cell;
}

double Table::Row::Number(std::string_view column) const {
  const std::string_view cell = (*this)[column];
  const std::optional<double> number = cell.empty() ? 0.0 : ParseNumber<double>(cell);
  if (!number) throw std::logic_error(fmt::format("tables/{}: {} is not a number", table_->name_, cell));
  return *number;
}

std::vector<std::string_view> Table::Row::Words(std::string_view column) const {
  return SplitWords((*this)[column]);
}

}  // namespace gpusym
