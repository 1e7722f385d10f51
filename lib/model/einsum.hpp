// Einsum's equation, with a label for every axis.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace onnxscope {

/// A letter is its character code. The axes under an ellipsis are -1, -2, ... from the right.
using EinsumLabels = std::vector<int64_t>;

struct EinsumEquation {
  std::vector<EinsumLabels> inputs;
  EinsumLabels output;
};

/// Nothing if the equation does not fit inputs of these ranks.
std::optional<EinsumEquation> parse_einsum(std::string_view equation, std::span<const int64_t> ranks);

}  // namespace onnxscope
