#include "lib/check/targets.hpp"

#include <fmt/format.h>

#include <array>

#include "lib/check/dla/dla.hpp"
#include "lib/model/error.hpp"

namespace onnxscope {
namespace {

struct Target {
  std::string_view name;
  Placement (*place)(const Analysis&, const TargetOptions&);
};

constexpr std::array kTargets = {Target{.name = "dla", .place = dla::place}};

constexpr Rule kCannotRun = {
    .id = "model/cannot-run",
    .title = "The model cannot run at these sizes on any runtime",
    .evidence = Evidence::Documented,
    .remedy = "Run `onnxscope infer` with the same options to see the sizes that the model accepts.",
};

void reject_failing_node(const Failure& failure, Placement& placement) {
  const Step* outermost = failure.step;
  while (outermost->site.owner != nullptr) outermost = outermost->site.owner;
  for (NodePlacement& node : placement.nodes) {
    if (node.step == outermost) node.status = Status::Rejected;
  }
  const Finding finding{.rule = &kCannotRun, .status = Status::Rejected, .step = outermost, .message = failure.why};
  placement.findings.insert(placement.findings.begin(), finding);
}

}  // namespace

Placement check(const Analysis& analysis, std::string_view target, const TargetOptions& options) {
  std::vector<std::string> names;
  for (const auto& [name, place] : kTargets) {
    names.emplace_back(name);
    if (name != target) continue;
    Placement placement = place(analysis, options);
    placement.target = name;
    if (analysis.failure) reject_failing_node(*analysis.failure, placement);
    return placement;
  }
  throw InputError(fmt::format("there is no target '{}'; {}", target, suggest(target, names)));
}

}  // namespace onnxscope
