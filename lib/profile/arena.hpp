// One buffer for all activations, in which tensors that are never live together share their place.
#pragma once

#include <optional>

#include "lib/profile/memory.hpp"

namespace onnxscope {

inline constexpr int64_t kArenaAlignment = 64;

/// The size of the smaller of two plans. Nothing unless every size is a number or has one as its bound.
std::optional<Wide> plan_arena(const Timeline& timeline);

}  // namespace onnxscope
