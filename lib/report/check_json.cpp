#include "lib/report/check_report.hpp"
#include "lib/report/json.hpp"

namespace onnxscope {

std::string check_json(const std::string& model, const Placement& placement, const Gate& gate) {
  Json nodes = Json::array();
  for (const auto& [step, status] : placement.nodes) {
    nodes.push_back({{"name", path(*step)}, {"op", step->node->op}, {"status", to_string(status)}});
  }
  Json findings = Json::array();
  for (const Finding& finding : placement.findings) {
    findings.push_back({{"rule", finding.rule->id},
                        {"severity", gate.severity(finding)},
                        {"status", to_string(finding.status)},
                        {"node", finding.step != nullptr ? Json(path(*finding.step)) : Json()},
                        {"evidence", to_string(finding.rule->evidence)},
                        {"message", finding.message},
                        {"remedy", finding.rule->remedy}});
  }
  const TargetOptions& options = placement.options;
  const Json target = {{"name", placement.target},
                       {"device", options.device},
                       {"runtime_version", options.runtime_version},
                       {"precision", options.precision}};
  return to_text({{"schema", kJsonSchema},
                  {"model", model},
                  {"target", target},
                  {"verdict", to_string(gate.verdict(placement))},
                  {"partitions", placement.partitions},
                  {"findings", std::move(findings)},
                  {"nodes", std::move(nodes)}});
}

std::string check_json(const std::vector<std::string>& documents) {
  Json results = Json::array();
  for (const std::string& document : documents) results.push_back(Json::parse(document));
  return to_text({{"schema", kJsonSchema}, {"results", std::move(results)}});
}

}  // namespace onnxscope
