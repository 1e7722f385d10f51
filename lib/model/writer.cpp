#include "lib/model/writer.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <deque>
#include <map>

#include "lib/model/constant_reader.hpp"
#include "lib/model/decode_value.hpp"
#include "lib/model/field_numbers.hpp"
#include "lib/model/system.hpp"
#include "lib/model/wire.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = size_t{4} << 20U;

/// A message as the pieces that it consists of, so that weights stay in the mapped file until they are written.
struct Pieces {
  std::vector<std::string_view> list;
  size_t size = 0;

  void append(std::string_view piece) {
    list.push_back(piece);
    size += piece.size();
  }
};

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
  void append_message(Pieces& whole, int number, const Pieces& message) {
    whole.append(strings_.emplace_back(field_header(number, message.size)));
    for (const std::string_view piece : message.list) whole.append(piece);
  }

  Pieces with_graph(std::string_view message, int number, const Graph& graph) {
    Pieces pieces;
    for (const Field& f : Fields(message)) {
      if (f.number == number) {
        append_message(pieces, number, encode_graph(graph));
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
        append_message(pieces, f.number, with_graph(f.bytes, field::attribute::kGraph, **body));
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
      message.append(strings_.emplace_back(proto.SerializeAsString()));
    }
    append_message(pieces, number, message);
  }

  Pieces encode_graph(const Graph& graph) {
    std::map<std::string_view, TensorId> interface;
    for (const Declaration& input : graph.inputs) interface.emplace(model_.name_of(input.tensor), input.tensor);
    for (const Declaration& output : graph.outputs) interface.emplace(model_.name_of(output.tensor), output.tensor);

    Pieces pieces;
    for (const Node& node : graph.nodes) append_message(pieces, field::graph::kNode, encode_node(node));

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
  std::deque<std::string> strings_;
};

void stream(OutputFile& file, const std::vector<std::string_view>& pieces, const FileBytes& source) {
  size_t unreleased = 0;
  for (const std::string_view bytes : pieces) {
    for (size_t at = 0; at < bytes.size(); at += kChunkBytes) {
      const std::string_view chunk = bytes.substr(at, kChunkBytes);
      file.write(chunk);
      unreleased += chunk.size();
      if (unreleased < kChunkBytes) continue;
      source.release(source.view());
      unreleased = 0;
    }
  }
}

bool same_contents(const FileBytes& a, const FileBytes& b) {
  if (a.view().size() != b.view().size()) return false;
  for (size_t at = 0; at < a.view().size(); at += kChunkBytes) {
    const std::string_view left = a.view().substr(at, kChunkBytes);
    const std::string_view right = b.view().substr(at, kChunkBytes);
    if (left != right) return false;
    a.release(left);
    b.release(right);
  }
  return true;
}

/// Runtimes read external data only from the model's own folder, and some refuse links, so it has to be a copy.
std::vector<fs::path> copy_data_files(const Model& model, const fs::path& path) {
  std::vector<fs::path> copies;
  for (const std::string_view location : model.data_files) {
    const fs::path from = data_file_path(model, location);
    const fs::path to = path.parent_path() / fs::path(location).lexically_normal();
    std::error_code ignored;
    if (fs::weakly_canonical(to, ignored) == fs::weakly_canonical(path, ignored) ||
        fs::equivalent(from, path, ignored)) {
      throw InputError(fmt::format("{} is the name of the model's external data; choose another", path.string()));
    }
    if (!fs::is_regular_file(from, ignored) || fs::equivalent(from, to, ignored)) continue;
    const FileBytes data(from);
    if (fs::exists(to, ignored)) {
      if (same_contents(data, FileBytes(to))) continue;
      throw InputError(fmt::format("the model's external data belongs in {}, which holds something else", to.string()));
    }
    fs::create_directories(to.parent_path(), ignored);
    OutputFile copy(to);
    stream(copy, {data.view()}, data);
    copy.commit();
    copies.push_back(to);
  }
  return copies;
}

}  // namespace

std::vector<fs::path> write_annotated(const Model& model, const Annotations& annotations, const fs::path& path) {
  Encoder encoder(model, annotations);
  const Pieces pieces = encoder.encode_model();
  if (pieces.size > INT32_MAX) {
    throw InputError("with annotations the model would pass protobuf's limit of 2 GB; store its weights externally");
  }
  OutputFile file(path);
  std::vector<fs::path> copies = copy_data_files(model, path);
  stream(file, pieces.list, *model.bytes);
  file.commit();
  return copies;
}

}  // namespace onnxscope
