#include "lib/check/expansion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/infer/analyze.hpp"
#include "lib/support/error.hpp"
#include "lib/model/io/function_body.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/model/schema.hpp"

namespace onnxscope {
namespace {

/// Equal formulas get equal names, which is all that a body can rely on.
Argument argument_for(const Tensor* tensor, RuntimeGraph& graph, std::vector<Dim>& formulas) {
  if (tensor == nullptr) return {};
  const Value& value = tensor->value;
  DeclaredType type{.kind = value.kind, .optional = value.present.has_value(), .dtype = value.dtype};
  if (!value.shape) return {.type = type};
  type.shape.emplace();
  for (const Dim& dim : *value.shape) {
    const size_t position = std::ranges::find(formulas, dim) - formulas.begin();
    if (position == formulas.size()) formulas.push_back(dim);
    type.shape->push_back({.size = dim.constant(), .name = dim.is_constant() ? "" : fmt::format("d{}", position)});
  }
  const bool may_be_a_shape = is_integer(value.dtype) && value.shape->rank() <= 1 && value.elements;
  const auto numbers = may_be_a_shape ? graph.numbers(tensor) : std::nullopt;
  const auto fits = [](double number) { return std::abs(number) < 0x1p53; };
  if (!numbers || !std::ranges::all_of(*numbers, fits)) return {.type = type};
  return {.type = type, .integers = std::vector<int64_t>(numbers->begin(), numbers->end())};
}

}  // namespace

const Expansion* Expander::expand(const Op& op, RuntimeGraph& graph) {
  const Schema* schema = find_schema(op.node->domain, op.node->op, op.opset);
  if (schema == nullptr || schema->body_since == 0 || op.opset < schema->body_since) return nullptr;
  static const Expansion kUnexamined;
  // Such a body is made of the node's own, whose ops are placed one by one.
  if (op.is_blank() || op.node->has_bodies()) return &kUnexamined;

  std::vector<Argument> arguments;
  std::vector<Dim> formulas;
  for (const Tensor* input : op.inputs) arguments.push_back(argument_for(input, graph, formulas));
  const auto [entry, is_new] = known_.try_emplace(lone_node_model(*op.node, op.opset, arguments));
  if (is_new) entry->second = place_body(entry->first, graph.infer_rules());
  return entry->second ? &*entry->second : nullptr;
}

std::optional<Expansion> Expander::place_body(const std::string& lone_node, const InferRules& rules) const try {
  auto bytes = expand_lone_node(lone_node);
  if (!bytes) return std::nullopt;
  const Model model = parse_model(std::move(*bytes));
  const Analysis analysis = analyze(model, rules);
  RuntimeGraph body(analysis, rules);
  for (Op& op : body.remaining()) {
    if (op.is("Constant")) body.fold(op);
  }
  place_(body);

  Expansion worst;
  for (const Op& op : body.remaining()) {
    const auto cause = std::ranges::find(op.findings, op.status, &Finding::status);
    if (op.status <= worst.status || cause == op.findings.end()) continue;
    worst = {.status = op.status, .op = std::string(op.node->op), .message = cause->message, .log = cause->log};
  }
  return worst;
} catch (const InputError& error) {
  return Expansion{.status = Status::Uncertain, .op = "a node", .message = error.what()};
}

}  // namespace onnxscope
