// Whether a placement is good enough.
#pragma once

#include "lib/check/placement.hpp"

namespace onnxscope {

enum class Verdict : uint8_t { Pass, Uncertain, Fail };

std::string_view to_string(Verdict verdict);

struct Gate {
  bool allow_fallback = false;
  bool strict = false;
  std::optional<double> min_on_target;  // of the MACs, from 0 to 1
  std::optional<size_t> max_partitions;

  /// Adds a finding for each of the two limits that is broken or cannot be decided.
  void apply_limits(Placement& placement) const;

  Verdict verdict(const Finding& finding) const;
  Verdict verdict(const Placement& placement) const;
  bool passes(const Finding& finding) const { return passes(verdict(finding)); }
  bool passes(const Placement& placement) const { return passes(verdict(placement)); }
  /// "error" for what fails the gate, "warning" for what might, and else "note".
  std::string_view severity(const Finding& finding) const;

 private:
  bool passes(Verdict verdict) const { return verdict < (strict ? Verdict::Uncertain : Verdict::Fail); }
};

/// From "95%" or "0.95". Throws InputError, which names `option`.
double parse_share(std::string_view option, std::string_view text);
/// The same, for a share that cannot be above 100%.
double parse_share_of_whole(std::string_view option, std::string_view text);

}  // namespace onnxscope
