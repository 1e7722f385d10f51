#include "lib/model/io/named_tensors.hpp"

#include <span>

#include "lib/model/io/decode_value.hpp"
#include "lib/model/io/field_numbers.hpp"
#include "lib/model/io/wire.hpp"
#include "lib/support/files.hpp"

namespace onnxscope {
namespace {

using NameSet = std::unordered_set<std::string_view>;

/// Follows the field numbers into the message, and collects the texts at their end.
void collect(std::string_view message, const std::vector<int>& path, NameSet& names, size_t depth = 0) {
  for (const std::string_view part : find_fields(message, path[depth])) {
    if (depth + 1 == path.size()) {
      names.insert(part);
    } else {
      collect(part, path, names, depth + 1);
    }
  }
}

void collect_reads(std::string_view graph, NameSet& names) {
  using namespace field;
  collect(graph, {graph::kNode, node::kInput}, names);
  collect(graph, {graph::kOutput, value_info::kName}, names);
  NameSet bodies;
  collect(graph, {graph::kNode, node::kAttribute, attribute::kGraph}, bodies);
  for (const std::string_view body : bodies) collect_reads(body, names);
}

void collect_annotated(const Graph& graph, NameSet& names) {
  using namespace field;
  for (const std::string_view annotation : find_fields(graph.encoded, graph::kQuantizationAnnotation)) {
    collect(annotation, {tensor_annotation::kTensorName}, names);
    collect(annotation, {tensor_annotation::kParameters, entry::kValue}, names);
  }
  for (const Node& node : graph.nodes) {
    static const std::vector<int> kSharded = {node::kDeviceConfiguration, sharding::kSpec, sharding::kTensorName};
    collect(node.encoded, kSharded, names);
    for (const Attribute& attribute : node.attributes) {
      if (attribute.body() != nullptr) collect_annotated(*attribute.body(), names);
    }
  }
}

}  // namespace

NameSet names_in_metadata(const Model& model) {
  using namespace field;
  NameSet names;
  collect_annotated(model.graph, names);
  for (const std::string_view info : find_fields(model.bytes->view(), model::kTrainingInfo)) {
    for (const std::string_view algorithm : find_fields(info, training::kAlgorithm)) collect_reads(algorithm, names);
    collect(info, {training::kInitializationBinding, entry::kKey}, names);
    collect(info, {training::kUpdateBinding, entry::kKey}, names);
    collect(info, {training::kUpdateBinding, entry::kValue}, names);
  }
  return names;
}

bool has_training_info(const Model& model) {
  return !find_fields(model.bytes->view(), field::model::kTrainingInfo).empty();
}

}  // namespace onnxscope
