#include "lib/check/expansion.hpp"

#include <algorithm>
#include <array>

#include "lib/graph/fragment.hpp"
#include "lib/infer/analyze.hpp"
#include "lib/model/io/function_body.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/model/io/writer.hpp"
#include "lib/model/schema.hpp"
#include "lib/support/error.hpp"

namespace onnxscope {

const Expansion* Expander::expand(const Inspection& node) {
  const Op& op = node.op();
  const Schema* schema = find_schema(op.node->domain, op.node->op, op.opset);
  if (schema == nullptr || schema->body_since == 0 || op.opset < schema->body_since) return nullptr;
  static const Expansion kUnexamined;
  // With a subgraph, the function body consists of that subgraph's nodes, which are placed one by one.
  if (op.is_unanalyzed() || op.node->has_subgraphs()) return &kUnexamined;

  const Model alone = fragment_model(node.graph(), std::array{&op}, KeptContents::ShapeLike);
  const auto [entry, is_new] = known_.try_emplace(encode_model(alone));
  if (is_new) entry->second = place_body(entry->first, node.context().infer_rules);
  return entry->second ? &*entry->second : nullptr;
}

std::optional<Expansion> Expander::place_body(const std::string& one_node_model, const InferRules& rules) const try {
  auto bytes = expand_only_node(one_node_model);
  if (!bytes) return std::nullopt;
  const Model model = parse_model(std::move(*bytes));
  const Analysis analysis = analyze(model, rules);
  CheckContext body(analysis, rules);
  for (Op& op : body.graph.live_ops()) {
    if (op.is("Constant")) body.graph.fold(op);
  }
  place_(body);

  Expansion worst;
  for (const Op& op : body.graph.live_ops()) {
    const std::span<const Finding> findings = body.diagnostics.findings(op);
    const auto cause = std::ranges::find(findings, body.status(op), &Finding::status);
    if (body.status(op) <= worst.status || cause == findings.end()) continue;
    worst = {.status = cause->status, .op = std::string(op.node->op), .message = cause->message, .log = cause->log};
  }
  return worst;
} catch (const InputError& error) {
  return Expansion{.status = Status::Uncertain, .op = "a node", .message = error.what()};
}

}  // namespace onnxscope
