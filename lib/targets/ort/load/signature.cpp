// A node's attributes, inputs and outputs against its schema.
#include <algorithm>
#include <climits>

#include "lib/targets/ort/load/load.hpp"
#include "lib/targets/ort/rules.hpp"

namespace onnxscope::ort {
namespace {

void check_count(const Inspection& node, std::string_view what, size_t count, const CountRange& allowed) {
  if (count >= allowed.least && count <= allowed.most) return;
  const bool has_too_few = count < allowed.least;
  const std::string log =
      fmt::format("has {} size {} not in range [min={}, max={}]", what, count, allowed.least, allowed.most);
  node.refuse(
      {kInvalidNode, log},
      fmt::format("it has {} {}{}; at opset {}, {} has at {} {}", count, what, count == 1 ? "" : "s", node.opset(),
                  node.node().op, has_too_few ? "least" : "most", has_too_few ? allowed.least : allowed.most));
}

void check_required_inputs(const Inspection& node, const Schema& schema) {
  const std::vector<TensorId>& inputs = node.node().inputs;
  for (size_t i = 0; i < std::min(inputs.size(), schema.inputs.size()); ++i) {
    if (inputs[i] != kNoTensor || !schema.inputs[i].is_required) continue;
    const std::string log = fmt::format("input {} is marked single but has an empty string in the graph", i);
    node.refuse({kInvalidNode, log},
                fmt::format("input {} is omitted; at opset {}, {} requires it", i, node.opset(), node.node().op));
  }
}

void check_attribute(const Inspection& node, const Attribute& attribute, const Schema& schema) {
  const auto rule = std::ranges::find(schema.attributes, attribute.name, &AttributeRule::name);
  if (rule == schema.attributes.end()) {
    // Two underscores mark an attribute as private to the tool that wrote it.
    if (schema.allows_other_attributes || attribute.name.starts_with("__")) return;
    const std::string log = fmt::format("Unrecognized attribute: {} for operator {}", attribute.name, schema.op);
    node.refuse({kInvalidNode, log},
                fmt::format("at opset {}, {} has no attribute {}", node.opset(), schema.op, attribute.name));
  } else if (const std::string_view type = attribute.type_name(); !type.empty() && type != rule->type) {
    node.refuse({kInvalidNode, "Mismatched attribute type"},
                fmt::format("the attribute {} has the type {}, but must have {}", attribute.name, type, rule->type));
  }
}

}  // namespace

void check_signature(const Inspection& node, const Schema& schema) {
  check_count(node, "input", node.node().inputs.size(), schema.input_count);
  check_count(node, "output", node.node().outputs.size(), schema.output_count);
  check_required_inputs(node, schema);
  for (const Attribute& attribute : node.node().attributes) check_attribute(node, attribute, schema);
  for (const AttributeRule& rule : schema.attributes) {
    if (!rule.is_required || node.node().find(rule.name) != nullptr) continue;
    const std::string log = fmt::format("Required attribute '{}' is missing", rule.name);
    node.refuse({kInvalidNode, log}, fmt::format("it lacks the required attribute {}", rule.name));
  }
}

}  // namespace onnxscope::ort
