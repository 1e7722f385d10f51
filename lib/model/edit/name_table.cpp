#include "lib/model/edit/name_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/model/edit/traversal.hpp"

namespace onnxscope {
namespace {

void find_shadowing(const Model& model, const Graph& graph, std::unordered_multiset<std::string_view>& outer,
                    std::vector<TensorId>& shadowing) {
  const std::vector<TensorId> defined = defined_tensors(graph);
  for (const TensorId id : defined) {
    if (outer.contains(model.name_of(id))) shadowing.push_back(id);
  }
  if (std::ranges::none_of(graph.nodes, &Node::has_subgraphs)) return;
  for (const TensorId id : defined) outer.insert(model.name_of(id));
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.body() != nullptr) find_shadowing(model, *attribute.body(), outer, shadowing);
    }
  }
  for (const TensorId id : defined) outer.erase(outer.find(model.name_of(id)));
}

}  // namespace

NameTable::NameTable(Model& model) : model_(model), taken_(model.tensor_names.begin(), model.tensor_names.end()) {
  model.storage = std::make_shared<Storage>(model.storage);
  for (const Node& node : model.graph.nodes) taken_.insert(model.storage->keep(node.name));
}

std::string_view NameTable::unique(const std::string& wanted) {
  std::string name = wanted;
  while (taken_.contains(name)) name = fmt::format("{}_{}", wanted, ++copies_[wanted] + 1);
  return *taken_.insert(model_.storage->keep(std::move(name))).first;
}

TensorId NameTable::define(const std::string& wanted) {
  model_.tensor_names.push_back(unique(wanted));
  return static_cast<TensorId>(model_.tensor_names.size() - 1);
}

std::vector<std::string_view> rename_shadowing_tensors(Model& model) {
  std::unordered_multiset<std::string_view> outer;
  std::vector<TensorId> shadowing;
  find_shadowing(model, model.graph, outer, shadowing);
  if (shadowing.empty()) return {};
  NameTable names(model);
  std::vector<std::string_view> old_names;
  for (const TensorId id : shadowing) {
    old_names.push_back(model.name_of(id));
    model.tensor_names[id] = names.unique(std::string(model.name_of(id)));
  }
  return old_names;
}

}  // namespace onnxscope
