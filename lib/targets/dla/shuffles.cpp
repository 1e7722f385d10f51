#include "lib/targets/dla/shuffles.hpp"

#include <algorithm>
#include <numeric>

namespace onnxscope::dla {
namespace {

bool keeps_element_order(const std::vector<Op*>& chain, int64_t rank) {
  const auto is_transpose = [](const Op* step) { return step->is("Transpose"); };
  if (!std::ranges::all_of(chain, is_transpose)) return std::ranges::none_of(chain, is_transpose);
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (const Op* step : chain) {
    const std::vector<int64_t> before = order;
    const auto perm = step->node->integers("perm", std::vector<int64_t>());
    std::ranges::reverse(order);
    for (size_t i = 0; i < perm.size(); ++i) order.at(i) = before.at((perm[i] + rank) % rank);
  }
  return std::ranges::is_sorted(order);
}

}  // namespace

std::vector<Op*> shuffle_chain(Op& op, const CheckContext& context) {
  const EditableGraph& graph = context.graph;
  const auto is_shuffle = [&](const Op* other) {
    return other != nullptr && other->subgraph == op.subgraph && context.status(*other) < Status::Rejected &&
           !other->is_unanalyzed() && other->is_any_of({"Flatten", "Reshape", "Squeeze", "Transpose", "Unsqueeze"});
  };
  std::vector<Op*> chain;
  if (!is_shuffle(&op)) return chain;
  if (is_shuffle(graph.producer(op.input(0))) && graph.sole_reader(op.input(0)) == &op) return chain;
  chain.push_back(&op);
  while (is_shuffle(chain.back()) && chain.back()->output(0) != nullptr)
    chain.push_back(graph.sole_reader(chain.back()->output(0)));
  chain.pop_back();
  return chain;
}

bool is_erased(const std::vector<Op*>& chain, const EditableGraph& graph) {
  const auto& from = chain.front()->inputs.at(0)->value.shape;
  const auto& to = chain.back()->output(0)->value.shape;
  const std::vector<const Op*> readers = readers_of(chain.back()->output(0), graph);
  if (!from || !to || readers.empty() || !keeps_element_order(chain, from->rank())) return false;
  // A product with weights is a 1x1 convolution, so TensorRT reshapes its input to N x C x 1 x 1 again.
  const auto is_linear = [](const Op* reader) {
    const Tensor* weights =
        reader != nullptr && (reader->is("Gemm") || reader->is("MatMul")) ? reader->input(1) : nullptr;
    return weights != nullptr && weights->value.origin != Origin::Data;
  };
  const bool is_model_output = std::ranges::count(readers, nullptr) > 0;
  return (*from == *to && !is_model_output) || (*from == *to + Shape{1, 1} && std::ranges::all_of(readers, is_linear));
}

}  // namespace onnxscope::dla
