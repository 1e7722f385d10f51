#include "lib/check/restriction.hpp"

#include <algorithm>
#include <stdexcept>

namespace onnxscope {

const Restriction& find_restriction(std::span<const Restriction> restrictions, std::string_view text) {
  const auto found = std::ranges::find(restrictions, text, &Restriction::text);
  if (found == restrictions.end()) throw std::logic_error(fmt::format("no test is written for '{}'", text));
  return *found;
}

std::optional<std::string> violation(const Inspection& at, const Restriction& restriction, const Rule& rule) {
  if (restriction.test == nullptr || at.op().is_blank()) return std::nullopt;
  Outcome outcome = restriction.test(at);
  if (!at.breaks(rule, outcome.holds)) return std::nullopt;
  return outcome.actual.empty() ? at.describe_for(restriction.text) : std::move(outcome.actual);
}

}  // namespace onnxscope
