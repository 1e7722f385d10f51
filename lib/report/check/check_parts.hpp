// What the forms of check's report share.
#pragma once

#include <string>
#include <vector>

#include "lib/report/check/check_report.hpp"
#include "lib/report/format/table.hpp"

namespace onnxscope {

/// The findings of one rule with one outcome.
struct FindingGroup {
  std::vector<const Finding*> findings;

  const Finding& first() const { return *findings.front(); }
  const Rule& rule() const { return *first().rule; }
};

/// The worst first, and those in the baseline last; otherwise in the order of the model.
std::vector<FindingGroup> by_cause(const Placement& placement);
/// "40 nodes fall back to the GPU"
std::string consequence(const Placement& placement, const FindingGroup& group);
/// "/se/Mul (Mul)", or nothing for the whole model.
std::string node_label(const Placement& placement, const Finding& finding);
/// A line for each of the first `most` findings, and one for the rest.
std::vector<std::string> finding_lines(const Placement& placement, const FindingGroup& group, size_t most);
std::string remedy_of(const FindingGroup& group, const Placement& placement);

/// "122 nodes: 120 supported, 1 folded, 1 fallback."
std::string count_line(const Placement& placement);
/// "On the target: 99.2% of the nodes and 100% of the MACs, in 2 partitions; ..."
std::string share_line(const Placement& placement);
/// "?" if it is not known.
std::string mac_share_text(const Placement& placement);
/// Never 100% or 0% for a share that is not.
std::string share_text(double share);

std::string_view verdict_label(Verdict verdict);
Tone tone_of(Verdict verdict);

/// The results of each model.
std::vector<CheckResults> by_model(CheckResults results);
/// The first of them, which are about targets.
CheckResults about_targets(CheckResults results);
/// "dml", or "dml@1.22" if the results have several versions of it.
std::string target_label(const CheckResult& result, CheckResults results);
/// A row for each target.
Table verdict_matrix(CheckResults results);
/// A row for each operator that some target does not support, and a column for each target.
Table operator_matrix(CheckResults results);

}  // namespace onnxscope
