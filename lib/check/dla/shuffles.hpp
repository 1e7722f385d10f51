// TensorRT merges adjacent reshapes and transposes into one layer, and erases that if it changes nothing.
#pragma once

#include <vector>

#include "lib/check/dla/layer.hpp"

namespace onnxscope::dla {

/// The shuffles that are merged with `step`, starting with it. Empty if it is none, or continues an earlier one.
std::vector<const Step*> shuffle_chain(const Step& step, const Readers& readers);

bool is_erased(const std::vector<const Step*>& chain, const Readers& readers);

}  // namespace onnxscope::dla
