// All that ci checks of one model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/analyzed_model.hpp"
#include "lib/check/baseline.hpp"
#include "lib/project/project.hpp"

namespace onnxscope {

struct Base {
  std::string name;  // as the user gave it
  std::string commit;
};

struct ProjectModel {
  std::vector<CheckResult> targets;
  /// For each of those, the positions of the findings that the base did not have.
  std::vector<std::vector<size_t>> new_findings;
  /// The weights, the budgets and the comparison with the base. Missing if none of them is asked for.
  std::optional<CheckResult> limits;

  /// Once a baseline has been applied, because that can accept a new finding.
  std::vector<CheckResult> results() &&;
};

/// Throws InputError.
ProjectModel check_project_model(const std::string& path, const AnalyzedModel& opened, const ModelGroup& group,
                                 const std::optional<Base>& base);

}  // namespace onnxscope
