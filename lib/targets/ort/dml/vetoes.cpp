// Nodes that DirectML has a kernel for and still leaves to the CPU.
#include <algorithm>
#include <array>

#include "lib/targets/ort/dml/checks.hpp"
#include "lib/targets/ort/dml/rules.hpp"

namespace onnxscope::dml {
namespace {

using At = const Inspection&;

struct Query {
  std::string_view name;
  std::string_view needs;
  bool (*holds)(At);
};

bool is_plain_attention(At at) {
  return !at.node().flag("do_rotary") && !at.node().flag("past_present_share_buffer");
}

bool has_one_type(At at) {
  return std::ranges::all_of(std::views::iota(size_t{0}, at.op().inputs.size()),
                             [&](size_t i) { return at.type(i) == at.type(0); });
}

constexpr auto kQueries = std::to_array<Query>({
    {"Attention", "no past, past_sequence_length or present",
     [](At at) { return !at.has_input(4) && !at.has_input(6) && !at.has_output(1); }},
    {"Attention", "unidirectional, do_rotary and past_present_share_buffer of 0",
     [](At at) { return !at.node().flag("unidirectional") && is_plain_attention(at); }},
    {"BatchNormalization", "training_mode=0", [](At at) { return !at.node().flag("training_mode"); }},
    {"BatchNormalization", "five inputs of one type", has_one_type},
    {"EinSum", "an equation without an ellipsis, and at most two inputs",
     [](At at) {
       return at.node().text("equation").find("...") == std::string_view::npos && at.op().inputs.size() <= 2;
     }},
    {"LayerNormalization", "one output only", [](At at) { return at.output_count() <= 1; }},
    {"MatMulNBits", "bits of 4 or 8",
     [](At at) { return at.node().integer("bits", 4) == 4 || at.node().integer("bits") == 8; }},
    {"MatMulNBits", "a K that is a multiple of block_size",
     [](At at) { return at.node().integer("K") % std::max<int64_t>(at.node().integer("block_size"), 1) == 0; }},
    {"MaxPool", "storage_order=0", [](At at) { return !at.node().flag("storage_order"); }},
    {"Pad", "no negative pads",
     [](At at) {
       return std::ranges::none_of(at.node().integers("pads", std::vector<int64_t>()),
                                   [](int64_t pad) { return pad < 0; });
     }},
    {"QAttention", "no mask together with unidirectional",
     [](At at) { return !at.node().flag("unidirectional") || !at.has_input(5); }},
    {"QAttention", "do_rotary and past_present_share_buffer of 0", is_plain_attention},
    {"QLinearSigmoid", "all five inputs", [](At at) { return at.node().inputs.size() >= 5; }},
    {"RecurrentNeuralNetwork", "layout=0", [](At at) { return !at.node().flag("layout"); }},
    {"Resize", "a mode other than cubic", [](At at) { return at.node().text("mode", "nearest") != "cubic"; }},
    {"Resize", "exclude_outside and extrapolation_value of 0",
     [](At at) { return !at.node().flag("exclude_outside") && at.node().real("extrapolation_value", 0) == 0; }},
    {"Scatter", "reduction=none", [](At at) { return at.node().text("reduction", "none") == "none"; }},
    {"SkipLayerNormalization", "no outputs of mean and inverse deviation",
     [](At at) { return !at.has_output(1) && !at.has_output(2); }},
});

bool is_foreign(const Op& op, const Value& value) {
  if (value.present || value.kind == ValueKind::Map) return true;
  const std::string_view name = op.node->op;
  const bool takes_sequences =
      name.starts_with("Sequence") || name.starts_with("Optional") || op.is_any_of({"ConcatFromSequence", "If"});
  if (value.kind == ValueKind::Sequence && !takes_sequences) return true;
  static const TypeSet kNative =
      TypeSet::parse("bool,float,float16,double,int4,int8,int16,int32,int64,uint4,uint8,uint16,uint32,uint64");
  return value.dtype != DataType::Unknown && !kNative.contains(value.dtype);
}

}  // namespace

std::optional<ort::Refusal> veto(const Inspection& at, const ort::Kernel& kernel) {
  for (const auto& [name, needs, holds] : kQueries) {
    if (name != kernel.query || holds(at)) continue;
    return ort::Refusal{.rule = &kVeto, .why = fmt::format("{}; DirectML needs {}", at.describe_for(needs), needs)};
  }
  std::optional<ort::Refusal> refusal;
  for_each_tensor(at.op(), [&](const Tensor& tensor) {
    if (is_foreign(at.op(), tensor.value)) refusal = {.rule = &kType, .why = "a tensor is " + type_name(tensor.value)};
  });
  return refusal;
}

}  // namespace onnxscope::dml
