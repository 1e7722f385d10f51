// Scales in the text format of TensorRT's calibration cache.
#pragma once

#include <span>
#include <string>

#include "lib/check/version.hpp"
#include "lib/rewrite/fix.hpp"

namespace onnxscope {

struct CalibrationCache {
  std::string text;
  size_t scale_count = 0;
};

/// With the scales of those tensors that are still in one of the models.
CalibrationCache calibration_cache(std::span<const rewrite::TensorScale> scales, std::span<const Model* const> models,
                                   Version tensorrt);

}  // namespace onnxscope
