#include "lib/targets/file/rules.hpp"
#include "lib/targets/file/target_file.hpp"

namespace onnxscope {
namespace {

void apply_entry(const Inspection& node, const ListedOperator& listed) {
  Diagnostics& diagnostics = node.context().diagnostics;
  diagnostics.reset(node.op());
  if (listed.status == Status::Host) diagnostics.keep_on_host(node.op());
  if (listed.status > Status::Supported) {
    const std::string unexplained =
        fmt::format("{} is listed as {}", node.node().qualified_op(), to_string(listed.status));
    node.report(kUnlistedOperator, listed.status, listed.note.empty() ? unexplained : listed.note);
  } else if (!listed.note.empty()) {
    node.note(kListedLimit, listed.note);
  }
  if (!is_on_target(listed.status)) return;
  for (const Requirement& requirement : listed.requirements) {
    node.guarded([&] {
      if (auto message = requirement.violation(node, kListedLimit)) node.refuse(kListedLimit, std::move(*message));
    });
  }
}

}  // namespace

void apply_target_file(const TargetFile& file, CheckContext& context) {
  const LimitPolicy policy{.violation = file.fallback_device.empty() ? Status::Rejected : Status::Fallback};
  for (Op& op : context.graph.live_ops()) {
    const Inspection node(context, op, policy);
    const auto listed = file.operators.find(op.node->qualified_op());
    const bool is_folded = op.is("Constant") || (file.folds && !op.is_unanalyzed() && op.origin() <= *file.folds);
    if (file.base == nullptr && is_folded) {
      context.graph.fold(op);
    } else if (listed != file.operators.end()) {
      apply_entry(node, listed->second);
    } else if (file.base == nullptr) {
      node.refuse(kUnlistedOperator, fmt::format("{} is not listed", op.node->qualified_op()));
    }
  }
}

}  // namespace onnxscope
