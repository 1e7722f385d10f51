#include "lib/model/einsum.hpp"

#include <algorithm>
#include <map>
#include <string>

namespace onnxscope {
namespace {

constexpr std::string_view kEllipsis = "...";

EinsumLabels labels_of(std::string_view term, int64_t ellipsis_rank) {
  EinsumLabels labels;
  while (!term.empty()) {
    const bool ellipsis = term.starts_with(kEllipsis);
    for (int64_t label = -ellipsis_rank; ellipsis && label < 0; ++label) labels.push_back(label);
    if (!ellipsis) labels.push_back(static_cast<unsigned char>(term.front()));
    term.remove_prefix(ellipsis ? kEllipsis.size() : 1);
  }
  return labels;
}

}  // namespace

std::optional<EinsumEquation> parse_einsum(std::string_view equation, std::span<const int64_t> ranks) {
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view terms = std::string_view(text).substr(0, arrow);
  if (std::ranges::count(terms, ',') + 1 != std::ssize(ranks)) return std::nullopt;

  EinsumEquation result;
  std::map<int64_t, int> uses;
  int64_t widest_ellipsis = 0;
  for (const int64_t rank : ranks) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    const int64_t ellipsis_rank = rank - std::ssize(labels_of(term, 0));
    const EinsumLabels& labels = result.inputs.emplace_back(labels_of(term, ellipsis_rank));
    if (std::ssize(labels) != rank) return std::nullopt;
    for (const int64_t label : labels) ++uses[label];
    widest_ellipsis = std::max(widest_ellipsis, ellipsis_rank);
  }
  if (arrow != std::string::npos) {
    result.output = labels_of(std::string_view(text).substr(arrow + 2), widest_ellipsis);
    const auto is_used = [&](int64_t label) { return uses.contains(label); };
    return std::ranges::all_of(result.output, is_used) ? std::optional(result) : std::nullopt;
  }
  for (const auto& [label, count] : uses) {
    if (label < 0 || count == 1) result.output.push_back(label);
  }
  return result;
}

}  // namespace onnxscope
