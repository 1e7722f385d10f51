// Nodes without the attributes and the operators that recent opsets brought.
#include <algorithm>

#include "lib/rewrite/patterns/rules.hpp"

namespace onnxscope::rewrite {
namespace {

using namespace pattern;

/// allowzero matters only for an entry of 0.
void drop_allowzero(Rewrite& r) {
  require(r.node().flag("allowzero"));
  require(std::ranges::all_of(r.output_shape(), [](const Dim& dim) { return surely(dim >= 1); }),
          "a dim of its output may be 0");
  r.replace(r.add("Reshape", {r.input(0), r.input(1)}));
}

void cast_to_known_type(Rewrite& r) {
  require(r.output_type() != DataType::Unknown, "its type is not known");
  std::vector<Attribute> attributes = r.node().attributes;
  attributes.push_back({"to", static_cast<int64_t>(r.output_type())});
  r.replace(r.add("Cast", {r.input()}, attributes));
}

void slice_whole_shape(Rewrite& r) {
  require(!r.node().attributes.empty());
  r.replace(
      slice(r, r.add("Shape", {r.input()}), {0}, {r.node().integer("start", 0)}, {r.node().integer("end", INT32_MAX)}));
}

void normalize_last_axis(Rewrite& r) {
  const int64_t rank = r.shape().rank();
  const int64_t axis = normalized_axis(r.node().integer("axis", -1), rank);
  require(r.standard_opset() >= 13 && axis != rank - 1);
  Integers swapped = all_axes(rank);
  std::swap(swapped.at(axis), swapped.back());
  r.replace(transpose(r, r.add(r.node().op, {transpose(r, r.input(), swapped)}, {{"axis", rank - 1}}), swapped));
}

void resize_all_axes(Rewrite& r) {
  const Integers axes = r.node().integers("axes", Integers());
  const bool keeps_ratio = r.node().text("keep_aspect_ratio_policy", "stretch") != "stretch";
  require(!axes.empty() && !keeps_ratio);
  const int64_t rank = r.shape().rank();
  const auto spread = [&](size_t index, Reals all) -> const Tensor* {
    if (!r.has_input(index) || r.shape(index).numel() == 0) return nullptr;
    const Reals given = known(r.numbers(index), "its scales or its region are computed at run time");
    for (size_t i = 0; i < given.size(); ++i)
      all.at(i / axes.size() * rank + normalized_axis(axes[i % axes.size()], rank)) = given[i];
    return r.reals({std::ssize(all)}, all, r.type(index));
  };
  Reals whole_region(rank, 0);
  whole_region.resize(2 * rank, 1);
  const Tensor* sizes = r.has_input(3) ? r.integers(static_sizes(r.output_shape())) : nullptr;
  r.replace(r.add("Resize", {r.input(), spread(1, whole_region), spread(2, Reals(rank, 1)), sizes},
                  attributes_except(r.node(), {"axes"})));
}

void mask_triangle(Rewrite& r) {
  const Integers dims = static_sizes(r.shape().from(-2));
  const int64_t diagonal =
      r.has_input(1) ? static_cast<int64_t>(known(r.numbers(1), "its diagonal is not known").at(0)) : 0;
  require(dims[0] * dims[1] <= kMaxNewWeights && bit_width(r.type()) >= 8, "its mask would be too large");
  std::string mask;
  for (int64_t i = 0; r.computes_weights() && i < dims[0] * dims[1]; ++i) {
    const int64_t offset = i % dims[1] - i / dims[1];
    mask += static_cast<char>(r.node().flag("upper", true) ? offset >= diagonal : offset <= diagonal);
  }
  const Tensor* zero = r.add_constant(r.type(), {}, std::string(bit_width(r.type()) / 8, '\0'));
  r.replace(r.add("Where", {r.add_constant(DataType::Bool, dims, mask), r.input(), zero}));
}

}  // namespace

void add_older_forms(RewriteRules& all) {
  using enum Fidelity;
  all.push_back({"drop-allowzero", "the same operator without allowzero", {op("Reshape")}, drop_allowzero, Exact});
  all.push_back({"cast-like-as-cast", "a Cast", {op("CastLike")}, cast_to_known_type, Exact});
  all.push_back({"slice-shape", "a whole Shape and a Slice", {op("Shape")}, slice_whole_shape, Exact});
  all.push_back({"softmax-on-last-axis",
                 "the same operator on the last axis, between Transposes",
                 {any_op({"Hardmax", "LogSoftmax", "Softmax"})},
                 normalize_last_axis});
  all.push_back({"resize-all-axes", "the same operator without axes", {op("Resize")}, resize_all_axes, Exact});
  all.push_back({"triangle-by-mask", "a Where with a constant mask", {op("Trilu")}, mask_triangle, Exact});
}

}  // namespace onnxscope::rewrite
