// Pairs the nodes of two versions of a model, whatever became of their names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/profile/profile.hpp"

namespace onnxscope {

/// For each node of `after`, the position of its counterpart in `before`.
std::vector<std::optional<size_t>> match_nodes(const Profile& before, const Profile& after);

/// All that makes a node what it is, but names: "Conv group=1 (float[1, 3, 8, 8], ...) -> float[1, 8, 6, 6]".
std::string signature_of(const Step& step);

}  // namespace onnxscope
