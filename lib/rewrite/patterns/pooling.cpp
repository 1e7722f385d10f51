// Reductions and large pools, as pools with small windows or as other reductions.
#include <algorithm>

#include "lib/model/window.hpp"
#include "lib/rewrite/patterns/rules.hpp"

namespace onnxscope::rewrite {
namespace {

using namespace pattern;

constexpr int64_t kMaxWindow = 8;

bool keeps_dims(const Rewrite& r) {
  return r.node().flag("keepdims", true);
}

/// The window that a global pool, or a reduction over H or W, amounts to.
Integers reduced_window(const Rewrite& r) {
  require(r.shape().rank() == 4 && is_floating(r.output_type()) && r.standard_opset() >= 7);
  Integers axes = r.node().op.starts_with("Global") ? Integers{2, 3} : r.stored_list("axes", 1);
  for (int64_t& axis : axes) axis = normalized_axis(axis, 4);
  require(!axes.empty() && std::ranges::min(axes) >= 2 && (keeps_dims(r) || axes.size() == 2));
  Integers window = {1, 1};
  for (const int64_t axis : axes) window[axis - 2] = static_size(r.shape()[axis]);
  return window;
}

/// Windows that tile the image. Where none does, the image is padded, and a mean is scaled back afterwards.
void reduce_by_pools(Rewrite& r) {
  const bool is_mean = r.is("GlobalAveragePool") || r.is("ReduceMean");
  const Integers whole = reduced_window(r);
  if (!is_mean) r.add_condition(kFiniteValues);  // ONNX Runtime's MaxPool gives the lowest finite value for -inf
  std::array factors = {factors_covering(whole[0], kMaxWindow), factors_covering(whole[1], kMaxWindow)};
  const size_t steps = std::max({factors[0].size(), factors[1].size(), size_t{1}});
  for (Integers& list : factors) list.resize(steps, 1);

  const Tensor* x = r.input();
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
    x = r.add(is_mean ? "AveragePool" : "MaxPool", {x}, attributes);
  }
  if (is_mean && covered != whole[0] * whole[1]) {
    const int64_t channels = channel_count(r.shape());
    const double factor = static_cast<double>(covered) / static_cast<double>(whole[0] * whole[1]);
    x = scale_channels(r, x, channels, [&] { return Reals(channels, factor); }, [&] { return Reals(channels, 0); });
  }
  r.replace(keeps_dims(r) ? x : r.add("Flatten", {x}));
}

/// Windows of a and b in a row make one of a + b - 1. The first take the padding, and the last the stride.
void chain_max_pools(Rewrite& r) {
  Window left = read_window(r.node(), r.node().integers("kernel_shape"));
  const auto is_large = [](const WindowAxis& axis) { return axis.kernel > kMaxWindow; };
  require(std::ranges::any_of(left.axes, is_large));
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.dilation == 1 && std::max(axis.pad_begin, axis.pad_end) < axis.kernel && axis.kernel <= 1024;
  };
  require(!left.ceil_mode && !left.same_padding && std::ranges::all_of(left.axes, is_plain),
          "it has ceil_mode, auto_pad or dilation, or a window above 1024");
  const Tensor* x = r.input();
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
    x = r.add("MaxPool", {x}, {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}});
  }
  r.replace(x);
}

void reduce_by_sum(Rewrite& r) {
  require(is_floating(r.output_type()) && !r.node().flag("noop_with_empty_axes"));
  const Integers axes = r.stored_list("axes", 1);
  const Tensor* terms = r.input();
  if (r.is("ReduceL1")) terms = r.add("Abs", {terms});
  if (r.is("ReduceL2") || r.is("ReduceSumSquare")) terms = r.add("Mul", {terms, terms});
  const bool takes_input = r.standard_opset() >= 13;
  const Tensor* sum = takes_input ? r.add("ReduceSum", {terms, axes.empty() ? nullptr : r.integers(axes)},
                                          attributes_except(r.node(), {"axes"}))
                                  : r.add("ReduceSum", {terms}, r.node().attributes);
  if (r.is("ReduceL2")) sum = r.add("Sqrt", {sum});
  if (r.is("ReduceLogSum")) sum = r.add("Log", {sum});
  r.replace(sum);
}

/// Halves that overlap by one where the size is odd, again and again. That keeps infinities, as a pool does not.
void extreme_by_halves(Rewrite& r) {
  const int64_t rank = r.shape().rank();
  Integers axes = r.stored_list("axes", 1);
  require(is_floating(r.output_type()) && r.standard_opset() >= 8 && !r.node().flag("noop_with_empty_axes"));
  if (axes.empty()) axes = all_axes(rank);
  const Tensor* y = r.input();
  Shape kept = r.shape();
  for (const int64_t given : axes) {
    const int64_t axis = normalized_axis(given, rank);
    for (int64_t size = static_size(kept[axis]); size > 1; size = (size + 1) / 2) {
      const Tensor* first = slice(r, y, {axis}, {0}, {(size + 1) / 2});
      y = r.add(r.is("ReduceMax") ? "Max" : "Min", {first, slice(r, y, {axis}, {size / 2}, {size})});
    }
    kept[axis] = 1;
  }
  r.replace(reshape(r, y, kept, r.output_shape()));
}

void clip_by_extremes(Rewrite& r) {
  require(r.standard_opset() >= 11 && (r.has_input(1) || r.has_input(2)));
  const Tensor* raised = r.has_input(1) ? r.add("Max", {r.input(), r.input(1)}) : r.input();
  r.replace(r.has_input(2) ? r.add("Min", {raised, r.input(2)}) : raised);
}

/// The reduced axes become the last of a tensor of rank 3. A minimum is the negated maximum of the negation.
void extreme_by_global_pool(Rewrite& r) {
  const Shape& x = r.shape();
  Integers axes = r.stored_list("axes", 1);
  require(is_floating(r.output_type()) && !axes.empty());
  for (int64_t& axis : axes) axis = normalized_axis(axis, x.rank());
  require(std::ranges::all_of(x, [](const Dim& dim) { return surely(dim >= 1); }), "its input may be empty");
  Integers order = all_axes(x.rank());
  const auto reduced =
      std::ranges::stable_partition(order, [&](int64_t axis) { return std::ranges::count(axes, axis) == 0; });
  const Shape moved = permuted(x, order);
  const int64_t kept = x.rank() - std::ssize(reduced);

  const bool is_minimum = r.is("ReduceMin");
  const Tensor* y = is_minimum ? r.add("Neg", {r.input()}) : r.input();
  y = transpose(r, y, order);
  const Shape rows = kept == 0 ? Shape{1, 1} : Shape{moved[0], moved.before(kept).from(1).numel()};
  y = r.add("GlobalMaxPool", {reshape(r, y, moved, rows + Shape{moved.from(kept).numel()})});
  y = reshape(r, y, rows + Shape{1}, r.output_shape());
  r.replace(is_minimum ? r.add("Neg", {y}) : y);
}

}  // namespace

void add_pooling_rewrites(RewriteRules& all) {
  all.push_back({"mean-by-pools",
                 "AveragePool, chained above 8x8",
                 {any_op({"GlobalAveragePool", "ReduceMean"})},
                 reduce_by_pools});
  all.push_back(
      {"maximum-by-pools", "MaxPool, chained above 8x8", {any_op({"GlobalMaxPool", "ReduceMax"})}, reduce_by_pools});
  all.push_back({"chain-max-pools", "a chain of smaller MaxPools", {op("MaxPool")}, chain_max_pools, Fidelity::Exact});
  all.push_back({"reduce-by-sum",
                 "ReduceSum and element-wise operators",
                 {any_op({"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSumSquare"})},
                 reduce_by_sum});
  all.push_back({"extreme-by-halves",
                 "Max or Min of halves",
                 {any_op({"ReduceMax", "ReduceMin"})},
                 extreme_by_halves,
                 Fidelity::Exact});
  all.push_back({"clip-by-extremes", "Max and Min", {op("Clip")}, clip_by_extremes, Fidelity::Exact});
  all.push_back({"extreme-by-pool",
                 "GlobalMaxPool between Reshapes",
                 {any_op({"ReduceMax", "ReduceMin"})},
                 extreme_by_global_pool,
                 Fidelity::NeedsFinite});
}

}  // namespace onnxscope::rewrite
