// Rewrites of convolutions, and into them.
#include <algorithm>

#include "lib/model/window.hpp"
#include "lib/rewrite/recipes.hpp"

namespace onnxscope::rewrite {
namespace {

constexpr int64_t kMaxChannels = 8192;

Window transposed_window(const Patch& p) {
  const Window window = read_window(p.node(), Patch::fixed(p.input(1).from(2)));
  require(!window.same_padding && p.node().list_size("output_shape") == 0,
          "its padding follows from auto_pad or output_shape");
  return window;
}

/// Padding crops the result of a transposed convolution, and output padding gives some of that back.
void crop_instead_of_padding(Patch& p) {
  Integers axes;
  Integers starts;
  Integers ends;
  bool is_padded = false;
  for (const WindowAxis& axis : transposed_window(p).axes) {
    const int64_t cropped = axis.pad_end - axis.output_padding;
    require(cropped >= 0, "its output_padding is larger than its padding");
    axes.push_back(std::ssize(axes) + 2);
    starts.push_back(axis.pad_begin);
    ends.push_back(cropped > 0 ? -cropped : INT32_MAX);
    is_padded = is_padded || axis.pad_begin > 0 || cropped > 0;
  }
  require(is_padded);
  const TensorId whole =
      p.add("ConvTranspose", {p.in(0), p.in(1), p.in(2)}, p.attributes_but({"pads", "output_padding"}));
  p.slice(whole, axes, starts, ends);
}

int64_t floor_quotient(int64_t a, int64_t b) {
  return floor_div(a, b).offset();
}

/// On one axis, y[q*s + r] is the sum over t of x[q - t] * w[r + pad + t*s]: a convolution for each phase r.
struct Phases {
  explicit Phases(const WindowAxis& of)
      : axis(of),
        pad_begin(std::max<int64_t>(floor_quotient(of.span() - 1 - of.pad_begin, of.stride), 0)),
        reach_ahead(floor_quotient(of.pad_begin + of.stride - 1, of.stride)) {
    const int64_t growth = axis.span() - axis.stride - axis.pad_begin - axis.pad_end + axis.output_padding;
    pad_end = std::max<int64_t>(reach_ahead - floor_quotient(-growth, axis.stride), 0);
    excess = axis.stride * (pad_end - reach_ahead) - growth;
  }

  int64_t kernel() const { return pad_begin + reach_ahead + 1; }

  /// The position in the old kernel, if there is one.
  std::optional<int64_t> source(int64_t phase, int64_t tap) const {
    const int64_t offset = phase + axis.pad_begin + (pad_begin - tap) * axis.stride;
    const bool is_a_tap = offset >= 0 && offset < axis.span() && offset % axis.dilation == 0;
    return is_a_tap ? std::optional(offset / axis.dilation) : std::nullopt;
  }

  WindowAxis axis;
  int64_t pad_begin = 0;
  int64_t reach_ahead = 0;
  int64_t pad_end = 0;
  /// The outputs at the end that the transposed convolution does not have.
  int64_t excess = 0;
};

/// One filter of the new convolution, for the old kernel that starts at `old`.
void append_phase_kernel(Reals& weights, const double* old, const Phases& rows, const Phases& columns, int64_t phase) {
  for (int64_t i = 0; i < rows.kernel(); ++i) {
    for (int64_t j = 0; j < columns.kernel(); ++j) {
      const auto y = rows.source(phase / rows.axis.stride, i);
      const auto x = columns.source(phase % rows.axis.stride, j);
      weights.push_back(y && x ? old[*y * columns.axis.kernel + *x] : 0);
    }
  }
}

void convolve_each_phase(Patch& p) {
  const Window window = transposed_window(p);
  require(window.axes.size() == 2 && window.axes[0].stride == window.axes[1].stride,
          "it is not 2-D with equal strides");
  const Phases rows(window.axes[0]);
  const Phases columns(window.axes[1]);
  const int64_t stride = rows.axis.stride;
  const int64_t groups = p.node().integer("group", 1);
  const bool channels_lead = p.opset() >= 11;  // DepthToSpace's mode CRD
  require(channels_lead || groups == 1 || stride == 1, "with groups, it needs opset 11");

  const Integers old_dims = Patch::fixed(p.input(1));
  const int64_t inputs = old_dims[0] / groups;
  const int64_t outputs = old_dims[1] * groups;
  const Integers dims = {(Dim(outputs) * stride * stride).offset(), inputs, rows.kernel(), columns.kernel()};
  require(Shape(dims).numel().offset() <= kMaxNewWeights, "its new weights would be too large");
  const Reals old = p.contents(p.step().input(1));
  const Reals old_bias = p.in(2) == kNoTensor ? Reals() : p.contents(p.step().input(2));
  Reals weights;
  Reals bias;
  for (int64_t filter = 0; filter < dims[0]; ++filter) {
    const int64_t output = channels_lead ? filter / (stride * stride) : filter % outputs;
    const int64_t phase = channels_lead ? filter % (stride * stride) : filter / outputs;
    for (int64_t input = 0; input < inputs; ++input) {
      const int64_t kernel = (output / old_dims[1] * inputs + input) * old_dims[1] + output % old_dims[1];
      append_phase_kernel(weights, &old.at(kernel * old_dims[2] * old_dims[3]), rows, columns, phase);
    }
    if (!old_bias.empty()) bias.push_back(old_bias.at(output));
  }

  TensorId y = p.add("Conv", {p.in(), p.reals(dims, weights), bias.empty() ? kNoTensor : p.reals({dims[0]}, bias)},
                     {{"group", groups},
                      {"kernel_shape", Integers{dims[2], dims[3]}},
                      {"pads", Integers{rows.pad_begin, columns.pad_begin, rows.pad_end, columns.pad_end}}});
  std::vector<Attribute> layout = {{"blocksize", stride}};
  if (channels_lead) layout.push_back({"mode", std::string_view("CRD")});
  if (stride > 1) y = p.add("DepthToSpace", {y}, layout);
  const auto end_of = [](const Phases& axis) { return axis.excess > 0 ? -axis.excess : INT32_MAX; };
  if (rows.excess > 0 || columns.excess > 0) p.slice(y, {2, 3}, {0, 0}, {end_of(rows), end_of(columns)});
}

void split_outputs(Patch& p) {
  const Integers dims = Patch::fixed(p.input(1));
  require(dims[0] > kMaxChannels && p.node().integer("group", 1) == 1);
  const Reals weights = p.contents(p.step().input(1));
  const Reals bias = p.in(2) == kNoTensor ? Reals() : p.contents(p.step().input(2));
  require(bias.empty() || std::ssize(bias) == dims[0]);
  std::vector<TensorId> parts;
  for (int64_t first = 0; first < dims[0]; first += kMaxChannels) {
    const auto rows_of = [&](const Reals& values, Integers shape) {
      const int64_t width = std::ssize(values) / dims[0];
      shape[0] = std::min(kMaxChannels, dims[0] - first);
      return p.reals(shape, {values.begin() + first * width, values.begin() + (first + shape[0]) * width});
    };
    parts.push_back(p.add("Conv", {p.in(), rows_of(weights, dims), bias.empty() ? kNoTensor : rows_of(bias, {0})},
                          p.node().attributes));
  }
  p.add("Concat", parts, {{"axis", int64_t{1}}});
}

/// Both operators pair each deep channel with one shallow channel and one place in the block.
void move_blocks_by_convolution(Patch& p) {
  const bool deepens = p.step().is("SpaceToDepth");
  const int64_t block = p.node().integer("blocksize");
  const int64_t deep = Patch::fixed(deepens ? p.output()[1] : p.input()[1]);
  const int64_t places = block * block;
  const int64_t shallow = deep / places;
  const bool channels_lead = p.node().text("mode", "DCR") == "CRD";
  const Integers dims = {deep, shallow, block, block};
  const Reals weights = selection_weights(dims, [&](int64_t channel, int64_t column) {
    return channel == (channels_lead ? column : column % places * shallow + column / places);
  });
  const Integers window = {block, block};
  p.add(deepens ? "Conv" : "ConvTranspose", {p.in(), p.reals(dims, weights)},
        {{"kernel_shape", window}, {"strides", window}});
}

}  // namespace

void add_convolution_recipes(Recipes& all) {
  all.push_back(
      {"crop-deconvolution", {"ConvTranspose"}, "an unpadded ConvTranspose and a Slice", crop_instead_of_padding});
  all.push_back({"deconvolution-by-phases", {"ConvTranspose"}, "a Conv and DepthToSpace", convolve_each_phase});
  all.push_back({"split-convolution", {"Conv"}, "Convs of at most 8192 outputs and a Concat", split_outputs});
  all.push_back({"blocks-by-convolution",
                 {"DepthToSpace", "SpaceToDepth"},
                 "a convolution with weights of 0 and 1",
                 move_blocks_by_convolution});
}

}  // namespace onnxscope::rewrite
