#include "lib/targets/tensorrt/restrictions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "lib/model/einsum.hpp"
#include "lib/model/window.hpp"

namespace onnxscope::tensorrt {
namespace {

using At = const Inspection&;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool lacks(At at, std::initializer_list<std::string_view> attributes) {
  return std::ranges::none_of(attributes, [&](std::string_view name) { return at.node().find(name) != nullptr; });
}

/// The output of a Constant node counts, and so does an Identity of either.
bool is_initializer(const Tensor* tensor) {
  while (tensor != nullptr && tensor->producer != nullptr && tensor->producer->is("Identity")) {
    tensor = tensor->producer->input(0);
  }
  if (tensor == nullptr) return true;
  return tensor->producer != nullptr ? tensor->producer->is("Constant") : tensor->value.stored != nullptr;
}

Outcome initializers(At at, std::initializer_list<size_t> inputs) {
  const auto* const computed =
      std::ranges::find_if_not(inputs, [&](size_t i) { return is_initializer(at.op().input(i)); });
  if (computed == inputs.end()) return true;
  return {false, fmt::format("input {} is computed", *computed)};
}

Outcome known_at_build(At at, size_t index) {
  const Tensor* input = at.op().input(index);
  const bool known = input == nullptr || input->value.origin == Origin::Constants ||
                     (input->value.origin == Origin::Shapes && at.numbers(index));
  return {known, fmt::format("input {} is known only at run time", index)};
}

size_t axes_input(At at) {
  return at.op().is_any_of({"Pad", "Slice"}) ? 3 : 1;
}

Outcome spatial_dims(At at, int64_t most) {
  return at.input().rank() >= 3 && at.input().rank() <= most + 2;
}

Outcome undilated(At at) {
  return all_are(at.list("dilations"), 1);
}

Outcome same_activations(At at) {
  const auto names = at.node().texts("activations");
  if (at.node().text("direction", "forward") != "bidirectional") return true;
  const auto middle = names.begin() + std::ssize(names) / 2;
  return std::equal(names.begin(), middle, middle, names.end());
}

const std::vector<Declaration>& branch_outputs(At at, std::string_view branch) {
  return at.node().graph(branch).outputs;
}

Outcome branches_agree(At at, bool need_equal_ranks) {
  const Model& model = at.graph().model();
  const auto& first = branch_outputs(at, "then_branch");
  const auto& second = branch_outputs(at, "else_branch");
  const std::vector<Run>& runs = at.op().source->bodies;
  for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    const std::string_view name = model.name_of(first[i].tensor);
    if (name == model.name_of(second[i].tensor)) return {false, fmt::format("both branches name an output {}", name)};
    if (runs.size() != 2) continue;
    const Shape& a = runs[0].outputs.at(i)->value.shape.value();
    const Shape& b = runs[1].outputs.at(i)->value.shape.value();
    bool agree = !need_equal_ranks || a.rank() == b.rank();
    for (int64_t axis = -1; !need_equal_ranks && -axis <= std::min(a.rank(), b.rank()); --axis) {
      agree = agree && possibly(equal(a[axis], b[axis]) || equal(a[axis], 1) || equal(b[axis], 1));
    }
    if (!agree) return {false, fmt::format("the branches give {} and {}", a, b)};
  }
  return true;
}

size_t carried_count(At at) {
  return std::max<size_t>(at.op().inputs.size(), 2) - 2;
}

Outcome carried_shapes_stay(At at) {
  for (size_t i = 0; i < carried_count(at); ++i) {
    if (!at.has_output(i) || at.input(i + 2) == at.output(i)) continue;
    if (!at.output(i).only_inputs()) throw std::bad_optional_access();
    return {false, fmt::format("a carried value goes from {} to {}", at.input(i + 2), at.output(i))};
  }
  return true;
}

Outcome scan_length_is_static(At at) {
  const size_t first = carried_count(at);
  if (!at.has_output(first)) return true;
  return {at.output(first)[0].only_inputs(), fmt::format("a scan output is {}", at.output(first))};
}

EinsumEquation equation(At at) {
  std::vector<int64_t> ranks;
  for (size_t i = 0; at.has_input(i); ++i) ranks.push_back(at.input(i).rank());
  return parse_einsum(at.node().text("equation"), ranks).value();
}

Outcome on_equation(At at, bool holds) {
  return {holds, fmt::format("the equation is {}", at.node().text("equation"))};
}

Outcome no_diagonal(At at) {
  const auto is_distinct = [](const EinsumLabels& labels) {
    return std::set(labels.begin(), labels.end()).size() == labels.size();
  };
  return on_equation(at, std::ranges::all_of(equation(at).inputs, is_distinct));
}

Outcome no_einsum_broadcast(At at) {
  std::map<int64_t, Dim> sizes;
  const std::vector<EinsumLabels> inputs = equation(at).inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (int64_t axis = 0; axis < std::ssize(inputs[i]); ++axis) {
      const Dim& size = at.input(i)[axis];
      if (!possibly(equal(sizes.emplace(inputs[i][axis], size).first->second, size))) return false;
    }
  }
  return true;
}

Outcome scales_only_last_dims(At at) {
  const std::string_view mode = at.node().text("mode", "nearest");
  const size_t position = at.op().is("Resize") && at.op().opset >= 11 ? 2 : 1;
  if (mode == "nearest" || !is_initializer(at.op().input(position)) || at.node().list_size("axes") > 0) return true;
  const std::vector<double> scales = at.list("scales", position);
  const int64_t fixed = std::max<int64_t>(std::ssize(scales) - (mode == "cubic" ? 2 : 3), 0);
  return {all_are({scales.begin(), scales.begin() + fixed}, 1),
          fmt::format("mode is {} and the scales are [{}]", mode, fmt::join(scales, ", "))};
}

Outcome axes_in_order(At at) {
  const std::vector<double> axes = at.list("axes");
  if (axes.empty() || is_initializer(at.op().input(2))) return true;
  return std::ranges::equal(axes, std::views::iota(int64_t{0}, at.input().rank()));
}

std::string_view coordinates(At at) {
  return at.node().text("coordinate_transformation_mode", "half_pixel");
}

DataType quantized_type(At at) {
  return at.op().is("QuantizeLinear") ? at.op().outputs.at(0)->value.dtype : at.type();
}

Outcome zero_points_are_zero(At at) {
  if (!at.has_input(2)) return true;
  const std::vector<double> points = at.numbers(2).value();
  const auto other = std::ranges::find_if(points, [](double point) { return point != 0; });
  return other == points.end() ? Outcome(true) : Outcome(false, fmt::format("a zero point is {}", *other));
}

Outcome scales_are_positive(At at) {
  if (at.op().inputs.at(1)->value.origin != Origin::Constants) return {false, "the scale is computed"};
  return {std::ranges::all_of(at.numbers(1).value(), [](double scale) { return scale > 0; }), "a scale is not above 0"};
}

Outcome output_shape_fits(At at) {
  const std::vector<double> wanted = at.list("output_shape");
  if (wanted.empty()) return true;
  const Window window = read_window(at.node(), at.input(1).from(2).sizes().value());
  const bool begin_gets_more = at.node().text("auto_pad", "NOTSET") != "SAME_UPPER";
  Condition fits;
  for (int64_t i = 0; i < std::ssize(window.axes); ++i) {
    const WindowAxis& axis = window.axes[i];
    const Dim padding = axis.stride * (at.input()[i + 2] - 1) + axis.output_padding + axis.span() - at.output()[i + 2];
    fits = fits && padding >= (begin_gets_more ? 0 : -1);
  }
  return fits;
}

Outcome symmetric_pads(At at) {
  const std::vector<double> pads = at.list("pads");
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  return {std::equal(pads.begin(), middle, middle, pads.end()), at.describe_for("pads")};
}

Outcome few_enough_picks(At at) {
  const Dim picks = at.output()[at.node().integer("axis", -1)];
  if (!picks.only_inputs() && !surely(picks < 3840)) throw std::bad_optional_access();
  return {picks < 3840, fmt::format("K is {}", picks)};
}

Outcome not_training(At at) {
  return {!at.has_input(2) || (is_initializer(at.op().input(2)) && all_are(at.numbers(2).value(), 0)),
          "training_mode is computed or true"};
}

Outcome has_rank_4(At at, size_t inputs) {
  return std::ranges::all_of(std::views::iota(size_t{0}, inputs),
                             [&](size_t i) { return !at.has_input(i) || at.input(i).rank() == 4; });
}

Outcome only_first_output(At at) {
  return {at.output_count() <= 1, fmt::format("it has {} outputs", at.output_count())};
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a table of one-line tests
std::vector<Restriction> make_restrictions() {
  using enum DataType;
  return {
      // The parsers take more than these three say.
      {"1 spatial dim also parses"},
      {"mode cubic also parses"},
      {"mode nearest|linear"},
      {"2 or 3 spatial dims", [](At at) { return spatial_dims(at, 3); }},
      {"all four nearest_mode values"},
      {"both branches have the same number of outputs"},
      {"head counts come from dim 1"},
      {"scalar constant_value"},
      {"seed has no effect"},
      {"select_last_index needs opset >= 12"},
      {"FP32 scales"},
      {"1 or 2 spatial dims", [](At at) { return spatial_dims(at, 2); }},
      {"1 to 3 spatial dims", [](At at) { return spatial_dims(at, 3); }},
      {"INT32 or FP32 only", [](At at) -> Outcome { return at.type() != Int16; }},
      {"INT8 needs the zero-point input",
       [](At at) -> Outcome { return at.has_input(2) || quantized_type(at) != Int8; }},
      {"K < 3840", few_enough_picks},
      {"Q, K, V, attn_mask rank 4", [](At at) { return has_rank_4(at, 4); }},
      {"antialias=0", [](At at) -> Outcome { return !at.node().flag("antialias"); }},
      {"axes folds to a constant", [](At at) { return known_at_build(at, 1); }},
      {"axes is an initializer", [](At at) { return initializers(at, {axes_input(at)}); }},
      {"axes is constant", [](At at) { return known_at_build(at, 1); }},
      {"axis is a build-time constant", [](At at) { return known_at_build(at, 1); }},
      {"axis is an initializer", [](At at) { return initializers(at, {1}); }},
      {"axis=-2",
       [](At at) -> Outcome {
         return at.node().integer("axis", -2) == -2 || at.node().integer("axis") == at.input().rank() - 2;
       }},
      {"batch_axis != time_axis",
       [](At at) -> Outcome { return at.node().integer("batch_axis", 1) != at.node().integer("time_axis", 0); }},
      {"begin pad = end pad on each axis", symmetric_pads},
      {"bidirectional: same activations both ways", same_activations},
      {"branch outputs broadcastable and named differently", [](At at) { return branches_agree(at, false); }},
      {"branch outputs of equal rank and named differently", [](At at) { return branches_agree(at, true); }},
      {"carried values keep their shape", carried_shapes_stay},
      {"constant axes", [](At at) { return known_at_build(at, 3); }},
      {"constant scales > 0", scales_are_positive},
      {"constant scales: linear may scale only the last 3 dims, cubic the last 2", scales_only_last_dims},
      {"coordinate_transformation_mode half_pixel|pytorch_half_pixel|tf_half_pixel_for_nn|asymmetric|align_corners",
       [](At at) -> Outcome {
         return is_one_of(coordinates(at),
                          {"half_pixel", "pytorch_half_pixel", "tf_half_pixel_for_nn", "asymmetric", "align_corners"});
       }},
      {"depth is a build-time constant", [](At at) { return known_at_build(at, 1); }},
      {"dilations absent or all 1", undilated},
      {"dilations all 1", undilated},
      {"dtype attribute FLOAT or FLOAT16",
       [](At at) -> Outcome {
         const DataType dtype = to_data_type(at.node().integer("dtype", 1));
         return dtype == Float || dtype == Float16;
       }},
      {"equation letters a-z only",
       [](At at) {
         return on_equation(at, std::ranges::none_of(at.node().text("equation"),
                                                     [](unsigned char c) { return std::isupper(c) != 0; }));
       }},
      {"frame_step and window are initializers", [](At at) { return initializers(at, {1, 2}); }},
      {"input_forget=0", [](At at) -> Outcome { return !at.node().flag("input_forget"); }},
      {"keep_aspect_ratio_policy=stretch",
       [](At at) -> Outcome { return at.node().text("keep_aspect_ratio_policy", "stretch") == "stretch"; }},
      {"layout=0", [](At at) -> Outcome { return !at.node().flag("layout"); }},
      {"linear may scale only the last 3 dims", scales_only_last_dims},
      {"mode constant|reflect|edge",
       [](At at) -> Outcome { return is_one_of(at.node().text("mode", "edge"), {"constant", "reflect", "edge"}); }},
      {"mode constant|reflect|edge|wrap",
       [](At at) -> Outcome {
         return is_one_of(at.node().text("mode", "edge"), {"constant", "reflect", "edge", "wrap"});
       }},
      {"mode nearest|linear|bilinear",
       [](At at) -> Outcome {
         return is_one_of(at.node().text("mode", "nearest"), {"nearest", "linear", "bilinear"});
       }},
      {"no Indices output", only_first_output},
      {"no UINT8", [](At at) -> Outcome { return {quantized_type(at) != Uint8, "its quantised type is uint8"}; }},
      {"no broadcast between inputs", no_einsum_broadcast},
      {"no diagonal", no_diagonal},
      {"no ellipsis",
       [](At at) { return on_equation(at, at.node().text("equation").find('.') == std::string_view::npos); }},
      {"no past_key, past_value, nonpad_kv_seqlen inputs",
       [](At at) -> Outcome { return !at.has_input(4) && !at.has_input(5) && !at.has_input(6); }},
      {"no present_key, present_value, qk_matmul_output outputs", only_first_output},
      {"no reduction attribute", [](At at) -> Outcome { return lacks(at, {"reduction"}); }},
      {"no sequence_lens", [](At at) -> Outcome { return at.op().opset >= 9 || !at.has_input(0); }},
      {"no softcap, qk_matmul_output_mode",
       [](At at) -> Outcome {
         return at.node().real("softcap", 0.0F) == 0 && !at.node().flag("qk_matmul_output_mode");
       }},
      {"no sparse_value, value_string, value_strings",
       [](At at) -> Outcome {
         return {lacks(at, {"sparse_value", "value_string", "value_strings"}), "its value is sparse or text"};
       }},
      {"output Y only", only_first_output},
      {"output_shape must not need negative begin padding", output_shape_fits},
      {"p is 1 or 2",
       [](At at) -> Outcome { return at.node().integer("p", 2) == 1 || at.node().integer("p", 2) == 2; }},
      {"past_cache and update rank 4", [](At at) { return has_rank_4(at, 2); }},
      {"position_ids is INT64", [](At at) -> Outcome { return !at.has_input(3) || at.type(3) == Int64; }},
      {"rank 2", [](At at) -> Outcome { return at.input().rank() == 2; }},
      {"rank 4", [](At at) { return has_rank_4(at, 1); }},
      {"real input", [](At at) -> Outcome { return at.input().rank() < 3 || at.input()[2] != 2; }},
      {"reduction=none", [](At at) -> Outcome { return at.node().text("reduction", "none") == "none"; }},
      {"scan output length static", scan_length_is_static},
      {"size of axis known at build time",
       [](At at) -> Outcome {
         return at.input()[at.node().integer("axis", at.op().opset < 13 ? 1 : -1)].is_constant();
       }},
      {"sorted=1", [](At at) -> Outcome { return at.node().flag("sorted", true); }},
      {"static input shape", [](At at) -> Outcome { return at.input().sizes().has_value(); }},
      {"tf_half_pixel_for_nn needs nearest_mode=round_prefer_floor",
       [](At at) -> Outcome {
         return coordinates(at) != "tf_half_pixel_for_nn" ||
                at.node().text("nearest_mode", "round_prefer_floor") == "round_prefer_floor";
       }},
      {"training flag is an initializer and false", not_training},
      {"training_mode=0", [](At at) -> Outcome { return !at.node().flag("training_mode"); }},
      {"value not UINT8",
       [](At at) -> Outcome { return {at.op().outputs.at(0)->value.dtype != Uint8, "its value is uint8"}; }},
      {"with non-constant scales, axes is 0..rank-1 in order", axes_in_order},
      {"zero point is 0", zero_points_are_zero},
  };
}

}  // namespace

std::span<const Restriction> restrictions() {
  static const std::vector<Restriction> kRestrictions = make_restrictions();
  return kRestrictions;
}

}  // namespace onnxscope::tensorrt
