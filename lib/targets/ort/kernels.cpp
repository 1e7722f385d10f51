#include "lib/targets/ort/kernels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>

#include "lib/check/inspection.hpp"
#include "lib/targets/ort/rules.hpp"

namespace onnxscope::ort {
namespace {

// The tables do not say which rows are older than this.
constexpr Version kOldestDated = {.major = 1, .minor = 14};

uint32_t mask_of(std::string_view indices) {
  uint32_t mask = 0;
  for (const std::string_view index : split(indices, ",")) {
    if (index != "?") mask |= 1U << static_cast<unsigned>(leading_number(index));
  }
  return mask;
}

std::string_view after_label(std::string_view entry) {
  return entry.substr(entry.find('=') + 1);
}

Kernel kernel_of(const DataTable::Row& row) {
  Kernel kernel{.first_opset = leading_number(row["opset_min"]),
                .last_opset = leading_number(row["opset_max"], INT_MAX),
                .host_tensors = {.inputs = mask_of(row["cpu_inputs"]), .outputs = mask_of(row["cpu_outputs"])},
                .requirements = row.requirements("requires"),
                .fusable = row["fusable"]};
  const std::vector<std::string_view> constraints = split(row["type_constraints"], ";");
  for (const std::string_view entry : split(row["type_args"], ";")) {
    const std::string_view prefix = entry.substr(0, entry.find('=') + 1);
    const auto types = std::ranges::find_if(constraints, [&](std::string_view c) { return c.starts_with(prefix); });
    if (types == constraints.end()) continue;
    Kernel::Label& label =
        kernel.labels.emplace_back(entry.substr(0, entry.find('=')), TypeSet::parse(after_label(*types)));
    for (const std::string_view argument : split(after_label(entry), ",")) {
      const int index = leading_number(argument.substr(1), -1);
      if (index >= 0) label.arguments.push_back({.is_output = argument[0] == 'o', .index = static_cast<size_t>(index)});
    }
  }
  return kernel;
}

const Value* labelled_value(const Op& op, const Kernel::Label& label) {
  for (const auto [is_output, index] : label.arguments) {
    if (const Tensor* tensor = is_output ? op.output(index) : op.input(index)) return &tensor->value;
  }
  return nullptr;
}

const Kernel::Label* broken_label(const Op& op, const Kernel& kernel, Kernels::Float16 float16) {
  if (op.is_unanalyzed()) return nullptr;
  const auto is_broken = [&](const Kernel::Label& label) {
    const Value* value = labelled_value(op, label);
    if (value == nullptr || (value->dtype == DataType::Unknown && value->kind != ValueKind::Map)) return false;
    const bool is_cast = float16 == Kernels::Float16::AsFloat && value->dtype == DataType::Float16;
    return !label.types.contains(is_cast ? DataType::Float : value->dtype, value->kind, value->present.has_value());
  };
  const auto broken = std::ranges::find_if(kernel.labels, is_broken);
  return broken == kernel.labels.end() ? nullptr : &*broken;
}

bool covers(const Kernel& kernel, int opset) {
  return kernel.first_opset <= opset && opset <= kernel.last_opset;
}

/// "7 to 10 and 13 to 21"
std::string opsets_of(const std::vector<Kernel>& kernels) {
  std::map<int, int> ranges;
  for (const Kernel& kernel : kernels)
    ranges[kernel.first_opset] = std::max(ranges[kernel.first_opset], kernel.last_opset);
  std::vector<std::string> parts;
  for (auto range = ranges.begin(); range != ranges.end();) {
    auto [first, last] = std::pair<int, int>(*range);
    for (++range; range != ranges.end() && range->first - 1 <= last; ++range) last = std::max(last, range->second);
    parts.push_back(last == INT_MAX ? fmt::format("{} and later", first) : fmt::format("{} to {}", first, last));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::vector<DataTable::Column> kernel_columns(const Predicates* predicates) {
  return {{"domain"},
          {"op"},
          {"opset_min"},
          {"opset_max"},
          {"type_constraints"},
          {"type_args"},
          {.name = "cpu_inputs", .is_optional = true},
          {.name = "cpu_outputs", .is_optional = true},
          {.name = "fusable", .is_optional = true},
          {.name = "first_release", .is_optional = true},
          {.name = "requires", .vocabulary = Vocabulary{.predicates = predicates}, .is_optional = true}};
}

std::vector<DataTable::Column> later_kernel_columns() {
  return {{"domain"}, {"op"}, {"opset_min"}, {"label"}, {"missing_until"}, {"types"}};
}

bool Kernels::remove_later_types(const Node& node, Kernel& kernel) const {
  if (later_types_ == nullptr) return true;
  for (const DataTable::Row& row : later_types_->rows(node.op)) {
    if (row["domain"] != domain_name(node.domain) || leading_number(row["opset_min"]) != kernel.first_opset) continue;
    const auto label = std::ranges::find(kernel.labels, row["label"], &Kernel::Label::name);
    if (label == kernel.labels.end() || version_ > Version::parse(row["missing_until"])) continue;
    label->types.masks[0] &= ~TypeSet::parse(row["types"]).masks[0];
    if (label->types.masks[0] == 0) return false;
  }
  return true;
}

const std::vector<Kernel>& Kernels::of(const Node& node) {
  static const std::vector<Kernel> kNone;
  if (const auto found = parsed_.find({node.op, domain_name(node.domain)}); found != parsed_.end())
    return found->second;
  const std::span<const DataTable::Row> rows = table_.rows(node.op);
  const auto first = std::ranges::find(rows, domain_name(node.domain), [](const auto& row) { return row["domain"]; });
  if (first == rows.end()) return kNone;
  const auto entry = parsed_.try_emplace({(*first)["op"], (*first)["domain"]}).first;
  for (const DataTable::Row& row : rows) {
    const std::string_view since = row["first_release"];
    const bool is_there = since.empty() || Version::parse(since) <= std::max(version_, kOldestDated);
    if (!is_there || row["domain"] != domain_name(node.domain)) continue;
    Kernel kernel = kernel_of(row);
    if (remove_later_types(node, kernel)) entry->second.push_back(std::move(kernel));
  }
  return entry->second;
}

const Kernel* Kernels::find(const Op& op, Float16 float16) {
  for (const Kernel& kernel : of(*op.node)) {
    if (covers(kernel, op.opset) && broken_label(op, kernel, float16) == nullptr) return &kernel;
  }
  return nullptr;
}

Refusal Kernels::why_not(const Op& op) {
  const std::vector<Kernel>& kernels = of(*op.node);
  const std::string name = op.node->qualified_op();
  if (kernels.empty()) return {.rule = &kNoKernel, .why = fmt::format("{} has no kernel for {}", provider_, name)};
  const Value* refused = nullptr;
  TypeSet taken;
  for (const Kernel& kernel : kernels) {
    const Kernel::Label* label = covers(kernel, op.opset) ? broken_label(op, kernel, Float16::AsItIs) : nullptr;
    if (label == nullptr) continue;
    if (refused == nullptr) refused = labelled_value(op, *label);
    if (refused == labelled_value(op, *label)) taken.masks[0] |= label->types.masks[0];
  }
  if (refused == nullptr) {
    return {.rule = &kKernelOpset,
            .why = fmt::format("the opset is {}; {} supports {} at opsets {}", op.opset, provider_, name,
                               opsets_of(kernels))};
  }
  return {.rule = &kKernelType,
          .why = fmt::format("a tensor is {}; at opset {}, {} supports {} for {}", type_name(*refused), op.opset,
                             provider_, name, taken.masks[0] == 0 ? "no plain tensor" : format_as(taken))};
}

}  // namespace onnxscope::ort
