#include "lib/targets/tensorrt/parser.hpp"

#include <algorithm>
#include <array>

#include "lib/check/target.hpp"
#include "lib/targets/tensorrt/predicates.hpp"
#include "lib/targets/tensorrt/rules.hpp"

namespace onnxscope::tensorrt {
namespace {

constexpr int64_t kMaxRank = 8;
constexpr int64_t kMaxElements = INT32_MAX;

struct Table {
  std::string_view name;
  int oldest_opset;
  int newest_opset;
};

constexpr Table kOld = {"8.6", 7, 17};
constexpr Table kMiddle = {"10.1", 9, 20};
constexpr Table kNew = {"11.1", 9, 24};

/// The operators whose row in the newest table holds from an earlier version.
constexpr auto kAdditions = std::to_array<std::pair<std::string_view, Version>>({{"BlackmanWindow", {10, 4}},
                                                                                 {"HammingWindow", {10, 4}},
                                                                                 {"HannWindow", {10, 4}},
                                                                                 {"STFT", {10, 5}},
                                                                                 {"Pow", {10, 8}},
                                                                                 {"RMSNormalization", {10, 15}},
                                                                                 {"RotaryEmbedding", {10, 15}},
                                                                                 {"TensorScatter", {10, 15}}});

const Table& nearest_table(Version version) {
  if (version.major >= 11) return kNew;
  return version.major == 10 ? kMiddle : kOld;
}

const DataTable::Row* find_row(std::string_view op, const Table& wanted) {
  const auto rows = table().rows(op);
  const auto found = std::ranges::find(rows, wanted.name, [](const DataTable::Row& row) { return row["version"]; });
  return found != rows.end() && (*found)["supported"] == "yes" ? &*found : nullptr;
}

/// Empty for a type that has no mapping.
std::string_view name_in_table(DataType dtype, Version version) {
  using enum DataType;
  const bool is_recent = version.major >= 10;
  switch (dtype) {
    case Float:
    case Double: return "FP32";
    case Float16: return "FP16";
    case Int8: return "INT8";
    case Uint8: return "UINT8";
    case Int32: return "INT32";
    case Bool: return "BOOL";
    case Int64: return is_recent ? "INT64" : "INT32";
    case BFloat16: return is_recent ? "BF16" : "";
    case Float8E4M3FN: return is_recent ? "FP8" : "";
    case Int4: return is_recent ? "INT4" : "";
    case Float4E2M1: return version.major >= 11 ? "FP4" : "";
    default: return {};
  }
}

bool is_quantization(const Op& op) {
  return op.node->op == "QuantizeLinear" || op.node->op == "DequantizeLinear";
}

/// The tensor whose type the table lists.
const Tensor* main_tensor(const Op& op) {
  if (op.is_any_of({"If", "Loop", "Scan"}) || op.is_data_independent()) return nullptr;
  if (op.is_any_of({"Where"})) return op.input(1);
  return op.is_any_of({"ConstantOfShape", "EyeLike", "OneHot"}) ? op.output(0) : op.input(0);
}

/// The parser reads only one branch of an If whose condition is an initializer.
bool is_never_parsed(const Op& op) {
  for (const Op* inner = &op; inner->is_unanalyzed(); inner = inner->subgraph->owner) {
    const Op& owner = *inner->subgraph->owner;
    if (!owner.is_unanalyzed()) return owner.is("If") && is_initializer(owner.input(0));
  }
  return false;
}

class Parser {
 public:
  Parser(const TargetOptions& options, OpenSizes open_sizes)
      : options_(options), version_(Version::parse(options.runtime_version)), open_sizes_(open_sizes) {}

  void check(const Inspection& node) const {
    const Op& op = node.op();
    if (needs_plugin(op, options_) || is_never_parsed(op)) return;
    const DataTable::Row* row = row_for(node.node().op);
    if (op.is_inlined_call && row == nullptr) {
      if (version_.major < 10)
        node.refuse({kFunction, no_importer(op)}, fmt::format("it calls {}", node.node().qualified_op()));
    } else if (row == nullptr) {
      refuse_operator(node);
    } else if (!op.is_unanalyzed() && !op.is_inlined_call) {
      check_requirements(node, row->requirements("requires"), Status::Rejected);
      check_source_requirements(node, *row);
      for_each_tensor(op, [&](const Tensor& tensor) { node.guarded([&] { check_tensor(node, tensor); }); });
      check_listed_type(node, *row);
      note_ignored_reduction(node);
    }
  }

  void check_opset(CheckContext& context) const {
    const Table& nearest = nearest_table(version_);
    const auto opset = context.graph.opsets().find("");
    if (opset == context.graph.opsets().end() ||
        (opset->second >= nearest.oldest_opset && opset->second <= nearest.newest_opset))
      return;
    context.diagnostics.report(kOpset, Status::Supported,
                               fmt::format("it has opset {}; TensorRT {} documents {} to {}", opset->second,
                                           nearest.name, nearest.oldest_opset, nearest.newest_opset));
  }

 private:
  const DataTable::Row* row_for(std::string_view op) const {
    const auto* const added = std::ranges::find(kAdditions, op, [](const auto& addition) { return addition.first; });
    return find_row(op, added != kAdditions.end() && version_ >= added->second ? kNew : nearest_table(version_));
  }

  static std::string no_importer(const Op& op) {
    return fmt::format(
        "No importer registered for op: {}. Attempting to import as plugin. Plugin not found, are the "
        "plugin name, version, and namespace correct?",
        op.node->op);
  }

  void refuse_operator(const Inspection& node) const {
    const std::string name = node.node().qualified_op();
    if (node.is("Attention") && version_ >= Version{10, 4}) {
      node.doubt(kOperator, "Attention was added at some version between 10.1 and 11.1");
    } else {
      const bool comes_later = find_row(node.node().op, kNew) != nullptr;
      node.refuse({kOperator, no_importer(node.op())},
                  fmt::format("TensorRT {} does not support {}{}", options_.runtime_version, name,
                              comes_later ? "; 11.1 does" : ""));
    }
  }

  /// The newest parser's source was not read, and probably checks what the one before it does.
  void check_source_requirements(const Inspection& node, const DataTable::Row& row) const {
    if (row["version"] != kNew.name) {
      check_requirements(node, row.requirements("source_requires"), Status::Rejected);
    } else if (const DataTable::Row* earlier = find_row(node.node().op, kMiddle)) {
      check_requirements(node, earlier->requirements("source_requires"),
                         version_.major >= 11 ? Status::Uncertain : Status::Rejected);
    }
  }

  static void check_requirements(const Inspection& node, std::span<const Requirement> requirements, Status outcome) {
    // An operator of the same name in another domain has other attributes.
    if (!node.node().domain.empty()) return;
    for (const Requirement& requirement : requirements) {
      node.guarded([&] {
        if (auto message = requirement.violation(node, kRestriction))
          node.report(kRestriction, outcome, std::move(*message));
      });
    }
  }

  void check_tensor(const Inspection& node, const Tensor& tensor) const {
    const Value& value = tensor.value;
    if (value.dtype == DataType::Unknown) throw Unknown("the type of one of its tensors is not known");
    const bool is_own_quantization = node.node().op.starts_with("TRT_");
    if (name_in_table(value.dtype, version_).empty() && !is_own_quantization) {
      const bool is_known = version_.major < 11 || bit_width(value.dtype) == 0 || bit_width(value.dtype) > 8;
      node.report(kType, is_known ? Status::Rejected : Status::Uncertain, fmt::format("a tensor is {}", value.dtype),
                  "Unsupported ONNX data type");
    } else if (value.dtype == DataType::Uint8) {
      check_uint8(node, tensor);
    }
    const Shape& shape = shape_of(tensor);
    if (shape.rank() > kMaxRank) {
      node.refuse(kTensorSize,
                  fmt::format("a tensor is {}, of rank {}; the limit is {}", shape, shape.rank(), kMaxRank));
    } else if (has_element_limit(shape) && node.has_more_elements(kTensorSize, shape, kMaxElements)) {
      node.refuse(kTensorSize,
                  fmt::format("a tensor is {}, with {} elements; the limit is {}", shape, shape.numel(), kMaxElements));
    }
  }

  void note_ignored_reduction(const Inspection& node) const {
    if (version_.major >= 10 || !node.is_any_of({"ScatterElements", "ScatterND"})) return;
    const std::string_view reduction = node.node().text("reduction", "none");
    if (reduction != "none")
      node.note(kIgnoredAttribute, fmt::format("reduction is {}, but the updates overwrite", reduction));
  }

  bool has_element_limit(const Shape& shape) const {
    if (version_.release() > Version{10, 7}) return false;
    return open_sizes_ == OpenSizes::Limit ? shape.only_inputs() : std::ranges::all_of(shape, &Dim::is_constant);
  }

  void check_uint8(const Inspection& node, const Tensor& tensor) const {
    const bool is_at_the_edge = node.graph().is_input(&tensor) || node.graph().is_output(&tensor);
    if (is_at_the_edge && node.is_any_of({"Cast", "CastLike", "Identity"})) return;
    // Newer parsers have a flag for quantising to uint8, and may widen a constant.
    const bool may_pass =
        tensor.value.origin == Origin::Constants || (is_quantization(node.op()) && version_ >= Version{10, 11});
    node.report(kType, may_pass ? Status::Uncertain : Status::Rejected,
                "a tensor is uint8, which TensorRT supports only in a Cast from a model's input or to its output");
  }

  void check_listed_type(const Inspection& node, const DataTable::Row& row) const {
    const Tensor* tensor = main_tensor(node.op());
    const std::string_view name = tensor == nullptr ? "" : name_in_table(tensor->value.dtype, version_);
    if (name.empty() || name == "UINT8") return;
    const auto listed = split(row["types"], ",");
    if (std::ranges::find(listed, name) != listed.end()) return;
    // The source takes these, though the table omits them.
    if ((node.is("NonZero") && name == "BOOL") || node.is("ConstantOfShape")) return;
    node.doubt(kType, fmt::format("its data is {}; NVIDIA lists {} for {}", tensor->value.dtype, row["types"],
                                  node.node().op));
  }

  const TargetOptions& options_;
  Version version_;
  OpenSizes open_sizes_;
};

}  // namespace

const DataTable& table() {
  // "requires" is from the parser's documentation, and "source_requires" from its source code.
  static const Vocabulary kVocabulary{.predicates = &predicates()};
  static const DataTable kTable(
#include "lib/targets/tensorrt/operators.tsv.inc"
      , {{"op"}, {"version"}, {"supported"}, {"types"}, {"requires", kVocabulary}, {"source_requires", kVocabulary}});
  return kTable;
}

bool needs_plugin(const Op& op, const TargetOptions& options) {
  return is_plugin(*op.node, options) || op.node->op.ends_with("_TRT");
}

void parse(CheckContext& context, const TargetOptions& options, OpenSizes open_sizes) {
  const Parser parser(options, open_sizes);
  parser.check_opset(context);
  for (const std::string_view name : context.graph.model().redefined_constants) {
    context.diagnostics.report(kRedefinedConstant, Status::Rejected,
                               fmt::format("the constant {} is defined twice", name),
                               "ONNX graph has duplicate tensor name");
  }
  for (const Op& op : context.graph.ops()) parser.check(Inspection(context, op));
}

void note_nearest_table(CheckContext& context, const TargetOptions& options) {
  const Version version = Version::parse(options.runtime_version).release();
  const std::string_view nearest = nearest_table(version).name;
  // Nothing was added between 10.1 and 10.3.
  if (version == Version::parse(nearest) || (version > Version{10, 1} && version <= Version{10, 3})) return;
  context.diagnostics.report(
      kNearestTable, Status::Supported,
      fmt::format("the parser of TensorRT {} is checked with the table of {}", options.runtime_version, nearest));
}

}  // namespace onnxscope::tensorrt
