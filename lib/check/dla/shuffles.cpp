#include "lib/check/dla/shuffles.hpp"

#include <algorithm>
#include <numeric>

namespace onnxscope::dla {
namespace {

bool is_shuffle(const Step* step) {
  if (step == nullptr || step->is_plumbing()) return false;
  return step->is("Reshape") || step->is("Transpose") || step->is("Flatten") || step->is("Squeeze") ||
         step->is("Unsqueeze");
}

const Step* sole_reader(const Step& step, const Readers& readers) {
  const auto found = readers.find(step.output(0));
  return found != readers.end() && found->second.size() == 1 ? found->second.front() : nullptr;
}

bool keeps_element_order(const std::vector<const Step*>& chain, int64_t rank) {
  const auto is_transpose = [](const Step* step) { return step->is("Transpose"); };
  if (!std::ranges::all_of(chain, is_transpose)) return std::ranges::none_of(chain, is_transpose);
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (const Step* step : chain) {
    const std::vector<int64_t> before = order;
    const auto perm = step->node->integers("perm", std::vector<int64_t>());
    std::ranges::reverse(order);
    for (size_t i = 0; i < perm.size(); ++i) order.at(i) = before.at((perm[i] + rank) % rank);
  }
  return std::ranges::is_sorted(order);
}

}  // namespace

std::vector<const Step*> shuffle_chain(const Step& step, const Readers& readers) {
  std::vector<const Step*> chain;
  const Step* before = is_shuffle(&step) && step.input(0) != nullptr ? step.input(0)->producer : nullptr;
  if (is_shuffle(before) && sole_reader(*before, readers) == &step) return chain;
  for (const Step* next = &step; is_shuffle(next) && next->output(0) != nullptr; next = sole_reader(*next, readers)) {
    chain.push_back(next);
  }
  return chain;
}

bool is_erased(const std::vector<const Step*>& chain, const Readers& readers) {
  const auto& from = chain.front()->input(0)->value.shape;
  const auto& to = chain.back()->output(0)->value.shape;
  const auto found = readers.find(chain.back()->output(0));
  if (!from || !to || found == readers.end() || !keeps_element_order(chain, from->rank())) return false;
  // A product with weights is a 1x1 convolution, so TensorRT reshapes its input to N x C x 1 x 1 again.
  const auto is_linear = [](const Step* reader) {
    const Tensor* weights =
        reader != nullptr && (reader->is("Gemm") || reader->is("MatMul")) ? reader->input(1) : nullptr;
    return weights != nullptr && weights->value.origin != Origin::Data;
  };
  const bool is_model_output = std::ranges::count(found->second, nullptr) > 0;
  return (*from == *to && !is_model_output) ||
         (*from == *to + Shape{1, 1} && std::ranges::all_of(found->second, is_linear));
}

}  // namespace onnxscope::dla
