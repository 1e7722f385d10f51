// The parts of check's JSON that other commands repeat.
#pragma once

#include "lib/check/gate.hpp"
#include "lib/report/format/json.hpp"

namespace onnxscope {

/// The target, the verdict and the shares.
Json summary_json(const Placement& placement, const Gate& gate);
Json findings_json(const Placement& placement, const Gate& gate);

}  // namespace onnxscope
