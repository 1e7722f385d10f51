#include "lib/targets/hlsl/restrictions.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "lib/targets/hlsl/engine.hpp"

namespace onnxscope::hlsl {
namespace {

using At = const Inspection&;
using enum DataType;

bool none_negative(const std::vector<double>& numbers) {
  return std::ranges::none_of(numbers, [](double number) { return number < 0; });
}

Outcome never(At /*at*/) {
  return false;
}

Outcome one_input(At at) {
  return {at.op().inputs.size() == 1, fmt::format("it has {} inputs", at.op().inputs.size())};
}

Outcome one_output(At at) {
  return {at.output_count() == 1, fmt::format("it has {} outputs", at.output_count())};
}

Outcome one_type(At at) {
  return std::ranges::all_of(at.op().inputs,
                             [&](const Tensor* input) { return input == nullptr || input->value.dtype == at.type(); });
}

Outcome on_cpu(At at) {
  return is_evaluated_on_cpu(at);
}

Outcome integers_on_cpu(At at) {
  return !is_integer(at.type()) || is_evaluated_on_cpu(at);
}

Outcome int64_on_cpu(At at) {
  return at.type() != Int64 || is_evaluated_on_cpu(at);
}

Outcome is_float(At at) {
  return at.type() == Float;
}

Outcome cast_gives(At at, std::initializer_list<DataType> types) {
  const DataType to = to_data_type(at.node().integer("to"));
  return {std::ranges::find(types, to) != types.end(), fmt::format("it casts to {}", to)};
}

/// The optimiser writes out the defaults of omitted attributes if it changes the graph at all.
bool defaults_are_written(At at) {
  return std::ranges::any_of(at.graph().ops(),
                             [](const Op& op) { return op.status == Status::Folded && !op.is("Constant"); });
}

Outcome is_present(At at, std::string_view name) {
  return {at.node().find(name) != nullptr || defaults_are_written(at), fmt::format("it has no {}", name)};
}

Outcome defaults_stay_out(At at) {
  return {!defaults_are_written(at), "the optimiser changes this graph"};
}

Outcome cumulative_sum_fits(At at) {
  const auto axis = static_cast<int64_t>(at.numbers(1).value().at(0));
  const Shape& x = at.input();
  return x.before(axis).numel() <= kMaxGroups && x.from(axis).from(1).numel() <= kMaxGroups &&
         ceil_div(x[axis], 3072) <= kMaxGroups;
}

Outcome parameters_fit_axis(At at) {
  const Shape normalized = at.input().from(at.node().integer("axis", -1));
  Condition fits;
  for (size_t i = 1; at.has_input(i); ++i) {
    const Shape& parameter = at.input(i);
    if (parameter.rank() > normalized.rank()) return false;
    for (int64_t axis = 0; axis < parameter.rank(); ++axis) {
      fits = fits && (equal(parameter[axis], normalized[axis]) || equal(parameter[axis], 1));
    }
  }
  return fits;
}

Outcome reduces_leading_axes(At at) {
  const std::vector<double> axes = at.list("axes");
  return axes.size() <= 1 || std::ranges::equal(axes, std::views::iota(size_t{0}, axes.size()));
}

Outcome is_not_empty(At at) {
  return {std::ranges::none_of(at.output(), [](const Dim& dim) { return surely(dim <= 0); }),
          fmt::format("output is {}", at.output())};
}

Outcome resize_has_plain_mode(At at) {
  const Node& node = at.node();
  const bool is_plain = node.text("mode", "nearest") != "cubic" && !node.flag("antialias") &&
                        !node.flag("exclude_outside") && node.list_size("axes") == 0;
  return is_plain;
}

Outcome splits_evenly(At at) {
  if (at.has_input(1) || at.node().find("split") != nullptr) return true;
  return possibly(divides(std::ssize(at.op().outputs), at.input()[at.node().integer("axis", 0)]));
}

Outcome upsamples(At at, const auto& holds) {
  const std::vector<double> scales = at.list("scales", 1);
  return {holds(scales), fmt::format("the scales are [{}]", fmt::join(scales, ", "))};
}

Outcome linear_scales_last_three(At at) {
  return upsamples(at, [&](std::vector<double> scales) {
    scales.resize(std::max<size_t>(scales.size(), 3) - 3);
    return at.node().text("mode", "nearest") != "linear" || all_are(scales, 1);
  });
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a table of one-line tests
std::vector<Restriction> make_restrictions() {
  return {
      // These have rules of their own.
      {"dispatch limits"},
      {"not registered on Mac"},
      {"one unsplit dispatch"},
      {"at most 16776960 output elements (one unsplit dispatch)"},
      {"the general path has a window limit as in 5.5 but no early check; the bound for 5.4 was not read"},
      {"window of at most 2048 (assertion)"},
      {"window of at most 4096"},
      // ONNX itself demands these.
      {"mode DCR or CRD"},
      {"scale and bias are 1-D, one value per channel"},
      {"version 18 needs exactly one of num_outputs and the split input"},

      {"1 to 4 spatial dimensions", [](At at) -> Outcome { return at.input().rank() >= 3 && at.input().rank() <= 6; }},
      {"A and B rank 2, C rank at most 2",
       [](At at) -> Outcome { return !at.has_input(2) || at.input(2).rank() <= 2; }},
      {"CPU only; small constants", on_cpu},
      {"CPU only; the input must be a small constant", on_cpu},
      {"all inputs of one type", one_type},
      {"all steps 1", [](At at) -> Outcome { return {all_are(at.list("steps", 4), 1), "it has other steps"}; }},
      {"an int64 input must be constant with at most 16 elements", int64_on_cpu},
      {"an uneven default split gives the remainder to the last part, where ONNX makes the last part smaller",
       splits_evenly},
      {"at most 65535 for each of: product of dims before the axis, product after it, ceil(axis length/3072)",
       cumulative_sum_fits},
      {"at most 8 outputs",
       [](At at) -> Outcome { return {at.output_count() <= 8, fmt::format("it has {} outputs", at.output_count())}; }},
      {"attribute form only (opset 9 or lower)", one_input},
      {"auto_pad must be present after optimisation (assertion)", [](At at) { return is_present(at, "auto_pad"); }},
      {"axes must not be an empty list",
       [](At at) -> Outcome { return at.node().find("axes") == nullptr || at.node().list_size("axes") > 0; }},
      {"both inputs rank 2 or more",
       [](At at) -> Outcome { return at.input(0).rank() >= 2 && at.input(1).rank() >= 2; }},
      {"bounds given as inputs are read as float32, also for float16 data",
       [](At at) -> Outcome { return at.type() == Float || at.op().inputs.size() == 1; }},
      {"constant data must give fewer than 16 output elements (unless folded away first)",
       [](At at) -> Outcome { return !at.is_constant(0) || is_evaluated_on_cpu(at); }},
      {"data of at most 2147483647 elements", [](At at) -> Outcome { return at.input().numel() <= INT32_MAX; }},
      {"data rank at least 1, output rank at most 8",
       [](At at) -> Outcome { return at.input().rank() >= 1 && at.output().rank() <= 8; }},
      {"every output dim at least 1", is_not_empty},
      {"every scale at least 1",
       [](At at) {
         return upsamples(at, [](const std::vector<double>& scales) {
           return std::ranges::all_of(scales, [](double s) { return s >= 1; });
         });
       }},
      {"exactly one attribute", [](At at) -> Outcome { return at.node().attributes.size() == 1; }},
      {"exclusive=1 and reverse=1 fail",
       [](At at) -> Outcome { return !at.node().flag("exclusive") && !at.node().flag("reverse"); }},
      {"exponent type must equal base type (assertion)", one_type},
      {"float Mod needs fmod=1 and the optimiser may write out fmod=0, so in practice it is rejected", never},
      {"how the bool output is stored was not verified", never},
      {"integer data only when evaluated on the CPU", integers_on_cpu},
      {"integer inputs work only when both are constant with at most 16 elements each", integers_on_cpu},
      {"linear may scale only the last 3 dims", linear_scales_last_three},
      {"mode must be present after optimisation (assertion)", [](At at) { return is_present(at, "mode"); }},
      {"mode nearest only", [](At at) -> Outcome { return at.node().text("mode", "nearest") == "nearest"; }},
      {"mode nearest or linear",
       [](At at) -> Outcome {
         return at.node().text("mode", "nearest") == "nearest" || at.node().text("mode") == "linear";
       }},
      {"mode=cubic, antialias=1, exclude_outside=1 and non-empty axes fail", resize_has_plain_mode},
      {"needs 3 or 4 inputs, so version 10 (2 inputs) always fails",
       [](At at) -> Outcome { return at.op().inputs.size() >= 3; }},
      {"needs the scales input (opset 9)", [](At at) -> Outcome { return at.has_input(1); }},
      {"no Indices output", one_output},
      {"no empty result, no step of 0", is_not_empty},
      {"no import check is attached; data other than float is read as float32", is_float},
      {"no mask output", one_output},
      {"no negative axes", [](At at) -> Outcome { return none_negative(at.list("axes")); }},
      {"no negative pads", [](At at) -> Outcome { return none_negative(at.list("pads")); }},
      {"no shader for a non-constant cast to int64",
       [](At at) -> Outcome { return to_data_type(at.node().integer("to")) != Int64 || is_evaluated_on_cpu(at); }},
      {"no shader for a non-constant rank-0 output",
       [](At at) -> Outcome { return at.output().rank() > 0 || is_evaluated_on_cpu(at); }},
      {"no shader for a rank-0 output", [](At at) -> Outcome { return at.output().rank() > 0; }},
      {"non-constant axes log a warning but do not stop the model",
       [](At at) -> Outcome { return !at.has_input(1) || at.is_constant(1); }},
      {"omitted pads default to 1, not 0",
       [](At at) -> Outcome { return {at.node().find("pads") != nullptr, "it has no pads"}; }},
      {"one input only (no ratio or training_mode input)", one_input},
      {"one input only, so axes given as an input fails", one_input},
      {"one input only, so bounds given as inputs (opset 11+) fail", one_input},
      {"one output only", one_output},
      {"one report of black output once kernel_shape was let through", never},
      {"output rank at most 8", [](At at) -> Outcome { return at.output().rank() <= 8; }},
      {"rank 4", [](At at) -> Outcome { return at.input().rank() == 4; }},
      {"rank at least 2 for versions 1 and 11",
       [](At at) -> Outcome { return at.op().opset >= 13 || at.input().rank() >= 2; }},
      {"rank at least 2, axis not negative",
       [](At at) -> Outcome { return at.input().rank() >= 2 && at.node().integer("axis", 1) >= 0; }},
      {"rank at least 3", [](At at) -> Outcome { return at.input().rank() >= 3; }},
      {"reducing several axes at once mis-tracks the shape unless they are 0,1,...", reduces_leading_axes},
      {"rejected when the optimiser writes out the default detect_* attributes", defaults_stay_out},
      {"roi is constant for tf_crop_and_resize",
       [](At at) -> Outcome {
         return at.node().text("coordinate_transformation_mode", "") != "tf_crop_and_resize" || at.is_constant(1);
       }},
      {"roi, if given, is 1-D", [](At at) -> Outcome { return !at.has_input(1) || at.input(1).rank() == 1; }},
      {"scalar indices assert unless the node is evaluated on the CPU",
       [](At at) -> Outcome { return at.input(1).rank() > 0 || is_evaluated_on_cpu(at); }},
      {"scale and bias rank at most rank-axis; their dims, counted from axis, equal the input dims or 1",
       parameters_fit_axis},
      {"scales or sizes is 1-D with a known length equal to the input rank",
       [](At at) -> Outcome {
         return at.op().inputs.size() < 3 || at.input(at.has_input(3) ? 3 : 2) == Shape{at.input().rank()};
       }},
      {"the GPU path reads data and indices as 32-bit values, so int64 is unsafe",
       [](At at) -> Outcome { return (at.type(0) != Int64 && at.type(1) != Int64) || is_evaluated_on_cpu(at); }},
      {"the GPU path reads data as float32, so non-constant int64 data is unsafe", int64_on_cpu},
      {"the maximum is not subtracted before exp, so inputs above about 88 overflow", never},
      {"the shader reads float32 only", is_float},
      {"to must be float, float16, int32 or int64",
       [](At at) { return cast_gives(at, {Float, Float16, Int32, Int64}); }},
      {"to must be float, int32 or int64", [](At at) { return cast_gives(at, {Float, Int32, Int64}); }},
      {"with sizes, scales must be an omitted input (empty name), not an empty tensor",
       [](At at) -> Outcome { return !at.has_input(3) || !at.has_input(2); }},
  };
}

}  // namespace

std::span<const Restriction> restrictions() {
  static const std::vector<Restriction> kRestrictions = make_restrictions();
  return kRestrictions;
}

}  // namespace onnxscope::hlsl
