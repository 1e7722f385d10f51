#include "lib/targets/ort/dnnl/refusals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "lib/model/type_set.hpp"

namespace onnxscope::dnnl {
namespace {

using At = const Inspection&;

bool all_inputs(At at, size_t first, const auto& holds) {
  return std::ranges::all_of(std::views::iota(first, std::max(first, at.op().inputs.size())),
                             [&](size_t i) { return !at.has_input(i) || holds(i); });
}

DataType output_type(At at) {
  return at.op().outputs.at(0)->value.dtype;
}

Outcome is_plain_cast(At at) {
  using enum DataType;
  const DataType from = at.type();
  const DataType to = output_type(at);
  if (from == Float || to == Float || from == to) return true;
  if (from == Float16 || to == Float16) return false;
  const bool has_bfloat16 = from == BFloat16 || to == BFloat16;
  return !has_bfloat16 || (from != Int32 && to != Int32);
}

Outcome are_matrices(At at) {
  const auto is_matrix = [&](size_t i) { return at.input(i).rank() >= 2 && at.input(i).numel() != 0; };
  return is_matrix(0) && is_matrix(1);
}

Outcome is_inside_gelu(At at) {
  RuntimeGraph& graph = at.graph();
  const auto has_constant = [&](const Op* op, std::string_view name, double expected) {
    return op != nullptr && op->is(name) && std::ranges::any_of(op->inputs, [&](const Tensor* input) {
             const auto numbers = graph.is_constant(input) ? graph.numbers(input) : std::nullopt;
             return numbers && numbers->size() == 1 && std::abs(numbers->front() - expected) < 1e-3;
           });
  };
  const Op* add = graph.sole_reader(at.op().output(0));
  if (!has_constant(graph.producer(at.op().input(0)), "Div", std::numbers::sqrt2) || !has_constant(add, "Add", 1))
    return false;
  const Op* product = graph.sole_reader(add->output(0));
  if (product == nullptr || !product->is("Mul")) return false;
  const auto is_half = [&](const Tensor* input) { return has_constant(graph.producer(input), "Mul", 0.5); };
  return has_constant(graph.sole_reader(product->output(0)), "Mul", 0.5) ||
         std::ranges::any_of(product->inputs, is_half);
}

Outcome has_plain_zero_point(At at) {
  if (!at.has_input(3) || at.input(3).rank() == 0) return true;
  return at.is_constant(3) && all_are(at.numbers(3).value(), 0);
}

Outcome has_scalar_quantization(At at) {
  const auto is_single = [&](size_t i) { return !at.has_input(i) || at.input(i).numel() == 1; };
  return is_single(3) && is_single(4) && is_single(6) && is_single(7);
}

constexpr auto kRefusals = std::to_array<Restriction>({
    {"GPU engine present", [](At) -> Outcome { return false; }},
    {"GPU engine present and rank above 5", [](At at) -> Outcome { return at.input().rank() <= 5; }},
    {"GPU engine present and rank above 6", [](At at) -> Outcome { return at.input().rank() <= 6; }},
    {"GPU engine present and bfloat16", [](At at) -> Outcome { return at.type() != DataType::BFloat16; }},
    {"ceil_mode is not 0", [](At at) -> Outcome { return !at.node().flag("ceil_mode"); }},
    {"rank below 3", [](At at) -> Outcome { return at.input().rank() >= 3; }},
    {"more than one output", [](At at) -> Outcome { return at.output_count() == 1; }},
    {"a dilation above 1", [](At at) -> Outcome { return all_are(at.list("dilations"), 1); }},
    {"X has rank 3", [](At at) -> Outcome { return at.input().rank() != 3; }},
    {"scale, bias, mean or variance is not rank 1",
     [](At at) -> Outcome { return all_inputs(at, 1, [&](size_t i) { return at.input(i).rank() == 1; }); }},
    {"the target type is outside the same list",
     [](At at) -> Outcome {
       return TypeSet::parse("bfloat16,float,float16,int32,int8,uint8").contains(output_type(at));
     }},
    {"CPU runtime and a cast between float16 and a type other than float, or between int32 and bfloat16",
     is_plain_cast},
    {"inputs differ in type, rank or a non-axis dimension"},
    {"scale is not float", [](At at) -> Outcome { return at.type(1) == DataType::Float; }},
    {"not inside the GELU pattern x * 0.5 * (1 + Erf(x / sqrt(2))) with constant float scalars", is_inside_gelu},
    {"A or B has rank below 2 or a zero-length dimension", are_matrices},
    {"known rank outside 2..5", [](At at) -> Outcome { return at.input().rank() >= 2 && at.input().rank() <= 5; }},
    {"B is uint8", [](At at) -> Outcome { return at.type(1) != DataType::Uint8; }},
    {"A zero point has rank 1 or more", [](At at) -> Outcome { return !at.has_input(2) || at.input(2).rank() == 0; }},
    {"B zero point has rank 1 or more and is not an all-zero initializer", has_plain_zero_point},
    {"exponent is not a one-element constant of bfloat16, float, int32, int8 or uint8",
     [](At at) -> Outcome {
       return at.is_constant(1) && at.input(1).numel() == 1 &&
              TypeSet::parse("bfloat16,float,int32,int8,uint8").contains(at.type(1));
     }},
    {"past input or present output given", [](At at) -> Outcome { return !at.has_input(8) && !at.has_output(1); }},
    {"unidirectional=1", [](At at) -> Outcome { return !at.node().flag("unidirectional"); }},
    {"a scale or zero point has more than one element", has_scalar_quantization},
    {"mask is not rank 2", [](At at) -> Outcome { return !at.has_input(5) || at.input(5).rank() == 2; }},
    {"input is a scalar", [](At at) -> Outcome { return at.input().rank() > 0; }},
    {"output is a scalar", [](At at) -> Outcome { return at.output().rank() > 0; }},
    {"the shape input has length 0 or a symbolic length",
     [](At at) -> Outcome { return !at.has_input(1) || at.input(1).numel().constant() > 0; }},
    {"opset below 13",
     [](At at) { return Outcome(at.op().opset >= 13, fmt::format("the opset is {}", at.op().opset)); }},
    {"axes is an input that is not a constant initializer",
     [](At at) -> Outcome { return !at.has_input(1) || at.is_constant(1); }},
    {"input shapes differ (no broadcasting)",
     [](At at) -> Outcome { return all_inputs(at, 1, [&](size_t i) { return at.input(i) == at.input(0); }); }},
});

}  // namespace

std::span<const Restriction> refusals() {
  return kRefusals;
}

}  // namespace onnxscope::dnnl
