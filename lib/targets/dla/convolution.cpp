// Convolutions, matrix products and pools.
#include <algorithm>

#include "lib/model/window.hpp"
#include "lib/symbolic/printer.hpp"
#include "lib/targets/dla/layer.hpp"

namespace onnxscope::dla {
namespace {

constexpr int64_t kBufferBanks = 16;

/// As two spatial axes, with the pads that `auto_pad` stands for. Nothing, and a finding, for more than two.
std::optional<Window> window_of(const Layer& layer, const std::vector<int64_t>& kernel) {
  if (kernel.size() > 2) {
    layer.refuse(kRank, fmt::format("input is {}; DLA supports only 2 spatial dims", layer.shape(0)));
    return std::nullopt;
  }
  layer.note_low_rank();
  Window window = read_window(layer.node(), kernel);
  for (size_t i = 0; window.same_padding && i < kernel.size(); ++i) {
    WindowAxis& axis = window.axes[i];
    const auto size = layer.shape(0)[static_cast<int64_t>(i) + 2].constant();
    const bool transposed = layer.is("ConvTranspose");
    const int64_t uncovered = size && !transposed ? (*size + axis.stride - 1) % axis.stride + 1 : 1;
    const int64_t total = std::max<int64_t>(axis.span() - (transposed ? axis.stride : uncovered), 0);
    axis.pad_begin = total / 2;
    axis.pad_end = total - axis.pad_begin;
  }
  window.axes.resize(2);
  return window;
}

/// The parser turns an Identity of a constant into a tensor, and a layer's parameters must be weights.
void check_direct_parameters(const Layer& layer) {
  const auto is_copied = [&](size_t index) {
    const Step* source = layer.is_constant(index) ? layer.input(index)->producer : nullptr;
    return source != nullptr && source->is("Identity");
  };
  if (layer.is("Conv") && is_copied(2)) {
    layer.refuse(kCopiedParameters, "its bias comes through an Identity");
  } else if (is_copied(1) || is_copied(2)) {
    layer.doubt(kCopiedParameters, "its parameters come through an Identity, which is known to fail for a Conv's bias");
  }
}

std::optional<Window> filter_window(const Layer& layer) {
  check_direct_parameters(layer);
  if (!layer.is_constant(1)) layer.doubt(kComputedWeights, "its weights are computed at run time");
  return window_of(layer, known(layer.shape(1).from(2).sizes(), "the kernel's size is not known"));
}

/// One output channel's weights and the input rows under the kernel must fit the buffer together.
void check_buffer(const Layer& layer, const Dim& channels, const Dim& width, const Window& window) {
  const auto banks_for = [&](const Dim& c) {
    const Dim bytes = c * (layer.platform().int8 ? 1 : 2);
    const Dim weight_banks = ceil_div(bytes * window.axes[0].kernel * window.axes[1].kernel, 32768);
    const Dim entries_per_row = ceil_div(ceil_div(bytes, 32) * width, 4);
    return weight_banks + ceil_div(entries_per_row * window.axes[0].span(), 256);
  };
  const Dim banks = banks_for(channels);
  if (surely(banks < kBufferBanks)) return;
  const auto need = [&] {
    return fmt::format("input is {}, which needs {} of the buffer's {} banks", layer.shape(0), banks, kBufferBanks);
  };
  const int64_t groups = layer.node().integer("group", 1);
  if (groups > 1 && surely(banks > kBufferBanks && banks_for(floor_div(channels, groups)) <= kBufferBanks)) {
    layer.doubt(kConvolutionBuffer, need() + " unless groups count separately, which is not documented");
  } else if (banks == kBufferBanks) {
    layer.doubt(kConvolutionBuffer, need() + "; such a layer is documented to fit, but one was seen to fail");
  } else if (layer.violates(kConvolutionBuffer, banks < kBufferBanks)) {
    layer.refuse(kConvolutionBuffer, need());
  }
}

void convolution(const Layer& layer) {
  const auto window = filter_window(layer);
  if (!window) return;
  for (const WindowAxis& axis : window->axes) {
    layer.require_within(kConvolutionLimit, "the kernel size", axis.kernel, 1, 32);
    layer.require_within(kConvolutionLimit, "the stride", axis.stride, 1, 8);
    layer.require_within(kConvolutionLimit, "the dilation", axis.dilation, 1, 32);
    const int64_t pad = std::max(axis.pad_begin, axis.pad_end);
    layer.require_within(kConvolutionLimit, "the padding", pad, 0, std::min<int64_t>(axis.span(), 32) - 1);
    if (pad >= axis.kernel) {
      layer.doubt(kConvolutionLimit, fmt::format("the padding is {}, which must be less than the kernel size of {}; it "
                                                 "is not documented whether dilation counts",
                                                 pad, axis.kernel));
    }
  }
  layer.require_within(kConvolutionLimit, "the number of output channels", layer.output_shape()[1], 1, kMaxDim);
  const Shape& x = layer.shape(0);
  layer.require_within(kConvolutionLimit, "the number of input channels", x[1], 1, kMaxDim);
  check_buffer(layer, x[1], x.rank() == 4 ? x[3] : 1, *window);
}

void check_deconvolution_size(const Layer& layer, std::string_view what, int64_t height, int64_t width) {
  const auto [small, large] = std::minmax(height, width);
  const bool long_row = small == 1 && (large == 64 || large == 96 || large == 128);
  const std::string given = fmt::format("the {} is {}x{}", what, height, width);
  if (long_row && !layer.platform().since(8, 2))
    layer.doubt(kDeconvolutionLimit, given + ", on which the sources disagree before 8.2");
  if (!long_row && large > 32)
    layer.refuse(kDeconvolutionLimit, given + "; DLA supports 1 to 32, or 1 by 64, 96 or 128");
  if (small == large && small >= 23)
    layer.refuse(kDeconvolutionLimit, given + "; DLA does not support squares of 23 to 32");
}

void deconvolution(const Layer& layer) {
  const auto window = filter_window(layer);
  if (!window) return;
  const bool stride_must_be_kernel = layer.platform().since(8, 2) && !layer.platform().since(8, 3);
  for (const WindowAxis& axis : window->axes) {
    // Output padding first cancels the padding at the end.
    if (axis.pad_begin != 0 || axis.pad_end != axis.output_padding) {
      layer.refuse({kDeconvolutionLimit, "DLA only supports padding in the range of [0-0]"},
                   fmt::format("the pads are {} and {}", axis.pad_begin, axis.pad_end - axis.output_padding));
    }
    layer.require_within(kDeconvolutionLimit, "the dilation", axis.dilation, 1, 1);
    if (stride_must_be_kernel && axis.stride != axis.kernel) {
      layer.refuse(kDeconvolutionLimit, fmt::format("the stride is {} and the kernel {}; in 8.2 they must be equal",
                                                    axis.stride, axis.kernel));
    }
  }
  if (layer.node().list_size("output_shape") > 0)
    layer.doubt(kDeconvolutionLimit, "output_shape may stand for padding, which must be 0");
  layer.require_within(kDeconvolutionLimit, "the number of groups", layer.node().integer("group", 1), 1, 1);
  check_deconvolution_size(layer, "kernel", window->axes[0].kernel, window->axes[1].kernel);
  check_deconvolution_size(layer, "stride", window->axes[0].stride, window->axes[1].stride);
}

void matrix_product(const Layer& layer) {
  if (!layer.is_constant(1)) {
    layer.refuse({kMatMul, "MatMul is unsupported on DLA, relax constraints or use Convolution layer instead"},
                 fmt::format("inputs are {} and {}", layer.shape(0), layer.shape(1)));
    return;
  }
  if (!layer.platform().since(8, 4) && (layer.is("Gemm") || layer.shape(0).rank() != 2)) {
    layer.doubt(kMatMul, "before 8.4, only a MatMul of rank 2 is known to become a DLA layer");
  }
  if (layer.shape(1).rank() != 2)
    layer.doubt(kMatMul, fmt::format("the constant is {}, which is not a single matrix", layer.shape(1)));
  layer.note_low_rank();
}

void check_average_padding(const Layer& layer, const Window& window) {
  if (layer.platform().orin || layer.node().flag("count_include_pad")) return;
  const bool padded =
      std::ranges::any_of(window.axes, [](const WindowAxis& axis) { return axis.pad_begin + axis.pad_end > 0; });
  if (!layer.platform().since(8, 0)) {
    if (padded)
      layer.report(kPoolingPadding, Status::Supported,
                   "count_include_pad is 0, which 7.x ignores: the results at the border will differ");
  } else if (padded) {
    layer.refuse(kPoolingPadding, "it has padding and count_include_pad is 0");
  } else {
    layer.doubt(kPoolingPadding, "count_include_pad is 0; it is not documented whether that matters without padding");
  }
}

bool may_round_up(const Shape& x, const Window& window) {
  for (int64_t i = 0; i + 2 < x.rank(); ++i) {
    const WindowAxis& axis = window.axes[i];
    const Dim travel = x[i + 2] + axis.pad_begin + axis.pad_end - axis.span();
    if (!surely(equal(floor_div(travel, axis.stride) * axis.stride, travel))) return true;
  }
  return false;
}

void pooling(const Layer& layer) {
  const auto window = window_of(layer, layer.node().integers("kernel_shape"));
  if (!window) return;
  for (const WindowAxis& axis : window->axes) {
    layer.require_within(kPoolingLimit, "the window", axis.kernel, 1, 8);
    layer.require_within(kPoolingLimit, "the stride", axis.stride, 1, 16);
    layer.require_within(kPoolingLimit, "the padding", std::max(axis.pad_begin, axis.pad_end), 0, 7);
    layer.require_within(kPoolingLimit, "the dilation", axis.dilation, 1, 1);
  }
  const bool was_seen_to_round = layer.is("MaxPool") && layer.platform().orin;
  if (window->ceil_mode && !was_seen_to_round && may_round_up(layer.shape(0), *window)) {
    layer.doubt(kPoolingCeilMode, fmt::format("input is {} and ceil_mode is 1", layer.shape(0)));
  }
  if (layer.is("AveragePool")) check_average_padding(layer, *window);
}

void average(const Layer& layer) {
  layer.refuse({kReduce, "DLA cores do not support AVG Reduce operation"}, fmt::format("input is {}", layer.shape(0)));
}

void maximum(const Layer& layer) {
  const Shape& x = layer.shape(0);
  if (!layer.platform().since(8, 6, 12)) {
    layer.refuse(kReduce, fmt::format("input is {}; DLA has no MAX Reduce operation before TensorRT 8.6.12", x));
  } else if (x.rank() != 4 || layer.output_shape().rank() != 4) {
    layer.doubt(kReduce, fmt::format("it reduces {} to {}; only rank 4 is documented", x, layer.output_shape()));
  } else {
    layer.require(kReduce, equal(x[0], layer.output_shape()[0]), "it reduces the batch; DLA reduces C, H and W only");
  }
}

void local_response(const Layer& layer) {
  const int64_t size = layer.node().integer("size");
  if (size < 3 || size > 9 || size % 2 == 0) layer.refuse(kLrn, fmt::format("its size is {}", size));
}

}  // namespace

void add_convolution_rules(LayerRules& rules) {
  rules.add({"Conv"}, convolution);
  rules.add({"ConvTranspose"}, deconvolution);
  rules.add({"Gemm", "MatMul"}, matrix_product);
  rules.add({"AveragePool", "MaxPool"}, pooling);
  rules.add({"GlobalAveragePool", "ReduceMean"}, average);
  rules.add({"GlobalMaxPool", "ReduceMax"}, maximum);
  rules.add({"LRN"}, local_response);
}

}  // namespace onnxscope::dla
