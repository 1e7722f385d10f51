// The results of `check`.
#pragma once

#include <string>
#include <vector>

#include "lib/check/placement.hpp"
#include "lib/report/text.hpp"

namespace onnxscope {

/// The verdict, then the findings by cause. `all` lists every node of each.
std::string check_text(const std::string& model, const Placement& placement, const Gate& gate, const Style& style,
                       bool all);
std::string check_json(const std::string& model, const Placement& placement, const Gate& gate);
/// Wraps the results of several models.
std::string check_json(const std::vector<std::string>& documents);

}  // namespace onnxscope
