// The causes that a finding can have.
#pragma once

#include <cstdint>
#include <string_view>

namespace onnxscope {

enum class Evidence : uint8_t { Documented, Source, Log, Inferred, Observed };

std::string_view to_string(Evidence evidence);

struct Rule {
  /// Stable: users' scripts and baselines name it.
  std::string_view id;
  std::string_view title;
  Evidence evidence = Evidence::Documented;
  std::string_view why;
  std::string_view remedy;
  std::string_view source;
  /// It is a warning, not a note, where it leaves a node supported.
  bool warns = false;
  /// The same operator may pass it at another opset.
  bool depends_on_opset = false;
  /// Giving all sizes ends it.
  bool is_about_open_sizes = false;
};

}  // namespace onnxscope
