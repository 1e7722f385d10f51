#include "lib/check/placement.hpp"

#include <algorithm>
#include <array>

namespace onnxscope {
namespace {

Verdict verdict_of(Status status, bool allow_fallback) {
  if (status == Status::Rejected || (status == Status::Fallback && !allow_fallback)) return Verdict::Fail;
  return status == Status::Uncertain ? Verdict::Uncertain : Verdict::Pass;
}

}  // namespace

std::string_view to_string(Status status) {
  constexpr std::array kNames = {"folded", "host", "supported", "uncertain", "fallback", "rejected"};
  return kNames.at(static_cast<size_t>(status));
}

std::string_view to_string(Evidence evidence) {
  constexpr std::array kNames = {"documented", "source", "log", "inferred"};
  return kNames.at(static_cast<size_t>(evidence));
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array kNames = {"pass", "uncertain", "fail"};
  return kNames.at(static_cast<size_t>(verdict));
}

Condition tightest(const Condition& a, const Condition& b) {
  Condition both = a && b;
  if (both.kind() != Condition::Kind::All) return both;
  std::vector<Condition> parts = both.parts();
  std::erase_if(parts, [&](const Condition& part) {
    return std::ranges::any_of(both.parts(), [&](const Condition& other) {
      const bool both_limits = part.kind() == Condition::Kind::NonNegative && other.kind() == part.kind();
      return both_limits && other.expr().sum() == part.expr().sum() && other.expr().offset() < part.expr().offset();
    });
  });
  return Condition::junction(Condition::Kind::All, std::move(parts));
}

size_t Placement::count(Status status) const {
  return std::ranges::count(nodes, status, &NodePlacement::status);
}

Verdict Gate::verdict(const Placement& placement) const {
  Verdict worst = Verdict::Pass;
  for (const Finding& finding : placement.findings) worst = std::max(worst, verdict_of(finding.status, allow_fallback));
  return worst;
}

bool Gate::passes(const Placement& placement) const {
  return verdict(placement) < (strict ? Verdict::Uncertain : Verdict::Fail);
}

std::string_view Gate::severity(const Finding& finding) const {
  if (verdict_of(finding.status, allow_fallback) == Verdict::Fail) return "error";
  return finding.status > Status::Supported ? "warning" : "note";
}

}  // namespace onnxscope
