#include "tests/support/graphs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "lib/model/io/loader.hpp"
#include "lib/model/io/writer.hpp"

namespace onnxscope {
namespace {

std::string outline(const Graph& graph, const Model& model) {
  const auto names = [&](const std::vector<TensorId>& ids) {
    std::vector<std::string_view> list;
    for (const TensorId id : ids) list.push_back(id == kNoTensor ? "-" : model.name_of(id));
    return fmt::format("{}", fmt::join(list, ", "));
  };
  std::vector<std::string> lines;
  for (const Node& node : graph.nodes) {
    std::string& line =
        lines.emplace_back(fmt::format("{} = {}({})", names(node.outputs), node.op, names(node.inputs)));
    for (const Attribute& attribute : node.attributes) {
      if (attribute.body() != nullptr) line += " { " + outline(*attribute.body(), model) + " }";
    }
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

}  // namespace

Op& TestGraph::op(std::string_view name) {
  for (Op& candidate : graph.ops()) {
    if (candidate.node->name == name) return candidate;
  }
  throw std::invalid_argument(fmt::format("there is no op {}", name));
}

Model TestGraph::saved() const {
  return parse_model(encode_model(to_model(graph)));
}

std::string outline(const Model& model) {
  return outline(model.graph, model);
}

std::string operators_of(const Graph& graph) {
  std::vector<std::string_view> names;
  for (const Node& node : graph.nodes) names.push_back(node.op);
  return fmt::format("{}", fmt::join(names, " "));
}

}  // namespace onnxscope
