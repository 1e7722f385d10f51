#include "lib/profile/roofline.hpp"

#include <algorithm>

#include "lib/support/error.hpp"

namespace onnxscope {

void apply_roofline(Profile& profile, const Roofline& roofline) {
  const auto least_seconds = [](const Count& work, const std::optional<double>& rate) {
    const auto amount = work.smallest().number();
    if (!amount) throw InputError("a bound on time needs the input sizes; give them with --shape or --dim");
    return rate ? static_cast<double>(*amount) / *rate : 0;
  };
  for (NodeCost& node : profile.nodes) {
    Costs& costs = node.costs;
    const double computing =
        least_seconds(costs.macs.count * 2 + costs.other_ops.count, roofline.operations_per_second);
    const double moving = least_seconds(costs.bytes_read.count + costs.bytes_written.count, roofline.bytes_per_second);
    costs.seconds = std::max(computing, moving);
    costs.memory_bound_seconds = moving > computing ? moving : 0;
  }
  profile.add_up();
}

}  // namespace onnxscope
