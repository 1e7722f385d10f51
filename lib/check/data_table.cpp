#include "lib/check/data_table.hpp"

#include <algorithm>
#include <stdexcept>

#include "lib/support/error.hpp"

namespace onnxscope {

std::span<const Requirement> DataTable::Row::requirements(std::string_view column) const {
  const size_t wanted = table_->position_of(column);
  for (const auto& [position, list] : requirements_) {
    if (position == wanted) return list;
  }
  return {};
}

DataTable::DataTable(std::string_view text, std::vector<Column> columns) : text_(text), columns_(std::move(columns)) {
  const std::vector<std::string_view> lines = split(text, "\n");
  const std::vector<std::string_view> header = split(lines.at(0), "\t");
  std::vector<size_t> positions;
  for (const std::string_view name : header) positions.push_back(position_of(name));
  for (const Column& column : columns_) {
    if (!column.is_optional && std::ranges::find(header, column.name) == header.end()) {
      throw std::logic_error(fmt::format("a table lacks the column '{}'", column.name));
    }
  }
  const size_t op_column = position_of("op");
  for (const std::string_view line : std::span(lines).subspan(1)) {
    Row row = parse_row(line, positions);
    rows_[row.cells_[op_column]].push_back(std::move(row));
  }
}

DataTable::Row DataTable::parse_row(std::string_view line, const std::vector<size_t>& positions) const try {
  const std::vector<std::string_view> cells = split(line, "\t");
  if (cells.size() != positions.size()) throw InputError("it does not have one cell for each column");
  Row row;
  row.table_ = this;
  row.cells_.resize(columns_.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] == "-") continue;
    row.cells_[positions[i]] = cells[i];
    if (const auto& vocabulary = columns_[positions[i]].vocabulary) {
      row.requirements_.emplace_back(positions[i], parse_requirements(cells[i], *vocabulary));
    }
  }
  return row;
} catch (const InputError& error) {
  throw std::logic_error(fmt::format("in the table row '{}': {}", line, error.what()));
}

size_t DataTable::position_of(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column, &Column::name);
  if (found == columns_.end()) throw std::logic_error(fmt::format("a table has no column '{}'", column));
  return found - columns_.begin();
}

std::span<const DataTable::Row> DataTable::rows(std::string_view op) const {
  const auto found = rows_.find(op);
  return found == rows_.end() ? std::span<const Row>() : found->second;
}

}  // namespace onnxscope
