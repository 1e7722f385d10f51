// The schemas of ONNX Runtime's own operators. scripts/runtimes/own_schemas.py writes their table.
#include <algorithm>
#include <deque>
#include <map>

#include "lib/targets/ort/load/load.hpp"

namespace onnxscope::ort {
namespace {

/// From "2..5".
CountRange parse_range(std::string_view text) {
  return {.least = static_cast<size_t>(leading_number(text)),
          .most = static_cast<size_t>(leading_number(text.substr(text.rfind('.') + 1)))};
}

/// Removes the mark if the text ends with it.
bool take_mark(std::string_view& text, char mark) {
  if (!text.ends_with(mark)) return false;
  text.remove_suffix(1);
  return true;
}

/// A schema with the lists that it points to.
struct OwnSchema {
  std::vector<InputTypeRule> inputs;
  std::vector<AttributeRule> attributes;
  Schema schema;

  explicit OwnSchema(const DataTable::Row& row) {
    read_inputs(row);
    for (std::string_view entry : split(row["attributes"], ",")) {
      const bool is_required = take_mark(entry, '!');
      const auto parts = split(entry, "=");
      attributes.push_back({.name = parts.at(0), .type = parts.at(1), .is_required = is_required});
    }
    schema = {.domain = canonical_domain(row["domain"]),
              .op = row["op"],
              .since = leading_number(row["since"]),
              .inputs = inputs,
              .attributes = attributes,
              .input_count = parse_range(row["input_count"]),
              .output_count = parse_range(row["output_count"]),
              .allows_other_attributes = row["other_attributes"] == "yes",
              .is_deprecated = row["deprecated"] == "yes"};
  }

  void read_inputs(const DataTable::Row& row) {
    std::map<std::string_view, TypeSet> types;
    for (const std::string_view constraint : split(row["type_constraints"], ";")) {
      const size_t equals = constraint.find('=');
      types[constraint.substr(0, equals)] = TypeSet::parse(constraint.substr(equals + 1));
    }
    std::map<std::string_view, int> first_with_label;
    for (std::string_view label : split(row["inputs"], ",")) {
      const bool is_required = take_mark(label, '!');
      const bool is_heterogeneous = take_mark(label, '~');
      const int first = first_with_label.try_emplace(label, inputs.size()).first->second;
      inputs.push_back(
          {.types = types.at(label), .same_as_input = is_heterogeneous ? -1 : first, .is_required = is_required});
    }
  }
};

const std::deque<OwnSchema>& own_schemas() {
  static const std::deque<OwnSchema> kSchemas = [] {
    std::deque<OwnSchema> all;
    for (const std::string_view op : own_schema_table().operators()) {
      for (const DataTable::Row& row : own_schema_table().rows(op)) all.emplace_back(row);
    }
    return all;
  }();
  return kSchemas;
}

}  // namespace

const DataTable& own_schema_table() {
  static const DataTable kTable(
#include "lib/targets/ort/load/own_schemas.tsv.inc"
      , {{"domain"},
         {"op"},
         {"since"},
         {"input_count"},
         {"output_count"},
         {"inputs"},
         {"type_constraints"},
         {"attributes"},
         {"other_attributes"},
         {"deprecated"}});
  return kTable;
}

const Schema* find_own_schema(const Node& node, int opset) {
  const Schema* newest = nullptr;
  for (const OwnSchema& own : own_schemas()) {
    const Schema& schema = own.schema;
    if (schema.op == node.op && schema.domain == node.domain && schema.since <= opset) newest = &schema;
  }
  return newest;
}

}  // namespace onnxscope::ort
