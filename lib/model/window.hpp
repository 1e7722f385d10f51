// The attributes that convolutions and pools share.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/model/graph.hpp"

namespace onnxscope {

/// One spatial axis of a sliding window.
struct WindowAxis {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output_padding = 0;

  /// The distance that the dilated kernel covers.
  int64_t span() const { return dilation * (kernel - 1) + 1; }
};

struct Window {
  std::vector<WindowAxis> axes;
  bool same_padding = false;  // the pads follow from the input size
  bool ceil_mode = false;
};

/// Throws InputError for attributes that do not fit the kernel.
Window read_window(const Node& node, const std::vector<int64_t>& kernel);

}  // namespace onnxscope
