#include "lib/check/data_table.hpp"

#include <algorithm>
#include <charconv>

namespace onnxscope {

std::string_view DataTable::Row::operator[](std::string_view column) const {
  const size_t position = std::ranges::find(table_->columns_, column) - table_->columns_.begin();
  return position >= cells_.size() || cells_[position] == "-" ? std::string_view() : cells_[position];
}

DataTable::DataTable(std::string_view text) {
  for (const std::string_view line : split(text, "\n")) {
    if (columns_.empty()) {
      columns_ = split(line, "\t");
    } else {
      Row row(*this, split(line, "\t"));
      const std::string_view op = row["op"];
      rows_[op].push_back(std::move(row));
    }
  }
}

std::span<const DataTable::Row> DataTable::rows(std::string_view op) const {
  const auto found = rows_.find(op);
  return found == rows_.end() ? std::span<const Row>() : found->second;
}

}  // namespace onnxscope
