// Limits for CI. A budget passes only if the figure is shown to be within it at every accepted size.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/profile/profile.hpp"

namespace onnxscope {

struct Budgets {
  std::optional<Wide> macs;
  std::optional<Wide> params;
  std::optional<Wide> memory;  // peak activation bytes
};

struct BudgetResult {
  std::string_view name;
  Wide budget = 0;
  /// The most that the figure can be; missing if that is not known, and `why_unknown` says why.
  std::optional<Wide> most;
  std::string_view why_unknown;

  bool passes() const { return most && *most <= budget; }
};

std::vector<BudgetResult> check_budgets(const Profile& profile, const Budgets& budgets);

/// "30M", "4.5G", "512MiB" or "1e9". Throws InputError.
Wide parse_quantity(std::string_view text, bool bytes);

}  // namespace onnxscope
