#include "lib/check/data_table.hpp"

#include <charconv>

namespace onnxscope {

std::string_view DataTable::Row::operator[](std::string_view column) const {
  std::string_view rest = line_;
  for (const std::string_view name : table_->columns_) {
    const std::string_view cell = rest.substr(0, rest.find('\t'));
    if (name == column) return cell == "-" ? std::string_view() : cell;
    rest.remove_prefix(std::min(cell.size() + 1, rest.size()));
  }
  return {};
}

DataTable::DataTable(std::string_view text) {
  for (const std::string_view line : split(text, "\n")) {
    if (columns_.empty()) {
      columns_ = split(line, "\t");
    } else {
      const Row row(*this, line);
      rows_[row["op"]].push_back(row);
    }
  }
}

std::span<const DataTable::Row> DataTable::rows(std::string_view op) const {
  const auto found = rows_.find(op);
  return found == rows_.end() ? std::span<const Row>() : found->second;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + separator.size(), text.size()));
  }
  return parts;
}

int leading_number(std::string_view text, int fallback) {
  std::from_chars(text.data(), text.data() + text.size(), fallback);
  return fallback;
}

}  // namespace onnxscope
