#include "lib/infer/annotations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

std::optional<PartialShape> shape_of(const Value& value) {
  if (!value.sequence) return partial(value.shape);
  // A sequence that grows keeps its annotation, so the shape of its items so far does not hold later.
  return std::nullopt;
}

/// ONNX Runtime infers both branches of an If when it loads, and refuses the model if numbers in the annotations show
/// that one of them fails, even the one that is not taken. These are the tensors that such numbers could come from.
std::unordered_set<TensorId> feeding_failing_branches(const Analysis& analysis) {
  std::vector<const Tensor*> pending;
  for_each_step(analysis.main, [&](const Step& step) {
    if (step.has_failing_branch) pending.insert(pending.end(), step.captures.begin(), step.captures.end());
  });
  std::unordered_set<TensorId> feeding;
  while (!pending.empty()) {
    const Tensor* tensor = pending.back();
    pending.pop_back();
    if (tensor == nullptr || !feeding.insert(tensor->id).second || tensor->producer == nullptr) continue;
    std::ranges::copy(tensor->producer->reads(), std::back_inserter(pending));
    for (const Run& body : tensor->producer->bodies) std::ranges::copy(body.outputs, std::back_inserter(pending));
  }
  return feeding;
}

bool contradicts(const DeclaredType& declared, const Value& value) {
  if (declared.kind != ValueKind::Tensor || value.kind != ValueKind::Tensor) return false;
  const bool both_typed = declared.dtype != DataType::Unknown && value.dtype != DataType::Unknown;
  if (both_typed && declared.dtype != value.dtype) return true;
  if (!declared.shape || !value.shape) return false;
  if (std::ssize(*declared.shape) != value.shape->rank()) return true;
  int64_t axis = 0;
  for (const DeclaredDim& stated : *declared.shape) {
    const Dim& dim = (*value.shape)[axis++];
    if (stated.name == "-1" || (stated.size && dim.only_inputs() && dim != *stated.size)) return true;
  }
  return false;
}

using Annotations = std::unordered_map<TensorId, DeclaredType>;

Annotations annotations_of(const Analysis& analysis) {
  std::unordered_map<TensorId, std::pair<const Value*, std::optional<PartialShape>>> known;
  for_each_tensor(analysis.main, [&](const Tensor& tensor) {
    const auto [entry, is_new] = known.try_emplace(tensor.id, &tensor.value, shape_of(tensor.value));
    if (!is_new) entry->second.second = common(entry->second.second, shape_of(tensor.value));
  });

  const std::unordered_set<TensorId> named_only = feeding_failing_branches(analysis);
  Annotations annotations;
  for (const auto& [id, entry] : known) {
    const auto& [value, shape] = entry;
    if (value->kind == ValueKind::Map || value->dtype == DataType::Unknown) continue;
    if (named_only.contains(id) && std::ranges::count(analysis.model->graph.inputs, id, &Declaration::tensor) > 0)
      continue;
    DeclaredType& type = annotations[id];
    type = {.kind = value->kind, .optional = value->present.has_value(), .dtype = value->dtype};
    if (!shape) continue;
    type.shape.emplace();
    for (const std::optional<Dim>& dim : *shape) {
      DeclaredDim& declared = type.shape->emplace_back();
      if (!dim) continue;
      const bool as_number = dim->is_constant() && !named_only.contains(id);
      declared = as_number ? DeclaredDim{.size = dim->offset()} : DeclaredDim{.name = to_string(*dim)};
    }
  }
  return annotations;
}

/// Where inference does not know the shape, the file's stays.
void restate(Declaration& declaration, const Annotations& annotations) {
  const auto found = annotations.find(declaration.tensor);
  if (found == annotations.end()) return;
  DeclaredType type = found->second;
  if (!type.shape && type.kind == declaration.type.kind) type.shape = std::move(declaration.type.shape);
  declaration.type = std::move(type);
}

void annotate(Graph& graph, const Annotations& annotations) {
  std::unordered_set<TensorId> declared;
  for (auto* declarations : {&graph.inputs, &graph.outputs, &graph.annotations}) {
    for (Declaration& declaration : *declarations) {
      restate(declaration, annotations);
      declared.insert(declaration.tensor);
    }
  }
  for (Node& node : graph.nodes) {
    for (const TensorId output : node.outputs) {
      const auto found = annotations.find(output);
      if (found != annotations.end() && !declared.contains(output))
        graph.annotations.push_back({output, found->second});
    }
    for (Attribute& attribute : node.attributes) {
      if (attribute.body() == nullptr) continue;
      const auto subgraph = std::make_shared<Graph>(*attribute.body());
      annotate(*subgraph, annotations);
      attribute.value = subgraph;
    }
  }
}

}  // namespace

std::vector<MergedTensor> merged_tensors(const Analysis& analysis) {
  std::vector<MergedTensor> merged;
  merged.reserve(analysis.tensors.size());
  std::unordered_map<std::string, size_t> inner_positions;
  for_each_tensor(analysis.main, [&](const Tensor& tensor) {
    if (tensor.site->owner != nullptr) {
      const auto [position, is_new] = inner_positions.emplace(analysis.path(tensor), merged.size());
      if (!is_new) {
        MergedTensor& earlier = merged[position->second];
        earlier.common_shape =
            std::make_unique<std::optional<PartialShape>>(common(earlier.shape(), partial(tensor.value.shape)));
        return;
      }
    }
    merged.push_back({.first = &tensor});
  });
  return merged;
}

Model annotated_model(const Analysis& analysis) {
  Model model = *analysis.model;
  annotate(model.graph, annotations_of(analysis));
  return model;
}

std::string to_string(const DeclaredType& type) {
  std::vector<std::string> dims;
  for (const DeclaredDim& dim : type.shape.value_or(std::vector<DeclaredDim>())) {
    dims.push_back(dim.size ? std::to_string(*dim.size) : dim.name);
    if (dims.back().empty()) dims.back() = "?";
  }
  return fmt::format("{}[{}]", type.dtype, fmt::join(dims, ", "));
}

std::vector<StaleAnnotation> stale_annotations(const Analysis& analysis) {
  const Graph& graph = analysis.model->graph;
  std::vector<const Tensor*> computed(analysis.model->tensor_names.size());
  for (const Step* step : analysis.main.steps) {
    for (const Tensor* output : step->outputs) {
      if (output != nullptr) computed[output->id] = output;
    }
  }
  std::vector<StaleAnnotation> stale;
  for (const auto* declarations : {&graph.outputs, &graph.annotations}) {
    for (const auto& [id, type] : *declarations) {
      if (id >= computed.size() || computed[id] == nullptr || !contradicts(type, computed[id]->value)) continue;
      stale.push_back({.tensor = std::exchange(computed[id], nullptr), .stated = &type});
    }
  }
  std::ranges::sort(stale, {}, [](const StaleAnnotation& annotation) { return annotation.tensor->index; });
  return stale;
}

std::optional<std::string> stale_annotation_warning(const Analysis& analysis) {
  const std::vector<StaleAnnotation> stale = stale_annotations(analysis);
  if (stale.empty()) return std::nullopt;
  const auto& [tensor, stated] = stale.front();
  const std::string example =
      fmt::format("'{}' is {}, not {}", analysis.path(*tensor), describe(tensor->value), to_string(*stated));
  if (stale.size() == 1) return "ignoring a stale annotation in the file: " + example;
  return fmt::format("ignoring {} stale annotations in the file; for one, {}", stale.size(), example);
}

}  // namespace onnxscope
