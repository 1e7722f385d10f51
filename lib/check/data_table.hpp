// A tab-separated table of operators that is embedded in the program.
#pragma once

#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/check/predicates/requirement.hpp"
#include "lib/support/strings.hpp"

namespace onnxscope {

/// The first line names the columns, one of which is "op". A cell of "-" is empty. The text must outlive the table.
class DataTable {
 public:
  struct Column {
    std::string_view name;
    /// Set if its cells are lists of requirements.
    std::optional<Vocabulary> vocabulary;
    /// A table may leave it out, and its cells are then empty.
    bool is_optional = false;
  };

  class Row {
   public:
    /// Both throw std::logic_error for a column that was not declared.
    std::string_view operator[](std::string_view column) const { return cells_[table_->position_of(column)]; }
    std::span<const Requirement> requirements(std::string_view column) const;

   private:
    friend class DataTable;

    const DataTable* table_ = nullptr;
    std::vector<std::string_view> cells_;                        // in the order of the declared columns
    std::vector<std::pair<size_t, Requirements>> requirements_;  // of the cells that have any
  };

  /// Throws std::logic_error unless the text has the declared columns, and only predicates that exist.
  DataTable(std::string_view text, std::vector<Column> columns);
  DataTable(const DataTable&) = delete;
  DataTable& operator=(const DataTable&) = delete;
  ~DataTable() = default;

  std::string_view text() const { return text_; }
  std::span<const Row> rows(std::string_view op) const;
  /// In no particular order.
  auto operators() const { return std::views::keys(rows_); }

 private:
  size_t position_of(std::string_view column) const;
  Row parse_row(std::string_view line, const std::vector<size_t>& positions) const;

  std::string_view text_;
  std::vector<Column> columns_;
  std::unordered_map<std::string_view, std::vector<Row>> rows_;
};

}  // namespace onnxscope
