#include "lib/profile/kv_cache.hpp"

#include <algorithm>
#include <array>

#include "lib/profile/cost_rule.hpp"

namespace onnxscope {
namespace {

bool is_named_like_a_cache(std::string_view name) {
  constexpr std::array<std::string_view, 3> kHints = {"past", "cache", "kv"};
  return std::ranges::any_of(kHints, [&](std::string_view hint) { return name.find(hint) != std::string_view::npos; });
}

/// The axis of tokens, if `present` continues `past`.
std::optional<int64_t> token_axis(const Model& model, const Tensor& past, const Tensor& present) {
  const auto& from = past.value.shape;
  const auto& to = present.value.shape;
  if (!from || !to || from->rank() < 3 || from->rank() != to->rank() || past.value.dtype != present.value.dtype) {
    return std::nullopt;
  }
  const Step* producer = present.producer;
  if (producer == nullptr) return std::nullopt;
  const bool reads_past = std::ranges::find(producer->inputs, &past) != producer->inputs.end();
  if (producer->node->op.ends_with("Attention") && reads_past && producer->output(0) != &present)
    return from->rank() - 2;
  if (!is_named_like_a_cache(model.name_of(past.id))) return std::nullopt;
  std::optional<int64_t> axis;
  for (int64_t i = 0; i < from->rank(); ++i) {
    if (surely(equal((*from)[i], (*to)[i]))) continue;
    if (axis || !surely((*to)[i] > (*from)[i])) return std::nullopt;
    axis = i;
  }
  return axis;
}

}  // namespace

std::optional<KvCache> find_kv_cache(const Analysis& analysis) {
  KvCache cache;
  std::vector<const Tensor*> outputs = analysis.main.outputs;
  for (const Tensor* input : analysis.main.inputs) {
    for (auto output = outputs.begin(); output != outputs.end(); ++output) {
      const auto axis = token_axis(*analysis.model, *input, **output);
      if (!axis || !input->value.shape) continue;
      const Shape& shape = *input->value.shape;
      // The batch comes first, unless the tokens do, or keys and values are stacked.
      const int64_t batch_axis = *axis == 0 || (shape.rank() == 5 && shape[0] == 2) ? 1 : 0;
      const auto bytes = byte_size(shape.with(*axis, 1).with(batch_axis, 1), input->value.dtype);
      if (!bytes) continue;
      cache.bytes_per_token += *bytes;
      ++cache.tensors;
      cache.members.insert(cache.members.end(), {input, *output});
      cache.past_tokens = shape[*axis];
      cache.added_tokens = simplify((*(*output)->value.shape)[*axis] - shape[*axis]);
      outputs.erase(output);
      break;
    }
  }
  return cache.tensors > 0 ? std::optional(cache) : std::nullopt;
}

}  // namespace onnxscope
