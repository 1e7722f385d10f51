#include "lib/profile/budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

constexpr std::string_view kUnbounded = "it grows with a size that has no limit; give --shape, --dim or --max-shape";

std::optional<double> unit_size(std::string unit, bool bytes) {
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (bytes && unit.ends_with('B')) unit.pop_back();
  if (!bytes && unit == "B") unit = "G";  // as in "a 7B model"
  if (unit.empty()) return 1;
  const size_t power = std::string_view("KMGTPE").find(unit.front());
  const bool binary = bytes && unit.substr(1) == "I";
  if (power == std::string_view::npos || (unit.size() > 1 && !binary)) return std::nullopt;
  return std::pow(binary ? 1024.0 : 1000.0, static_cast<double>(power + 1));
}

}  // namespace

std::vector<BudgetResult> check_budgets(const Profile& profile, const Budgets& budgets) {
  std::vector<BudgetResult> results;
  if (budgets.macs) {
    const Figure& macs = profile.total.macs;
    results.push_back({.name = "macs",
                       .budget = *budgets.macs,
                       .most = macs.complete ? macs.count.limit() : std::nullopt,
                       .why_unknown = macs.complete ? kUnbounded : "some nodes cannot be counted"});
  }
  if (budgets.params) results.push_back({.name = "params", .budget = *budgets.params, .most = profile.total.params});
  if (budgets.memory) {
    const auto largest = profile.timeline.at_limit();
    results.push_back(
        {.name = "memory",
         .budget = *budgets.memory,
         .most = largest ? find_peak(*largest).bytes.number() : std::nullopt,
         .why_unknown = profile.timeline.unsized.empty() ? kUnbounded : "the size of some tensors is not known"});
  }
  return results;
}

Wide parse_quantity(std::string_view text, bool bytes) {
  double number = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const auto unit = unit_size(std::string(end, text.data() + text.size()), bytes);
  const bool in_range = unit && number >= 0 && number * *unit < 1e37;
  if (!in_range) {
    throw InputError(fmt::format("'{}' is not a quantity such as {}", text, bytes ? "512MiB or 2GB" : "30M or 4.5G"));
  }
  return static_cast<Wide>(std::round(number * *unit));
}

}  // namespace onnxscope
