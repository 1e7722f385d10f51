// The rewrites. Each replaces one node by others that compute the same function.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "lib/rewrite/patch.hpp"

namespace onnxscope::rewrite {

inline constexpr int64_t kMaxNewWeights = int64_t{1} << 25U;

struct Recipe {
  std::string_view id;
  std::vector<std::string_view> ops;
  /// What becomes of the node.
  std::string_view description;
  /// Throws Skip.
  void (*write)(Patch&) = nullptr;
};

using Recipes = std::vector<Recipe>;

/// In the order in which they are tried.
const Recipes& recipes();

void add_convolution_recipes(Recipes& all);
void add_elementwise_recipes(Recipes& all);
void add_layout_recipes(Recipes& all);
void add_pooling_recipes(Recipes& all);

/// A size as a product of factors up to `most`, the largest first. Where it has none, the product is larger.
Integers factors_covering(int64_t size, int64_t most);
/// Weights of 0 and 1, of these dims.
Reals selection_weights(const Integers& dims, const std::function<bool(int64_t row, int64_t column)>& is_one);

}  // namespace onnxscope::rewrite
