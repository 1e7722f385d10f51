#include "lib/report/check/check_json.hpp"

#include <fmt/format.h>

#include "lib/report/check/check_parts.hpp"

namespace onnxscope {
namespace {

Json to_json(const Finding& finding, const Placement& placement, const Gate& gate) {
  return {{"rule", finding.rule->id},
          {"severity", gate.severity(finding)},
          {"status", to_string(finding.status)},
          {"node", finding.node ? Json(placement.nodes[*finding.node].name) : Json()},
          {"evidence", to_string(finding.rule->evidence)},
          {"message", finding.full_message()},
          {"runtime_message", or_null(finding.log)},
          {"supported_while", or_null(finding.supported_while)},
          {"remedy", finding.rule->remedy},
          {"fixable", finding.is_fixable},
          {"in_baseline", finding.is_known}};
}

Json crossing_list(const Crossings& crossings) {
  Json list = Json::array();
  for (const CrossingTensor& tensor : crossings.tensors) {
    list.push_back({{"name", tensor.name},
                    {"type", tensor.type},
                    {"leaves_target", tensor.leaves_target},
                    {"bytes", tensor.bytes ? to_json(Count::of(*tensor.bytes)) : Json()}});
  }
  return list;
}

}  // namespace

Json summary_json(const Placement& placement, const Gate& gate) {
  const TargetOptions& options = placement.options;
  const Crossings& crossings = placement.crossings;
  // The keys of these options are there for every target.
  Json target = {{"name", placement.target},
                 {"device", nullptr},
                 {"runtime_version", or_null(options.runtime_version)},
                 {"precision", nullptr},
                 {"storage", nullptr}};
  for (const auto& [option, choice] : options.choices) target[option] = choice;
  for (const std::string& flag : options.flags) target[flag] = true;
  return {{"target", std::move(target)},
          {"verdict", to_string(gate.verdict(placement))},
          {"partitions", placement.partitions},
          {"on_target",
           {{"nodes", placement.node_share()}, {"macs", placement.macs ? Json(placement.macs->on_target()) : Json()}}},
          {"crossings",
           {{"tensors", crossings.tensors.size()},
            {"bytes", crossings.bytes ? to_json(Count::of(*crossings.bytes)) : or_null(crossings.formula)},
            {"list", crossing_list(crossings)}}},
          {"build_command", or_null(placement.build_command)}};
}

Json findings_json(const Placement& placement, const Gate& gate) {
  Json findings = Json::array();
  for (const Finding& finding : placement.findings) findings.push_back(to_json(finding, placement, gate));
  return findings;
}

std::string check_json(CheckResults results, bool as_list) {
  Json documents = Json::array();
  Json limits = Json::array();
  for (const auto& [model, placement, gate, is_about_target, remarks] : results) {
    if (!is_about_target) {
      limits.push_back({{"model", model},
                        {"verdict", to_string(gate.verdict(placement))},
                        {"findings", findings_json(placement, gate)},
                        {"remarks", remarks}});
      continue;
    }
    Json nodes = Json::array();
    for (const NodePlacement& node : placement.nodes) {
      Json& entry = nodes.emplace_back(Json::object());
      append(entry, "name", node.name);
      append(entry, "op", node.op);
      append(entry, "status", to_string(node.status));
      append(entry, "partition", node.partition ? Json(*node.partition) : Json());
    }
    Json& document = documents.emplace_back(Json{{"schema", kJsonSchema}, {"model", model}});
    document.update(summary_json(placement, gate));
    append(document, "findings", findings_json(placement, gate));
    append(document, "nodes", std::move(nodes));
  }
  if (!as_list) return to_text(documents.at(0));
  Verdict worst = Verdict::Pass;
  for (const CheckResult& result : results) worst = std::max(worst, result.verdict());
  Json document = {{"schema", kJsonSchema}, {"verdict", to_string(worst)}, {"results", std::move(documents)}};
  if (!limits.empty()) append(document, "limits", std::move(limits));
  return to_text(document);
}

}  // namespace onnxscope
