// Reductions and large pools, as pools with small windows or as other reductions.
#include <algorithm>

#include "lib/model/window.hpp"
#include "lib/rewrite/recipes.hpp"

namespace onnxscope::rewrite {
namespace {

constexpr int64_t kMaxWindow = 8;

bool keeps_dims(const Patch& p) {
  return p.node().flag("keepdims", true);
}

/// The window that a global pool, or a reduction over H or W, amounts to.
Integers reduced_window(const Patch& p) {
  require(p.input().rank() == 4 && is_floating(p.dtype()) && p.opset() >= 7);
  Integers axes = p.node().op.starts_with("Global") ? Integers{2, 3} : p.list("axes", 1);
  for (int64_t& axis : axes) axis = (axis + 4) % 4;
  require(!axes.empty() && std::ranges::min(axes) >= 2 && (keeps_dims(p) || axes.size() == 2));
  Integers window = {1, 1};
  for (const int64_t axis : axes) window[axis - 2] = Patch::fixed(p.input()[axis]);
  return window;
}

/// Windows that tile the image. Where none does, the image is padded, and a mean is scaled back afterwards.
void reduce_by_pools(Patch& p) {
  const bool is_mean = p.step().is("GlobalAveragePool") || p.step().is("ReduceMean");
  const Integers whole = reduced_window(p);
  std::array factors = {factors_covering(whole[0], kMaxWindow), factors_covering(whole[1], kMaxWindow)};
  const size_t steps = std::max({factors[0].size(), factors[1].size(), size_t{1}});
  for (Integers& list : factors) list.resize(steps, 1);

  TensorId x = p.in();
  Integers left = whole;
  int64_t covered = 1;
  for (size_t step = 0; step < steps; ++step) {
    const Integers window = {factors[0][step], factors[1][step]};
    Integers pads = {0, 0};
    for (size_t axis = 0; axis < 2; ++axis) {
      pads.push_back((window[axis] - left[axis] % window[axis]) % window[axis]);
      left[axis] = (left[axis] + pads.back()) / window[axis];
      covered *= window[axis];
    }
    std::vector<Attribute> attributes = {{"kernel_shape", window}, {"strides", window}, {"pads", pads}};
    if (is_mean) attributes.push_back({"count_include_pad", int64_t{1}});
    x = p.add(is_mean ? "AveragePool" : "MaxPool", {x}, attributes);
  }
  if (is_mean && covered != whole[0] * whole[1]) {
    const int64_t channels = Patch::channels(p.input());
    x = p.scale_channels(x, Reals(channels, static_cast<double>(covered) / static_cast<double>(whole[0] * whole[1])),
                         Reals(channels, 0));
  }
  if (!keeps_dims(p)) p.add("Flatten", {x});
}

/// Windows of a and b in a row make one of a + b - 1. The first take the padding, and the last the stride.
void chain_max_pools(Patch& p) {
  Window left = read_window(p.node(), p.node().integers("kernel_shape"));
  const auto is_large = [](const WindowAxis& axis) { return axis.kernel > kMaxWindow; };
  require(std::ranges::any_of(left.axes, is_large));
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.dilation == 1 && std::max(axis.pad_begin, axis.pad_end) < axis.kernel && axis.kernel <= 1024;
  };
  require(!left.ceil_mode && !left.same_padding && std::ranges::all_of(left.axes, is_plain),
          "it has ceil_mode, auto_pad or dilation, or a window above 1024");
  TensorId x = p.in();
  for (bool is_last = false; !is_last;) {
    is_last = std::ranges::none_of(left.axes, is_large);
    Integers kernel;
    Integers strides;
    Integers pads;
    Integers pads_at_end;
    for (WindowAxis& axis : left.axes) {
      const int64_t reach = std::min(axis.kernel, kMaxWindow) - 1;
      kernel.push_back(reach + 1);
      strides.push_back(is_last ? axis.stride : 1);
      axis.kernel -= reach;
      axis.pad_begin -= pads.emplace_back(std::min(axis.pad_begin, reach));
      axis.pad_end -= pads_at_end.emplace_back(std::min(axis.pad_end, reach));
    }
    pads.insert(pads.end(), pads_at_end.begin(), pads_at_end.end());
    x = p.add("MaxPool", {x}, {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}});
  }
}

void reduce_by_sum(Patch& p) {
  require(is_floating(p.dtype()) && !p.node().flag("noop_with_empty_axes"));
  const Integers axes = p.list("axes", 1);
  TensorId terms = p.in();
  if (p.step().is("ReduceL1")) terms = p.add("Abs", {terms});
  if (p.step().is("ReduceL2") || p.step().is("ReduceSumSquare")) terms = p.add("Mul", {terms, terms});
  const bool takes_input = p.opset() >= 13;
  const TensorId sum =
      takes_input ? p.add("ReduceSum", {terms, axes.empty() ? kNoTensor : p.integers(axes)}, p.attributes_but({"axes"}))
                  : p.add("ReduceSum", {terms}, p.node().attributes);
  if (p.step().is("ReduceL2")) p.add("Sqrt", {sum});
  if (p.step().is("ReduceLogSum")) p.add("Log", {sum});
}

/// Neighbouring axes become the last of a tensor of rank 3. A minimum is the negated maximum of the negation.
void extreme_by_global_pool(Patch& p) {
  const Shape& x = p.input();
  Integers axes = p.list("axes", 1);
  require(is_floating(p.dtype()) && !axes.empty());
  for (int64_t& axis : axes) axis = (axis + x.rank()) % x.rank();
  Integers order;
  for (int64_t axis = 0; axis < x.rank(); ++axis) order.push_back(axis);
  const auto reduced =
      std::ranges::stable_partition(order, [&](int64_t axis) { return std::ranges::count(axes, axis) == 0; });
  Shape moved;
  for (const int64_t axis : order) moved.push_back(x[axis]);
  const int64_t kept = x.rank() - std::ssize(reduced);

  const bool is_minimum = p.step().is("ReduceMin");
  TensorId y = is_minimum ? p.add("Neg", {p.in()}) : p.in();
  if (!std::ranges::is_sorted(order)) y = p.add("Transpose", {y}, {{"perm", order}});
  const Shape rows = kept == 0 ? Shape{1, 1} : Shape{moved[0], moved.before(kept).from(1).numel()};
  y = p.add("GlobalMaxPool", {p.reshape(y, moved, rows + Shape{moved.from(kept).numel()})});
  y = p.reshape(y, rows + Shape{1}, p.output());
  if (is_minimum) p.add("Neg", {y});
}

}  // namespace

void add_pooling_recipes(Recipes& all) {
  all.push_back(
      {"mean-by-pools", {"GlobalAveragePool", "ReduceMean"}, "AveragePool, chained above 8x8", reduce_by_pools});
  all.push_back({"maximum-by-pools", {"GlobalMaxPool", "ReduceMax"}, "MaxPool, chained above 8x8", reduce_by_pools});
  all.push_back({"chain-max-pools", {"MaxPool"}, "a chain of smaller MaxPools", chain_max_pools});
  all.push_back({"reduce-by-sum",
                 {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSumSquare"},
                 "ReduceSum and element-wise operators",
                 reduce_by_sum});
  all.push_back(
      {"extreme-by-pool", {"ReduceMax", "ReduceMin"}, "GlobalMaxPool between Reshapes", extreme_by_global_pool});
}

}  // namespace onnxscope::rewrite
