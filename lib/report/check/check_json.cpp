#include "lib/report/check/check_json.hpp"

#include <fmt/format.h>

#include <cctype>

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

/// A path as a URI reference.
std::string uri_of(const std::string& given) {
  const std::filesystem::path path = std::filesystem::path(given).lexically_normal();
  const std::string drive = path.root_name().string();
  std::string uri = path.has_root_directory() ? "file://" : "";
  if (!drive.empty()) uri += '/' + drive;
  for (const unsigned char c : path.generic_string().substr(drive.size())) {
    const bool is_plain =
        std::isalnum(c) != 0 || std::string_view("/-._~").find(static_cast<char>(c)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

/// SARIF reads brackets in a message as links, and braces as placeholders.
std::string sarif_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    if (c == '{' || c == '}') escaped += c;
    escaped += c;
  }
  return escaped;
}

Json sarif_rule(const Rule& rule) {
  return {{"id", rule.id},
          {"shortDescription", {{"text", rule.title}}},
          {"fullDescription", {{"text", rule.why}}},
          {"help", {{"text", rule.remedy}}},
          {"properties", {{"evidence", to_string(rule.evidence)}, {"source", rule.source}}}};
}

Json sarif_result(const CheckResult& result, const Finding& finding, const Gate& gate) {
  const Placement& placement = result.placement;
  const std::string node = finding.node ? placement.nodes[*finding.node].name : "";
  // Code scanning wants a region, though a model has no lines.
  Json location = {
      {"physicalLocation", {{"artifactLocation", {{"uri", uri_of(result.model)}}}, {"region", {{"startLine", 1}}}}}};
  if (finding.node) location["logicalLocations"] = Json::array({{{"name", node}, {"kind", "element"}}});
  const std::string subject = finding.node ? node_label(placement, finding) : "The model";
  Json entry = {
      {"ruleId", finding.rule->id},
      {"level", gate.severity(finding)},
      {"message",
       {{"text", sarif_text(fmt::format("{} on {}: {}", subject, placement.target, finding.full_message()))}}},
      {"locations", Json::array({location})},
      {"partialFingerprints", {{"onnxscope/v1", fmt::format("{}:{}:{}", placement.target, finding.rule->id, node)}}}};
  if (finding.is_known) entry["suppressions"] = Json::array({{{"kind", "external"}}});
  return entry;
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

std::string check_json(CheckResults results, const Gate& gate, bool as_list) {
  Json documents = Json::array();
  for (const auto& [model, placement] : results) {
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
  return to_text({{"schema", kJsonSchema}, {"results", std::move(documents)}});
}

std::string check_sarif(CheckResults results, const Gate& gate, std::string_view tool_version) {
  std::map<std::string_view, const Rule*> used;
  Json entries = Json::array();
  for (const CheckResult& result : results) {
    for (const Finding& finding : result.placement.findings) {
      used.emplace(finding.rule->id, finding.rule);
      entries.push_back(sarif_result(result, finding, gate));
    }
  }
  Json rules = Json::array();
  for (const auto& [id, rule] : used) rules.push_back(sarif_rule(*rule));
  const Json driver = {{"name", "onnxscope"}, {"version", tool_version}, {"rules", std::move(rules)}};
  const Json run = {{"tool", {{"driver", driver}}}, {"results", std::move(entries)}};
  return to_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({run})}});
}

}  // namespace onnxscope
