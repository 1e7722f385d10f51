#include "lib/model/io/writer.hpp"

#include <onnx/onnx_pb.h>

#include <map>

#include "lib/model/io/decode_value.hpp"
#include "lib/model/io/field_numbers.hpp"
#include "lib/model/io/pieces.hpp"
#include "lib/support/system.hpp"
#include "lib/model/io/wire.hpp"

namespace onnxscope {
namespace {

void set_tensor_type(onnx::TypeProto::Tensor& proto, const DeclaredType& type) {
  proto.set_elem_type(static_cast<int>(type.dtype));
  if (!type.shape) return;
  onnx::TensorShapeProto& shape = *proto.mutable_shape();
  if (shape.dim_size() != std::ssize(*type.shape)) shape.clear_dim();
  int axis = 0;
  for (const DeclaredDim& dim : *type.shape) {
    auto& entry = axis < shape.dim_size() ? *shape.mutable_dim(axis) : *shape.add_dim();
    entry.clear_value();
    if (dim.size) entry.set_dim_value(*dim.size);
    if (!dim.size && !dim.name.empty()) entry.set_dim_param(dim.name);
    ++axis;
  }
}

void set_type(onnx::TypeProto& whole, const DeclaredType& type) {
  onnx::TypeProto* proto = &whole;
  if (type.optional) proto = proto->mutable_optional_type()->mutable_elem_type();
  if (type.kind == ValueKind::Sequence) proto = proto->mutable_sequence_type()->mutable_elem_type();
  set_tensor_type(*proto->mutable_tensor_type(), type);
}

class Encoder {
 public:
  Encoder(const Model& model, const Annotations& annotations) : model_(model), annotations_(annotations) {}

  Pieces encode_model() { return with_graph(model_.bytes->view(), field::model::kGraph, model_.graph); }

 private:
  Pieces with_graph(std::string_view message, int number, const Graph& graph) {
    Pieces pieces;
    for (const Field& f : Fields(message)) {
      if (f.number == number) {
        pieces.append_message(number, encode_graph(graph));
      } else {
        pieces.append(f.whole);
      }
    }
    return pieces;
  }

  Pieces encode_node(const Node& node) {
    Pieces pieces;
    auto attribute = node.attributes.begin();
    for (const Field& f : Fields(node.encoded)) {
      const std::shared_ptr<const Graph>* body = nullptr;
      if (f.number == field::node::kAttribute) body = std::get_if<std::shared_ptr<const Graph>>(&attribute++->value);
      if (body != nullptr) {
        pieces.append_message(f.number, with_graph(f.bytes, field::attribute::kGraph, **body));
      } else {
        pieces.append(f.whole);
      }
    }
    return pieces;
  }

  /// `old` may be empty. Its other fields, such as a doc string, are kept.
  void append_value_info(Pieces& pieces, int number, TensorId tensor, std::string_view old) {
    const auto annotation = annotations_.find(tensor);
    if (annotation == annotations_.end() && old.empty()) return;
    Pieces message;
    if (annotation == annotations_.end()) {
      message.append(old);
    } else {
      onnx::ValueInfoProto proto;
      if (!proto.ParseFromString(old)) throw InputError("a type annotation in the model is damaged");
      proto.set_name(model_.name_of(tensor));
      set_type(*proto.mutable_type(), annotation->second);
      message.append_owned(proto.SerializeAsString());
    }
    pieces.append_message(number, std::move(message));
  }

  Pieces encode_graph(const Graph& graph) {
    std::map<std::string_view, TensorId> interface;
    for (const Declaration& input : graph.inputs) interface.emplace(model_.name_of(input.tensor), input.tensor);
    for (const Declaration& output : graph.outputs) interface.emplace(model_.name_of(output.tensor), output.tensor);

    Pieces pieces;
    for (const Node& node : graph.nodes) pieces.append_message(field::graph::kNode, encode_node(node));

    std::map<std::string_view, std::string_view> old_annotations;
    Skimmer skimmer(*model_.bytes, graph.encoded);
    for (const Field& f : Fields(graph.encoded)) {
      skimmer.passed(f.whole);
      const bool declares = f.number >= field::graph::kInput && f.number <= field::graph::kValueInfo;
      const std::string_view name = declares ? find_field(f.bytes, field::value_info::kName) : std::string_view();
      if (const auto found = interface.find(name); found != interface.end()) {
        append_value_info(pieces, f.number, found->second, f.bytes);
      } else if (f.number == field::graph::kValueInfo) {
        old_annotations[name] = f.bytes;
      } else if (f.number != field::graph::kNode) {
        pieces.append(f.whole);
      }
    }
    for (const Node& node : graph.nodes) {
      for (const TensorId output : node.outputs) {
        if (output == kNoTensor || interface.contains(model_.name_of(output))) continue;
        const auto old = old_annotations.extract(model_.name_of(output));
        append_value_info(pieces, field::graph::kValueInfo, output, old ? old.mapped() : std::string_view());
      }
    }
    for (const auto& [name, old] : old_annotations) append_value_info(pieces, field::graph::kValueInfo, kNoTensor, old);
    return pieces;
  }

  const Model& model_;
  const Annotations& annotations_;
};

}  // namespace

std::vector<std::filesystem::path> write_annotated(const Model& model, const Annotations& annotations,
                                                   const std::filesystem::path& path) {
  return Encoder(model, annotations).encode_model().write(model, path);
}

}  // namespace onnxscope
