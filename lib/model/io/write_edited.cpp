#include <unordered_map>

#include "lib/model/io/decode_value.hpp"
#include "lib/model/io/encode.hpp"
#include "lib/model/io/field_numbers.hpp"
#include "lib/model/io/pieces.hpp"
#include "lib/support/system.hpp"
#include "lib/model/io/wire.hpp"
#include "lib/model/io/writer.hpp"

namespace onnxscope {
namespace {

/// What the file has in one list of its graph, by name.
using Stored = std::unordered_map<std::string_view, Field>;

Pieces node_pieces(const Node& node, const Model& model) {
  Pieces pieces;
  if (node.encoded.empty()) {
    pieces.append_owned(encode_node(node, model.tensor_names));
    return pieces;
  }
  const auto name = [&](TensorId id) { return id == kNoTensor ? std::string_view() : model.name_of(id); };
  for (const TensorId id : node.inputs) pieces.append_owned(bytes_field(field::node::kInput, name(id)));
  for (const TensorId id : node.outputs) pieces.append_owned(bytes_field(field::node::kOutput, name(id)));
  for (const Field& f : Fields(node.encoded)) {
    if (f.number != field::node::kInput && f.number != field::node::kOutput) pieces.append(f.whole);
  }
  return pieces;
}

/// One that has not changed keeps its bytes, and with them what DeclaredType does not hold.
void append_declarations(Pieces& pieces, int number, const std::vector<Declaration>& declarations, const Stored& stored,
                         const Model& model) {
  for (const auto& [tensor, type] : declarations) {
    const std::string_view name = model.name_of(tensor);
    const auto old = stored.find(name);
    if (old != stored.end() &&
        encode_type(decode_type(find_field(old->second.bytes, field::value_info::kType))) == encode_type(type)) {
      pieces.append(old->second.whole);
    } else {
      pieces.append_owned(bytes_field(number, encode_value_info(name, type)));
    }
  }
}

Pieces graph_pieces(const Model& model) {
  namespace part = field::graph;
  const Graph& graph = model.graph;
  Pieces pieces;
  for (const Node& node : graph.nodes) pieces.append_message(part::kNode, node_pieces(node, model));

  std::unordered_map<int, Stored> stored;
  Skimmer skimmer(*model.bytes, graph.encoded);
  for (const Field& f : Fields(graph.encoded)) {
    skimmer.passed(f.whole);
    if (f.number >= part::kInput && f.number <= part::kValueInfo) {
      stored[f.number].emplace(find_field(f.bytes, field::value_info::kName), f);
    } else if (f.number == part::kSparseInitializer) {
      stored[f.number].emplace(find_field(find_field(f.bytes, field::sparse_tensor::kValues), field::tensor::kName), f);
    } else if (f.number != part::kNode && f.number != part::kInitializer) {
      pieces.append(f.whole);
    }
  }
  for (const Initializer& initializer : graph.initializers) {
    if (initializer.constant.sparse_values) {
      pieces.append(stored[part::kSparseInitializer].at(model.name_of(initializer.tensor)).whole);
    } else {
      pieces.append_owned(field_header(part::kInitializer, initializer.constant.encoded.size()));
      pieces.append(initializer.constant.encoded);
    }
  }
  append_declarations(pieces, part::kInput, graph.inputs, stored[part::kInput], model);
  append_declarations(pieces, part::kOutput, graph.outputs, stored[part::kOutput], model);
  append_declarations(pieces, part::kValueInfo, graph.annotations, stored[part::kValueInfo], model);
  return pieces;
}

}  // namespace

std::vector<std::filesystem::path> write_edited(const Model& model, const std::filesystem::path& path) {
  Pieces pieces;
  pieces.append_owned(integer_field(field::model::kIrVersion, model.ir_version));
  bool has_opsets = false;
  for (const Field& f : Fields(model.bytes->view())) {
    has_opsets = has_opsets || f.number == field::model::kOpsetImport;
    if (f.number == field::model::kGraph) pieces.append_message(f.number, graph_pieces(model));
    if (f.number != field::model::kGraph && f.number != field::model::kIrVersion) pieces.append(f.whole);
  }
  if (!has_opsets) pieces.append_owned(bytes_field(field::model::kOpsetImport, encode_opset("", 1)));
  return pieces.write(model, path);
}

}  // namespace onnxscope
