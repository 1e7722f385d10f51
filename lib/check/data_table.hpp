// A tab-separated table that is embedded in the program.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/support/strings.hpp"

namespace onnxscope {

/// Its first line names the columns, one of which is "op". The text must outlive it.
class DataTable {
 public:
  class Row {
   public:
    Row(const DataTable& table, std::vector<std::string_view> cells) : table_(&table), cells_(std::move(cells)) {}
    /// Empty for "-", and for a column that the table does not have.
    std::string_view operator[](std::string_view column) const;

   private:
    const DataTable* table_;
    std::vector<std::string_view> cells_;
  };

  explicit DataTable(std::string_view text);
  DataTable(const DataTable&) = delete;
  DataTable& operator=(const DataTable&) = delete;
  ~DataTable() = default;

  std::span<const Row> rows(std::string_view op) const;
  const std::unordered_map<std::string_view, std::vector<Row>>& by_op() const { return rows_; }

 private:
  std::vector<std::string_view> columns_;
  std::unordered_map<std::string_view, std::vector<Row>> rows_;
};

}  // namespace onnxscope
