// The limits that follow from the shaders' tiles and from Direct3D.
#include <algorithm>
#include <array>

#include "lib/model/window.hpp"
#include "lib/targets/hlsl/engine.hpp"
#include "lib/targets/hlsl/rules.hpp"

namespace onnxscope::hlsl {
namespace {

constexpr int64_t kMaxRank = 8;
constexpr int64_t kGuaranteedElements = int64_t{1} << 27U;
constexpr int64_t kMax2dSide = 16384;
constexpr int64_t kMax3dSide = 2048;
constexpr int64_t kMaxSlices = 2048;

/// The outputs that one thread group computes, by the number of spatial dims.
const std::vector<int64_t>& tile(size_t dims) {
  static const std::array<std::vector<int64_t>, 4> kTiles = {{{256}, {16, 16}, {4, 8, 8}, {4, 4, 4, 4}}};
  return kTiles.at(dims - 1);
}

bool is_tiled_convolution(const Inspection& node) {
  return node.is_any_of({"Conv", "ConvTranspose"}) && node.shape().rank() >= 3 && node.shape().rank() <= 6;
}

Window window_of(const Inspection& node) {
  return read_window(node.node(), known(node.shape(1).from(2).sizes(), "the kernel's size is not known"));
}

void limit_groups(const Inspection& node, std::string_view what, const Dim& groups) {
  if (!node.exceeds(kDispatch, groups, kMaxGroups)) return;
  node.doubt(kDispatch, fmt::format("{}; {} is {} and the limit is {}, so it may fail in EnqueueRDG",
                                    describe_inputs(node), what, groups, kMaxGroups));
}

bool takes_winograd_path(const Inspection& node, const Window& window, const Engine& engine) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.pad_begin == 1 && axis.pad_end == 1;
  };
  return node.is("Conv") && engine.since(5) && !engine.is_mac && window.axes.size() == 2 &&
         node.node().integer("group", 1) == 1 && std::ranges::all_of(window.axes, is_plain);
}

void check_convolution_dispatch(const Inspection& node, const Engine& engine) {
  const Window window = window_of(node);
  const Shape& y = node.output_shape();
  if (takes_winograd_path(node, window, engine)) {
    limit_groups(node, "batch x input channels", y[0] * node.shape()[1]);
    limit_groups(node, "batch x output channels", y[0] * y[1]);
    limit_groups(node, "batch x 36", y[0] * 36);
    return;
  }
  Dim tiles = 1;
  for (int64_t i = 0; i < std::ssize(window.axes); ++i) tiles *= ceil_div(y[i + 2], tile(window.axes.size())[i]);
  limit_groups(node, "the number of output tiles", tiles);
  limit_groups(node, "the number of output channels", y[1]);
  limit_groups(node, "the batch", y[0]);
}

}  // namespace

void check_window(const Inspection& node, const Engine& engine) {
  if (!is_tiled_convolution(node)) return;
  const bool is_transposed = node.is("ConvTranspose");
  const Window window = window_of(node);
  Dim size = 1;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    size *= axis.span() + Dim(tile(window.axes.size())[i] - 1) * (is_transposed ? 1 : axis.stride);
  }
  const int64_t most = is_transposed ? 2048 : 4096;
  if (size.offset() <= most) return;
  const std::string message =
      fmt::format("with weights {} its window is {}, and the limit is {}", node.shape(1), size, most);
  if (!engine.since(5)) {
    node.doubt(kWindow, message + " in 5.5; that of earlier engines is not known");
  } else if (is_transposed) {
    node.refuse(kWindow, message + "; it fails an assertion in EnqueueRDG");
  } else {
    node.refuse({kWindow, "Conv: Kernel size, strides, dilations combination is not supported."},
                message + "; it fails in SetInputTensorShapes");
  }
}

void check_dispatch(const Inspection& node, const Engine& engine) {
  if (is_tiled_convolution(node)) {
    check_convolution_dispatch(node, engine);
  } else if (node.is_any_of({"Gemm", "MatMul"}) && node.output_shape().rank() >= 2) {
    limit_groups(node, "the rows / 32", ceil_div(node.output_shape()[-2], 32));
    limit_groups(node, "the columns / 32", ceil_div(node.output_shape()[-1], 32));
    limit_groups(node, "the batch", node.output_shape().before(-2).numel());
  } else if (node.is("Gather")) {
    limit_groups(node, "the output's elements / 256", ceil_div(node.output_shape().numel(), 256));
  }
}

void check_buffer(const Inspection& node, const Tensor& tensor) {
  const Shape& shape = shape_of(tensor);
  if (shape.rank() > kMaxRank) {
    node.refuse(kTensorSize, fmt::format("a tensor is {}, of rank {}; the limit is {}", shape, shape.rank(), kMaxRank));
  }
  if (!node.has_more_elements(kTensorSize, shape, kGuaranteedElements)) return;
  const Dim elements = shape.numel();
  const std::string has = fmt::format("a tensor is {}, with {} elements", shape, elements);
  if (surely(elements > UINT32_MAX)) {
    node.refuse(kTensorSize, fmt::format("{}; the limit is {}", has, UINT32_MAX));
  } else if (surely(elements * (bit_width(tensor.value.dtype) / 8) > UINT32_MAX)) {
    node.doubt(kTensorSize, has + "; its size in bytes does not fit 32 bits");
  } else {
    node.note(kTensorSize, fmt::format("{}; Direct3D guarantees {}", has, kGuaranteedElements));
  }
}

void check_texture(const Inspection& node, const Tensor& tensor) {
  const Shape& shape = shape_of(tensor);
  const Shape padded = Shape{1, 1} + shape;
  const Dim slices = padded.before(-2).numel();
  const std::string layout =
      fmt::format("a tensor is {}: {} slices of {} by {}", shape, slices, padded[-2], padded[-1]);
  if (node.violates(kTexture, slices <= kMaxSlices && padded[-2] <= kMax2dSide && padded[-1] <= kMax2dSide)) {
    node.refuse(kTexture,
                fmt::format("{}; the limits are {} slices of {} by {}", layout, kMaxSlices, kMax2dSide, kMax2dSide));
  } else if (surely(padded[-2] > kMax3dSide || padded[-1] > kMax3dSide)) {
    node.note(kTexture,
              fmt::format("{}; that fits a 2-D array, but a 3-D texture has sides up to {}", layout, kMax3dSide));
  }
}

}  // namespace onnxscope::hlsl
