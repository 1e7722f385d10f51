// The provider goes by an operator's name alone, and compiles groups of nodes.
#include "lib/targets/ort/openvino/openvino.hpp"

#include <algorithm>
#include <array>

#include "lib/targets/ort/provider.hpp"
#include "lib/check/restriction.hpp"

namespace onnxscope::openvino {
namespace {

using At = const Inspection&;

constexpr Rule kOperator = {
    .id = "openvino/operator",
    .title = "The OpenVINO provider does not list this operator, or not in this form",
    .evidence = Evidence::Source,
    .why = "It takes only the operators on its list for the device and the OpenVINO version.",
    .remedy = "Write it with listed operators, or use a newer OpenVINO.",
    .source = "ONNX Runtime, onnxruntime/core/providers/openvino/ov_versions/data_ops.cc",
};

constexpr Rule kTensor = {
    .id = "openvino/tensor",
    .title = "The OpenVINO provider does not take a node with such a tensor",
    .evidence = Evidence::Source,
    .why =
        "It has no double, bfloat16, uint64 or string, and takes scalars and empty tensors for a few operators only.",
    .remedy = "Cast to float or int64, and give scalars a dim of 1.",
    .source = "ONNX Runtime, onnxruntime/core/providers/openvino/ov_versions/data_ops.cc",
};

constexpr Rule kGroup = {
    .id = "openvino/group",
    .title = "The OpenVINO provider gives up a node that it could run",
    .evidence = Evidence::Source,
    .why = "It compiles groups of nodes, and drops tiny models and groups that it deems not worth it.",
    .remedy = "Mend the other findings first: a model that it can take whole is not cut into groups.",
    .source = "ONNX Runtime, onnxruntime/core/providers/openvino/ov_versions/capability.cc",
};

constexpr Rule kVersion = {
    .id = "openvino/unknown-version",
    .title = "The rules of this version of OpenVINO are not known",
    .evidence = Evidence::Inferred,
    .why = "The provider's list grows with each release.",
    .remedy = "Name a version from 2020.4 to 2026.1 with --runtime-version.",
    .source = "ONNX Runtime, onnxruntime/core/providers/openvino/ov_versions/data_ops.cc",
};

constexpr std::array kRules = {&kOperator, &kTensor, &kGroup, &kVersion};

constexpr Version kOldest = {.major = 2020, .minor = 4};
constexpr Version kNewest = {.major = 2026, .minor = 1};
constexpr size_t kMaxTinyModel = 3;

const DataTable& table() {
  static const DataTable kTable(
#include "lib/targets/ort/openvino/operators.tsv.inc"
  );
  return kTable;
}

/// Each test says whether the node is clear of the table's `refused_when`.
constexpr auto kRefusals = std::to_array<Restriction>({
    {"an input is int8 or uint8",
     [](At at) -> Outcome { return bit_width(at.type()) != 8 || at.type() == DataType::Bool; }},
    {"the shape input itself has a zero-length dimension",
     [](At at) -> Outcome { return !at.has_input(1) || at.input(1).numel() != 0; }},
    {"coordinate_transformation_mode is tf_crop_and_resize or half_pixel_symmetric",
     [](At at) -> Outcome {
       const std::string_view mode = at.node().text("coordinate_transformation_mode", "");
       return mode != "tf_crop_and_resize" && mode != "half_pixel_symmetric";
     }},
    {"antialias=1 with mode linear or cubic",
     [](At at) -> Outcome { return !at.node().flag("antialias") || at.node().text("mode", "nearest") == "nearest"; }},
    {"exclude_outside=1", [](At at) -> Outcome { return !at.node().flag("exclude_outside"); }},
    {"an input tensor is literally named axes",
     [](At at) -> Outcome { return !at.has_input(1) || at.graph().model().name_of(at.op().input(1)->id) != "axes"; }},
    {"scales attribute has more than 2 values and the first two are not both 1",
     [](At at) -> Outcome {
       const std::vector<double> scales = at.list("scales");
       return scales.size() <= 2 || (scales[0] == 1 && scales[1] == 1);
     }},
    {"X is not float, float16 or int8",
     [](At at) -> Outcome { return TypeSet::parse("float,float16,int8").contains(at.type()); }},
});

/// OpenVINO's versions are years; any other number is taken as ONNX Runtime's.
bool names_openvino(const Version& version) {
  return version.major >= 2000;
}

class OpenVino : public ort::Provider {
 public:
  OpenVino(Version version, bool gpu) : version_(version), gpu_(gpu) {
    types_ = TypeSet::parse("bool,float,float16,int4,int8,int16,int32,int64,uint4,uint8,uint16,uint32");
    if (version >= kNewest) {
      types_.add(DataType::Float8E4M3FN);
      types_.add(DataType::Float8E5M2);
    }
  }

  ort::Claim claim(At at) override {
    const auto rows = table().rows(at.node().op);
    const std::string_view since = rows.empty() ? "" : rows.front()[gpu_ ? "gpu_since" : "cpu_since"];
    if (since.empty()) return refuse(kOperator, fmt::format("{} is not listed for this device", at.node().op));
    if (version_ < Version::parse(since))
      return refuse(kOperator, fmt::format("{} is listed from OpenVINO {}", at.node().op, since));
    for (const std::string_view text : split(rows.front()["refused_when"], "; or ")) {
      if (const auto actual = violation(at, find_restriction(kRefusals, text), kOperator)) {
        return refuse(kOperator, fmt::format("{}; it is refused when {}", *actual, text));
      }
    }
    ort::Claim result;
    for_each_tensor(at.op(), [&](const Tensor& tensor) {
      if (!takes(at, tensor, rows.front())) result = refuse(kTensor, "a tensor is " + describe(tensor.value));
    });
    return result;
  }

  void adjust(RuntimeGraph& graph, ort::Claims& claims) override {
    std::vector<Op*> ops;
    for (Op& op : graph.remaining()) ops.push_back(&op);
    if (std::ranges::any_of(ops, [&](const Op* op) { return claims[op->index].refusal.has_value(); })) {
      drop_groups(graph, ops, claims);
    } else if (const std::string_view why = why_not_whole(graph, ops); !why.empty()) {
      for (const Op* op : ops) claims[op->index] = refuse(kGroup, std::string(why));
    }
  }

 private:
  static ort::Claim refuse(const Rule& rule, std::string why) {
    return {.refusal = ort::Refusal{.rule = &rule, .why = std::move(why)}};
  }

  bool takes(At at, const Tensor& tensor, const DataTable::Row& row) const {
    const Value& value = tensor.value;
    if (value.kind != ValueKind::Tensor || (value.dtype != DataType::Unknown && !types_.contains(value.dtype)))
      return false;
    if (at.graph().is_constant(&tensor)) return true;
    if (gpu_ && value.dtype == DataType::Uint32) return false;
    if (!value.shape) return true;
    if (value.shape->rank() > 0) return row["empty_ok"] == "yes" || std::ranges::count(*value.shape, Dim(0)) == 0;
    const Op* source = at.graph().producer(&tensor);
    return row["scalar_ok"].find(gpu_ ? "GPU" : "CPU") != std::string_view::npos ||
           (at.op().is("Pad") && source != nullptr && source->is("DequantizeLinear"));
  }

  static std::string_view why_not_whole(const RuntimeGraph& graph, const std::vector<Op*>& ops) {
    const std::vector<Declaration>& inputs = graph.model().graph.inputs;
    if (inputs.empty()) return "the model has no inputs";
    if (std::ranges::any_of(inputs, [](const Declaration& input) { return !input.type.shape; }))
      return "an input has no shape";
    const auto rows = ops.empty() ? std::span<const DataTable::Row>() : table().rows(ops.front()->node->op);
    const bool is_tiny =
        ops.size() <= kMaxTinyModel && !rows.empty() && rows.front()["refused_as_tiny_model"] == "yes";
    return is_tiny ? "the model has at most 3 nodes, and starts with an operator that is refused in such a model" : "";
  }

  /// Groups are cut from the provider's own order of the nodes, which the file does not decide.
  static void drop_groups(RuntimeGraph& graph, const std::vector<Op*>& ops, ort::Claims& claims) {
    for (const Op* op : ops) {
      if (op->is_any_of({"NonZero", "TopK"}) && !claims[op->index].refusal) {
        claims[op->index] =
            refuse(kGroup, fmt::format("{} is taken only in a model that is taken whole", op->node->op));
      }
    }
    const auto is_taken = [&](const Op* op) { return op != nullptr && !claims[op->index].refusal; };
    for (Op* op : ops) {
      if (!is_taken(op) || op->is_blank()) continue;
      const auto reads = graph.reads(op->output(0));
      const auto inside = std::ranges::count_if(reads, is_taken, &RuntimeGraph::Read::op);
      const auto from_inside = [&](const Tensor* input) { return is_taken(graph.producer(input)); };
      if (inside == 0 && std::ranges::none_of(op->inputs, from_inside)) {
        op->report(kGroup, Status::Uncertain,
                   "it has no neighbour on OpenVINO, and a group of one node may be dropped");
      } else if (op->is_any_of({"Conv", "Identity"}) && inside > 0 && inside < std::ssize(reads)) {
        op->report(kGroup, Status::Uncertain,
                   "it also feeds a node outside its group, for which the group may be dropped");
      }
    }
  }

  Version version_;
  bool gpu_;
  TypeSet types_;
};

void place(RuntimeGraph& graph, const TargetOptions& options) {
  const Version version = Version::parse(options.runtime_version);
  OpenVino provider(names_openvino(version) ? std::max(version, kOldest) : kNewest, options.device == "gpu");
  ort::place(graph, provider, ort::Release::of(names_openvino(version) ? ort::kNewest : version), options);
}

void review(RuntimeGraph& graph, const TargetOptions& options) {
  const Version version = Version::parse(options.runtime_version);
  if (!names_openvino(version)) {
    ort::review_version(graph, options);
  } else if (version < kOldest || version.release() > kNewest) {
    graph.doubt_everything();
    graph.report(kVersion, Status::Uncertain, "there are no rules for OpenVINO " + options.runtime_version);
  }
}

std::string describe_target(TargetOptions& options) {
  const std::string_view form = names_openvino(Version::parse(options.runtime_version))
                                    ? "ONNX Runtime with OpenVINO {}, {}"
                                    : "ONNX Runtime {} with OpenVINO, {}";
  return fmt::format(fmt::runtime(form), options.runtime_version, options.device);
}

}  // namespace

Runtime runtime() {
  return {.name = "openvino",
          .summary = "ONNX Runtime's OpenVINO provider",
          .versions = "2020.4 to 2026.1",
          .default_version = "2026.1",
          .devices = {"cpu", "gpu", "npu"},
          .has_plugins = true,
          .fallback_device = "CPU provider",
          .rules = kRules,
          .describe = describe_target,
          .place = place,
          .review = review};
}

}  // namespace onnxscope::openvino
