// Rewrites that change only how a shape is stated, or the rank at which a node works.
#include <algorithm>

#include "lib/rewrite/recipes.hpp"

namespace onnxscope::rewrite {
namespace {

constexpr int64_t kMaxRank = 4;
constexpr int64_t kMaxScale = 1024;

void as_reshape(Patch& p) {
  p.reshape(p.in(), p.input(), p.output());
}

/// allowzero matters only for an entry of 0.
void drop_allowzero(Patch& p) {
  require(p.node().flag("allowzero"));
  require(std::ranges::all_of(p.output(), [](const Dim& dim) { return surely(dim >= 1); }),
          "a dim of its output may be 0");
  p.add("Reshape", {p.in(0), p.in(1)});
}

/// Whole factors are exact as floats, so they give the same coordinates.
void resize_by_scales(Patch& p) {
  require(p.in(3) != kNoTensor && p.node().text("coordinate_transformation_mode", "") != "tf_crop_and_resize");
  Reals scales;
  for (int64_t axis = 0; axis < p.input().rank(); ++axis) {
    int64_t factor = 1;
    while (factor <= kMaxScale && p.input()[axis] * factor != p.output()[axis]) ++factor;
    require(factor <= kMaxScale, "its sizes are not whole multiples of its input's");
    scales.push_back(static_cast<double>(factor));
  }
  require(p.node().text("keep_aspect_ratio_policy", "stretch") == "stretch", "it keeps the aspect ratio");
  p.add("Resize", {p.in(0), p.in(1), p.reals({std::ssize(scales)}, scales, DataType::Float)},
        p.attributes_but({"axes"}));
}

void triangle_of_rank_3(Patch& p) {
  const Shape& x = p.input();
  require(x.rank() > kMaxRank);
  const Shape stacked = Shape{x.before(-2).numel()} + x.from(-2);
  p.reshape(p.add("Trilu", {p.reshape(p.in(), x, stacked), p.in(1)}, p.node().attributes), stacked, x);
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

void product_of_rank_4(Patch& p) {
  const Shape& y = p.output();
  require(std::max(p.input(0).rank(), p.input(1).rank()) > kMaxRank);
  require(p.input(0).rank() >= 2 && p.input(1).rank() >= 2, "one factor is a vector");
  const auto batch_of = [&](size_t side) {
    return Shape::filled(y.rank() - p.input(side).rank(), 1) + p.input(side).before(-2);
  };
  std::array<Shape, 2> batches = merged_batches({batch_of(0), batch_of(1)});
  const bool must_expand = batches[0].rank() > kMaxRank - 2;
  if (must_expand) batches[0] = batches[1] = {y.before(-2).numel()};

  std::vector<TensorId> factors;
  for (size_t side = 0; side < 2; ++side) {
    TensorId factor = p.in(side);
    Shape shape = p.input(side);
    if (must_expand) {
      shape = y.before(-2) + shape.from(-2);
      factor = p.add("Expand", {factor, p.integers(Patch::fixed(y.before(-2) + Shape{1, 1}))});
    }
    factors.push_back(shape.rank() == 2 ? factor : p.reshape(factor, shape, batches.at(side) + shape.from(-2)));
  }
  Shape batch;
  for (int64_t axis = 0; axis < batches[0].rank(); ++axis)
    batch.push_back(batches[batches[0][axis] == 1 ? 1 : 0][axis]);
  p.reshape(p.add("MatMul", factors), batch + y.from(-2), y);
}

}  // namespace

void add_layout_recipes(Recipes& all) {
  all.push_back({"as-reshape", {"Flatten", "Squeeze", "Unsqueeze"}, "a Reshape", as_reshape});
  all.push_back({"drop-allowzero", {"Reshape"}, "the same without allowzero", drop_allowzero});
  all.push_back({"resize-by-scales", {"Resize"}, "the same with scales instead of sizes", resize_by_scales});
  all.push_back({"lower-triangle-rank", {"Trilu"}, "the same at rank 3, between Reshapes", triangle_of_rank_3});
  all.push_back({"lower-product-rank", {"MatMul"}, "the same at rank 4 or less, between Reshapes", product_of_rank_4});
}

}  // namespace onnxscope::rewrite
