#include "lib/rewrite/score.hpp"

namespace onnxscope::rewrite {

void PlacementScore::add(Status status, std::string_view op) {
  rejected += status == Status::Rejected ? 1 : 0;
  fallback += status == Status::Fallback ? 1 : 0;
  uncertain += status == Status::Uncertain ? 1 : 0;
  const bool is_product = op.starts_with("Conv") || op == "Gemm" || op == "MatMul";
  products_off_target += status == Status::Fallback && is_product ? 1 : 0;
}

PlacementScore score_nodes(const Placement& placement) {
  PlacementScore score;
  for (const NodePlacement& node : placement.nodes) score.add(node.own_status, node.op);
  return score;
}

PlacementScore score_model(const Placement& placement) {
  PlacementScore score = score_nodes(placement);
  for (const Finding& finding : placement.findings) {
    if (!finding.node) score.add(finding.status);
  }
  return score;
}

std::vector<size_t> nodes_to_rewrite(const Placement& placement) {
  // A node that is uncertain only because sizes are open has nothing to gain.
  std::vector<bool> is_in_doubt(placement.nodes.size());
  for (const Finding& finding : placement.findings) {
    if (finding.node && finding.status == Status::Uncertain && finding.supported_while.empty())
      is_in_doubt[*finding.node] = true;
  }
  std::vector<size_t> positions;
  for (size_t i = 0; i < placement.nodes.size(); ++i) {
    const NodePlacement& node = placement.nodes[i];
    const bool is_in_main_graph = node.step != nullptr && node.step->site.owner == nullptr;
    if (is_in_main_graph && (node.own_status >= Status::Fallback || is_in_doubt[i])) positions.push_back(i);
  }
  return positions;
}

}  // namespace onnxscope::rewrite
