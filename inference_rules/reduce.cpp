// Reductions and running totals.
#include <algorithm>

#include "inference_rules/rules.hpp"
#include "inference_rules/shared/contents.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

/// Returns the shape with 1 on each reduced axis.
Shape set_reduced_shape(InferContext& n, const Index& axes) {
  const Shape& x = n.shape(0);
  std::vector<bool> reduced(x.rank(), axes.empty() && !n.node().flag("noop_with_empty_axes"));
  for (const int64_t axis : axes) reduced[n.axis(axis, x.rank())] = true;
  Shape kept;
  Shape dropped;
  for (int64_t i = 0; i < x.rank(); ++i) {
    kept.push_back(reduced[i] ? 1 : x[i]);
    if (!reduced[i]) dropped.push_back(x[i]);
  }
  n.set_shape(0, n.node().flag("keepdims", true) ? kept : dropped);
  return kept;
}

Shape reduce_shape(InferContext& n) {
  return set_reduced_shape(n, n.numbers("axes", 1).value_or(Index()));
}

void reduce(InferContext& n) {
  reduce_shape(n);
}

template <Operation kOperation>
void reduce_with_contents(InferContext& n) {
  const Shape kept = reduce_shape(n);
  const Elements* elements = n.elements(0);
  const auto sizes = n.shape(0).sizes();
  if (elements == nullptr || !sizes || !trackable_sizes(kept)) return;
  Element neutral;
  if (kOperation == add || kOperation == multiply) neutral = element_of(kOperation == add ? 0 : 1, n.dtype(0));
  std::vector<std::optional<Element>> totals(kept.numel().offset());
  auto next = elements->begin();
  for_each_index(*sizes, [&](const Index& index) {
    std::optional<Element>& total = totals[position_of(index, kept)];
    total = total ? kOperation(*total, *next, n.dtype(0)) : *next;
    ++next;
  });
  Elements results;
  for (const auto& total : totals) results.push_back(total.value_or(neutral));
  n.set_elements(0, std::move(results));
}

void arg_extremum(InferContext& n) {
  set_reduced_shape(n, {n.node().integer("axis", 0)});
}

void cum_sum(InferContext& n) {
  same_shape(n);
  const Elements* elements = n.shape(0).rank() == 1 && is_integer(n.dtype(0)) ? n.elements(0) : nullptr;
  if (elements == nullptr) return;
  Elements totals = *elements;
  if (n.node().flag("reverse")) std::ranges::reverse(totals);
  Element total = Dim(0);
  for (Element& element : totals) {
    const Element before = std::exchange(total, add(total, element, n.dtype(0)));
    element = n.node().flag("exclusive") ? before : total;
  }
  if (n.node().flag("reverse")) std::ranges::reverse(totals);
  n.set_elements(0, std::move(totals));
}

}  // namespace

void add_reduce_rules(InferRules& rules) {
  rules.add({"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceSumSquare"}, reduce);
  rules.add({"ReduceSum"}, reduce_with_contents<add>);
  rules.add({"ReduceProd"}, reduce_with_contents<multiply>);
  rules.add({"ReduceMin"}, reduce_with_contents<minimum>);
  rules.add({"ReduceMax"}, reduce_with_contents<maximum>);
  rules.add({"ArgMax", "ArgMin"}, arg_extremum);
  rules.add({"CumSum"}, cum_sum);
}

}  // namespace onnxscope::rules
