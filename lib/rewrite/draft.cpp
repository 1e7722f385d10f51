#include "lib/rewrite/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "lib/model/io/decode_value.hpp"
#include "lib/model/io/encode.hpp"

namespace onnxscope::rewrite {

Draft::Draft(Model original)
    : model(std::move(original)), taken_(model.tensor_names.begin(), model.tensor_names.end()) {
  for (const Node& node : model.graph.nodes) taken_.insert(node.name);
}

std::string Draft::unique_name(const std::string& wanted) {
  std::string name = wanted;
  for (int copy = 2; !taken_.insert(name).second; ++copy) name = fmt::format("{}_{}", wanted, copy);
  return name;
}

TensorId Draft::add_tensor(const std::string& name) {
  model.tensor_names.push_back(model.keep(unique_name(name)));
  return static_cast<TensorId>(model.tensor_names.size() - 1);
}

Initializer Draft::constant(TensorId tensor, DataType dtype, std::span<const int64_t> dims,
                            std::string_view raw) const {
  return {.tensor = tensor,
          .constant = decode_tensor(model.keep(encode_tensor(model.name_of(tensor), dtype, dims, raw)))};
}

size_t Draft::remove_unused() {
  Graph& graph = model.graph;
  std::vector<bool> needed(model.tensor_names.size());
  const auto is_needed = [&](TensorId id) { return id != kNoTensor && needed[id]; };
  for (const Declaration& output : graph.outputs) needed[output.tensor] = true;
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    for (const auto* reads : {&node.inputs, &node.captures}) {
      for (const TensorId id : *reads) {
        if (id != kNoTensor) needed[id] = true;
      }
    }
  }
  std::erase_if(graph.initializers, [&](const Initializer& initializer) { return !needed[initializer.tensor]; });
  std::erase_if(graph.annotations, [&](const Declaration& annotation) { return !needed[annotation.tensor]; });
  return std::erase_if(graph.nodes, [&](const Node& node) { return std::ranges::none_of(node.outputs, is_needed); });
}

}  // namespace onnxscope::rewrite
