#include "lib/rewrite/recipes.hpp"

namespace onnxscope::rewrite {

const Recipes& recipes() {
  static const Recipes kRecipes = [] {
    Recipes all;
    add_convolution_recipes(all);
    add_elementwise_recipes(all);
    add_layout_recipes(all);
    add_pooling_recipes(all);
    return all;
  }();
  return kRecipes;
}

Integers factors_covering(int64_t size, int64_t most) {
  Integers factors;
  while (size > 1) {
    int64_t factor = most;
    while (factor > 1 && size % factor != 0) --factor;
    factors.push_back(factor > 1 ? factor : most);
    size = (size + factors.back() - 1) / factors.back();
  }
  return factors;
}

Reals selection_weights(const Integers& dims, const std::function<bool(int64_t, int64_t)>& is_one) {
  const int64_t count = Shape(dims).numel().offset();
  require(count <= kMaxNewWeights, "its new weights would be too large");
  const int64_t columns = count / dims.front();
  Reals weights(count);
  for (int64_t i = 0; i < count; ++i) weights[i] = is_one(i / columns, i % columns) ? 1 : 0;
  return weights;
}

}  // namespace onnxscope::rewrite
