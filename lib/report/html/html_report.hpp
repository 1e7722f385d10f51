// One page that holds all that is known of a model, and needs no network.
#pragma once

#include <span>
#include <string>

#include "lib/check/gate.hpp"
#include "lib/report/graph/picture.hpp"

namespace onnxscope {

struct Drawing {
  std::string name;
  Picture picture;
  /// Empty if Graphviz could not draw it, and `why_missing` says why.
  std::string svg;
  std::string why_missing;
};

std::string html_report(const Profile& profile, std::span<const Placement> placements, const Gate& gate,
                        std::span<const Drawing> drawings, const std::string& check_command);

}  // namespace onnxscope
