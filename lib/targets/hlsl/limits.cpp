// The limits that follow from the shaders' tiles and from Direct3D.
#include <algorithm>
#include <array>

#include "lib/targets/hlsl/engine.hpp"
#include "lib/targets/hlsl/rules.hpp"
#include "lib/model/window.hpp"

namespace onnxscope::hlsl {
namespace {

using At = const Inspection&;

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

bool is_tiled_convolution(At at) {
  return at.op().is_any_of({"Conv", "ConvTranspose"}) && at.input().rank() >= 3 && at.input().rank() <= 6;
}

Window window_of(At at) {
  return read_window(at.node(), at.input(1).from(2).sizes().value());
}

void limit_groups(At at, std::string_view what, const Dim& groups) {
  if (!at.exceeds(kDispatch, groups, kMaxGroups)) return;
  at.doubt(kDispatch, fmt::format("{}; {} is {} and the limit {}, so it may fail in EnqueueRDG", at.describe_for(""),
                                  what, groups, kMaxGroups));
}

bool takes_winograd_path(At at, const Window& window, const Engine& engine) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.pad_begin == 1 && axis.pad_end == 1;
  };
  return at.op().is("Conv") && engine.since(5) && !engine.is_mac && window.axes.size() == 2 &&
         at.node().integer("group", 1) == 1 && std::ranges::all_of(window.axes, is_plain);
}

void check_convolution_dispatch(At at, const Engine& engine) {
  const Window window = window_of(at);
  const Shape& y = at.output();
  if (takes_winograd_path(at, window, engine)) {
    limit_groups(at, "batch x input channels", y[0] * at.input()[1]);
    limit_groups(at, "batch x output channels", y[0] * y[1]);
    limit_groups(at, "batch x 36", y[0] * 36);
    return;
  }
  Dim tiles = 1;
  for (int64_t i = 0; i < std::ssize(window.axes); ++i) tiles *= ceil_div(y[i + 2], tile(window.axes.size())[i]);
  limit_groups(at, "the number of output tiles", tiles);
  limit_groups(at, "the number of output channels", y[1]);
  limit_groups(at, "the batch", y[0]);
}

}  // namespace

void check_window(const Inspection& at, const Engine& engine) {
  if (!is_tiled_convolution(at)) return;
  const bool is_transposed = at.op().is("ConvTranspose");
  const Window window = window_of(at);
  Dim size = 1;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    size *= axis.span() + Dim(tile(window.axes.size())[i] - 1) * (is_transposed ? 1 : axis.stride);
  }
  const int64_t most = is_transposed ? 2048 : 4096;
  if (size.offset() <= most) return;
  const std::string message =
      fmt::format("with weights {} its window is {}, and the limit {}", at.input(1), size, most);
  if (!engine.since(5)) {
    at.doubt(kWindow, message + " in 5.5; that of earlier engines is not known");
  } else if (is_transposed) {
    at.reject(kWindow, message + "; it fails an assertion in EnqueueRDG");
  } else {
    at.reject(kWindow, message + "; it fails in SetInputTensorShapes",
              "Conv: Kernel size, strides, dilations combination is not supported.");
  }
}

void check_dispatch(const Inspection& at, const Engine& engine) {
  if (is_tiled_convolution(at)) {
    check_convolution_dispatch(at, engine);
  } else if (at.op().is_any_of({"Gemm", "MatMul"}) && at.output().rank() >= 2) {
    limit_groups(at, "the rows / 32", ceil_div(at.output()[-2], 32));
    limit_groups(at, "the columns / 32", ceil_div(at.output()[-1], 32));
    limit_groups(at, "the batch", at.output().before(-2).numel());
  } else if (at.op().is("Gather")) {
    limit_groups(at, "the output's elements / 256", ceil_div(at.output().numel(), 256));
  }
}

void check_buffer(const Inspection& at, const Tensor& tensor) {
  const Shape& shape = tensor.value.shape.value();
  if (shape.rank() > kMaxRank) {
    at.reject(kTensorSize,
              fmt::format("a tensor is {}, of rank {}; the limit is {}", shape, shape.rank(), kMaxRank));
  }
  if (!at.graph().has_more_elements(kTensorSize, shape, kGuaranteedElements)) return;
  const Dim elements = shape.numel();
  const std::string has = fmt::format("a tensor is {}, with {} elements", shape, elements);
  if (surely(elements > UINT32_MAX)) {
    at.reject(kTensorSize, fmt::format("{}; the limit is {}", has, UINT32_MAX));
  } else if (surely(elements * (bit_width(tensor.value.dtype) / 8) > UINT32_MAX)) {
    at.doubt(kTensorSize, has + "; its size in bytes does not fit 32 bits");
  } else {
    at.note(kTensorSize, fmt::format("{}; Direct3D guarantees {}", has, kGuaranteedElements));
  }
}

void check_texture(const Inspection& at, const Tensor& tensor) {
  const Shape& shape = tensor.value.shape.value();
  const Shape padded = Shape{1, 1} + shape;
  const Dim slices = padded.before(-2).numel();
  const std::string layout =
      fmt::format("a tensor is {}: {} slices of {} by {}", shape, slices, padded[-2], padded[-1]);
  if (at.breaks(kTexture, slices <= kMaxSlices && padded[-2] <= kMax2dSide && padded[-1] <= kMax2dSide)) {
    at.reject(kTexture, fmt::format("{}; the limits are {} slices of {} by {}", layout, kMaxSlices, kMax2dSide,
                                    kMax2dSide));
  } else if (surely(padded[-2] > kMax3dSide || padded[-1] > kMax3dSide)) {
    at.note(kTexture,
            fmt::format("{}; that fits a 2-D array, but a 3-D texture has sides up to {}", layout, kMax3dSide));
  }
}

}  // namespace onnxscope::hlsl
