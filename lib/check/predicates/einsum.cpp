// Predicates on the equation of an Einsum.
#include "lib/model/einsum.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "lib/check/predicates/predicate.hpp"
#include "lib/support/strings.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

Outcome einsum_without_ellipsis(const NodeView& node, Arguments /*none*/) {
  const std::string_view equation = node.node().text("equation");
  return expect(equation.find('.') == std::string_view::npos, "the equation {} has an ellipsis", equation);
}

std::vector<EinsumLabels> einsum_inputs(const NodeView& node) {
  std::vector<int64_t> ranks;
  for (size_t i = 0; node.has_input(i); ++i) ranks.push_back(node.shape(i).rank());
  return known(parse_einsum(node.node().text("equation"), ranks), "its equation does not fit its inputs").inputs;
}

Outcome einsum_in_lower_case(const NodeView& node, Arguments /*none*/) {
  const std::string_view equation = node.node().text("equation");
  return expect(lower_case(equation) == equation, "the equation {} has capital letters", equation);
}

Outcome einsum_without_diagonal(const NodeView& node, Arguments /*none*/) {
  const auto is_distinct = [](const EinsumLabels& labels) {
    return std::set(labels.begin(), labels.end()).size() == labels.size();
  };
  return expect(std::ranges::all_of(einsum_inputs(node), is_distinct), "the equation {} takes a diagonal",
                node.node().text("equation"));
}

Outcome einsum_without_broadcast(const NodeView& node, Arguments /*none*/) {
  std::map<int64_t, Dim> sizes;
  const std::vector<EinsumLabels> inputs = einsum_inputs(node);
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (int64_t axis = 0; axis < std::ssize(inputs[i]); ++axis) {
      const Dim& size = node.shape(i)[axis];
      const Dim& first = sizes.emplace(inputs[i][axis], size).first->second;
      if (!possibly(equal(first, size))) return expect(false, "it broadcasts between the sizes {} and {}", first, size);
    }
  }
  return {};
}

}  // namespace

void add_einsum_predicates(Predicates& all) {
  all.push_back({"einsum_without_ellipsis", {}, einsum_without_ellipsis});
  all.push_back({"einsum_in_lower_case", {}, einsum_in_lower_case});
  all.push_back({"einsum_without_diagonal", {}, einsum_without_diagonal});
  all.push_back({"einsum_without_broadcast", {}, einsum_without_broadcast});
}

}  // namespace onnxscope
