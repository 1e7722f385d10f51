// What check and ci do with their results.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "apps/commands.hpp"

namespace onnxscope {

/// Throws InputError if it is missing and is not about to be written, or if the report would overwrite it.
Baseline open_baseline(const std::string& path, const ReportOptions& options);
/// Updates the file if that is asked, and marks the findings that it lists.
void apply_baseline(Baseline& baseline, std::span<CheckResult> results, const ReportOptions& options, Console& console);

/// Writes the report, and says whether every result passes its gate.
bool report_results(CheckResults results, const ReportOptions& options, bool as_list, Console& console);

/// A finding for each part of the weights that is missing.
std::vector<Finding> weight_findings(const Model& model);

}  // namespace onnxscope
