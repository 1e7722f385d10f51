// Rewrites that change only how a shape is stated, or the rank at which a node works.
#include <algorithm>

#include "lib/rewrite/patterns/rules.hpp"

namespace onnxscope::rewrite {
namespace {

using namespace pattern;

constexpr int64_t kMaxProductRank = 4;
constexpr int64_t kMaxWholeScale = 1024;

void as_reshape(Rewrite& r) {
  r.replace(reshape(r, r.input(), r.shape(), r.output_shape()));
}

/// allowzero matters only for an entry of 0.
void drop_allowzero(Rewrite& r) {
  require(r.node().flag("allowzero"));
  require(std::ranges::all_of(r.output_shape(), [](const Dim& dim) { return surely(dim >= 1); }),
          "a dim of its output may be 0");
  r.replace(r.add("Reshape", {r.input(0), r.input(1)}));
}

/// Whole factors are exact as floats, so they give the same coordinates.
void resize_by_scales(Rewrite& r) {
  require(r.has_input(3) && r.node().text("coordinate_transformation_mode", "") != "tf_crop_and_resize");
  Reals scales;
  for (int64_t axis = 0; axis < r.shape().rank(); ++axis) {
    int64_t factor = 1;
    while (factor <= kMaxWholeScale && r.shape()[axis] * factor != r.output_shape()[axis]) ++factor;
    require(factor <= kMaxWholeScale, "its sizes are not whole multiples of its input's");
    scales.push_back(static_cast<double>(factor));
  }
  require(r.node().text("keep_aspect_ratio_policy", "stretch") == "stretch", "it keeps the aspect ratio");
  r.replace(r.add("Resize", {r.input(0), r.input(1), r.reals({std::ssize(scales)}, scales, DataType::Float)},
                  attributes_except(r.node(), {"axes"})));
}

void triangle_of_rank_3(Rewrite& r) {
  const Shape& x = r.shape();
  require(x.rank() > kMaxProductRank);
  const Shape stacked = Shape{x.before(-2).numel()} + x.from(-2);
  const Tensor* triangle = r.add("Trilu", {reshape(r, r.input(), x, stacked), r.input(1)}, r.node().attributes);
  r.replace(reshape(r, triangle, stacked, x));
}

/// The batch dims of both factors, with neighbours merged where they broadcast alike.
std::array<Shape, 2> merged_batches(const std::array<Shape, 2>& batches) {
  std::array<Shape, 2> merged;
  std::optional<std::pair<bool, bool>> last_kind;
  for (int64_t axis = 0; axis < batches[0].rank(); ++axis) {
    const Dim& a = batches[0][axis];
    const Dim& b = batches[1][axis];
    require(a == 1 || b == 1 || surely(equal(a, b)), "it is not known how its batch dims broadcast");
    if (a == 1 && b == 1) continue;
    const std::pair kind = {a == 1, b == 1};
    const bool starts_anew = std::exchange(last_kind, kind) != kind;
    for (size_t side = 0; side < 2; ++side) {
      if (starts_anew) merged.at(side).push_back(1);
      merged.at(side)[-1] *= batches.at(side)[axis];
    }
  }
  return merged;
}

void product_of_rank_4(Rewrite& r) {
  const Shape& y = r.output_shape();
  require(std::max(r.shape(0).rank(), r.shape(1).rank()) > kMaxProductRank);
  require(r.shape(0).rank() >= 2 && r.shape(1).rank() >= 2, "one factor is a vector");
  const auto batch_of = [&](size_t side) {
    return Shape::filled(y.rank() - r.shape(side).rank(), 1) + r.shape(side).before(-2);
  };
  std::array<Shape, 2> batches = merged_batches({batch_of(0), batch_of(1)});
  const bool must_expand = batches[0].rank() > kMaxProductRank - 2;
  if (must_expand) batches[0] = batches[1] = {y.before(-2).numel()};

  std::vector<const Tensor*> factors;
  for (size_t side = 0; side < 2; ++side) {
    const Tensor* factor = r.input(side);
    Shape shape = r.shape(side);
    if (must_expand) {
      shape = y.before(-2) + shape.from(-2);
      factor = r.add("Expand", {factor, r.integers(static_sizes(y.before(-2) + Shape{1, 1}))});
    }
    factors.push_back(shape.rank() == 2 ? factor : reshape(r, factor, shape, batches.at(side) + shape.from(-2)));
  }
  Shape batch;
  for (int64_t axis = 0; axis < batches[0].rank(); ++axis)
    batch.push_back(batches[batches[0][axis] == 1 ? 1 : 0][axis]);
  r.replace(reshape(r, r.add("MatMul", factors), batch + y.from(-2), y));
}

}  // namespace

void add_layout_rewrites(RewriteRules& all) {
  all.push_back({"as-reshape", "a Reshape", {any_op({"Flatten", "Squeeze", "Unsqueeze"})}, as_reshape});
  all.push_back({"drop-allowzero", "the same operator without allowzero", {op("Reshape")}, drop_allowzero});
  all.push_back(
      {"resize-by-scales", "the same operator with scales instead of sizes", {op("Resize")}, resize_by_scales});
  all.push_back(
      {"lower-triangle-rank", "the same operator at rank 3, between Reshapes", {op("Trilu")}, triangle_of_rank_3});
  all.push_back({"lower-product-rank",
                 "the same operator at rank 4 or less, between Reshapes",
                 {op("MatMul")},
                 product_of_rank_4});
}

}  // namespace onnxscope::rewrite
