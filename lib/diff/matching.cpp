#include "lib/diff/matching.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <unordered_map>

#include "lib/check/inspection.hpp"
#include "lib/model/io/attribute_defaults.hpp"

namespace onnxscope {
namespace {

constexpr size_t kUnmatched = SIZE_MAX;

struct Side {
  explicit Side(const Profile& profile)
      : nodes(profile.nodes),
        partners(nodes.size(), kUnmatched),
        neighbours(nodes.size()),
        sources(nodes.size(), kUnmatched) {
    std::unordered_map<const Step*, size_t> positions;
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Step& step = *nodes[i].step;
      positions[&step] = i;
      signatures.push_back(signature_of(step));
      step.for_each_read([&](const Tensor* tensor) {
        const auto source = positions.find(tensor->producer);
        if (source == positions.end()) return;
        if (sources[i] == kUnmatched) sources[i] = source->second;
        neighbours[i] += fmt::format("<{}", tensor->producer->node->op);
        neighbours[source->second] += fmt::format(">{}", step.node->op);
      });
    }
  }

  std::string op(size_t i) const { return nodes[i].step->node->qualified_op(); }

  const std::vector<NodeCost>& nodes;
  std::vector<size_t> partners;
  std::vector<std::string> signatures;
  /// The operators before and after each node.
  std::vector<std::string> neighbours;
  /// The first node that each reads from.
  std::vector<size_t> sources;
};

/// Whether the node means the same without it. The schemas state the defaults of these lists only in words.
bool is_default(const Attribute& attribute, const Step& step) {
  const auto* list = std::get_if<std::vector<int64_t>>(&attribute.value);
  if (list != nullptr && step.node->domain.empty()) {
    const auto is_all = [&](int64_t value) { return std::ranges::count(*list, value) == std::ssize(*list); };
    if (attribute.name == "strides" || attribute.name == "dilations") return is_all(1);
    if (attribute.name == "pads" || attribute.name == "output_padding") return is_all(0);
    // It repeats the shape of the weights.
    if (attribute.name == "kernel_shape") return step.node->op.find("Conv") != std::string_view::npos;
  }
  return attribute.value == schema_default(*step.node, step.opset, attribute.name);
}

/// Pairs the unmatched nodes that have equal keys, in their order.
void pair_by(Side& before, Side& after, const std::function<std::string(const Side&, size_t)>& key) {
  std::unordered_map<std::string, std::deque<size_t>> waiting;
  for (size_t i = 0; i < before.nodes.size(); ++i) {
    if (before.partners[i] == kUnmatched) waiting[key(before, i)].push_back(i);
  }
  for (size_t i = 0; i < after.nodes.size(); ++i) {
    const auto found = after.partners[i] == kUnmatched ? waiting.find(key(after, i)) : waiting.end();
    if (found == waiting.end() || found->second.empty()) continue;
    after.partners[i] = found->second.front();
    before.partners[after.partners[i]] = i;
    found->second.pop_front();
  }
}

}  // namespace

std::string signature_of(const Step& step) {
  std::vector<std::string> attributes;
  for (const Attribute& attribute : step.node->attributes) {
    if (!is_default(attribute, step)) attributes.push_back(fmt::format(" {}={}", attribute.name, to_string(attribute)));
  }
  std::ranges::sort(attributes);
  const auto types = [](const std::vector<const Tensor*>& tensors) {
    std::vector<std::string> texts;
    for (const Tensor* tensor : tensors) texts.push_back(tensor != nullptr ? describe(tensor->value) : "none");
    return fmt::format("{}", fmt::join(texts, ", "));
  };
  return fmt::format("{}{} ({}) -> {}", step.node->qualified_op(), fmt::join(attributes, ""), types(step.inputs),
                     types(step.outputs));
}

std::vector<std::optional<size_t>> match_nodes(const Profile& before, const Profile& after) {
  Side old(before);
  Side fresh(after);
  // A name alone is weak evidence, because exporters number their nodes anew after each insertion.
  pair_by(old, fresh,
          [](const Side& side, size_t i) { return side.nodes[i].name + side.signatures[i] + side.neighbours[i]; });
  pair_by(old, fresh, [](const Side& side, size_t i) { return side.signatures[i] + side.neighbours[i]; });
  pair_by(old, fresh, [](const Side& side, size_t i) { return side.nodes[i].name + side.signatures[i]; });
  pair_by(old, fresh, [](const Side& side, size_t i) { return side.signatures[i]; });
  pair_by(old, fresh, [](const Side& side, size_t i) { return side.nodes[i].name + ' ' + side.op(i); });
  pair_by(old, fresh, [&](const Side& side, size_t i) {
    const size_t source = side.sources[i];
    const size_t as_before = &side == &old || source == kUnmatched ? source : side.partners[source];
    return fmt::format("{} {} {}", side.op(i), source == kUnmatched, as_before);
  });
  std::vector<std::optional<size_t>> matches;
  for (const size_t partner : fresh.partners)
    matches.push_back(partner == kUnmatched ? std::nullopt : std::optional(partner));
  return matches;
}

}  // namespace onnxscope
