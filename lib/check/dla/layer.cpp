#include "lib/check/dla/layer.hpp"

#include <algorithm>

#include "lib/symbolic/printer.hpp"

namespace onnxscope::dla {
namespace {

bool check_tensor(Layer& layer, const Value& value) {
  if (value.kind != ValueKind::Tensor) return true;
  if (!value.is_resolved() || !value.shape) {
    layer.doubt(kUnknownShape, fmt::format("a tensor is {}", describe(value)));
    return false;
  }
  const Shape& shape = *value.shape;
  if (!shape.only_inputs()) {
    layer.refuse(kDataDependentShape,
                 fmt::format("a tensor is {}; DLA does not support dynamic shapes in any dimension", shape));
    return false;
  }
  for (int64_t axis = std::max<int64_t>(shape.rank() - 3, 0); axis < shape.rank(); ++axis) {
    if (surely(shape[axis] <= kLargestDim)) continue;
    const std::string message =
        fmt::format("a tensor is {}; Dimension: {} ({}) exceeds maximum allowed size for DLA: {}", shape, axis,
                    shape[axis], kLargestDim);
    if (!layer.require(kTensorSize, shape[axis] <= kLargestDim, message) && layer.status() == Status::Fallback)
      return false;
  }
  const Dim batch = shape.before(-3).numel();
  const int64_t most = layer.platform().largest_batch();
  return surely(batch <= most) ||
         layer.require(
             kBatchSize, batch <= most,
             fmt::format("a tensor is {}; batch {} exceeds max batch size allowed of {}", shape, batch, most));
}

}  // namespace

const Shape& Layer::shape_of(const Tensor* tensor) {
  if (tensor == nullptr || !tensor->value.shape) throw std::bad_optional_access();
  return *tensor->value.shape;
}

const std::vector<const Step*>& Layer::readers() const {
  static const std::vector<const Step*> kNone;
  const auto found = readers_.find(step_.output(0));
  return found == readers_.end() ? kNone : found->second;
}

bool Layer::is_constant(size_t index) const {
  return has_input(index) && step_.input(index)->value.origin != Origin::Data;
}

std::optional<std::vector<double>> Layer::numbers(size_t index) const {
  if (!has_input(index) || !step_.input(index)->value.elements) return std::nullopt;
  std::vector<double> values;
  for (const Element& element : *step_.input(index)->value.elements) {
    const Dim* integer = std::get_if<Dim>(&element);
    if (const auto* real = std::get_if<double>(&element)) {
      values.push_back(*real);
    } else if (integer != nullptr && integer->is_constant()) {
      values.push_back(static_cast<double>(integer->offset()));
    } else {
      return std::nullopt;
    }
  }
  return values;
}

void Layer::report(const Rule& rule, Status status, std::string message) {
  const auto says_as_much = [&](const Finding& earlier) { return earlier.rule == &rule && earlier.status >= status; };
  if (std::ranges::any_of(findings_, says_as_much)) return;
  findings_.push_back({.rule = &rule, .status = status, .step = &step_, .message = std::move(message)});
  // Once a layer is refused, doubts and notes about it are of no use.
  if (this->status() >= Status::Fallback) {
    std::erase_if(findings_, [](const Finding& finding) { return finding.status < Status::Fallback; });
  }
}

bool Layer::require(const Rule& rule, const Condition& condition, std::string_view message) {
  const Condition rest = reduce(condition);
  if (rest.is_false()) refuse(rule, std::string(message));
  if (rest.is_true() || status() >= Status::Fallback) return rest.is_true();
  auto earlier =
      std::ranges::find_if(findings_, [&](const Finding& f) { return f.rule == &rule && f.supported_while; });
  if (earlier == findings_.end())
    earlier = findings_.insert(earlier, {.rule = &rule, .status = Status::Uncertain, .step = &step_});
  const Condition both = tightest(earlier->supported_while.value_or(true), rest);
  earlier->supported_while = both;
  earlier->message = fmt::format("supported while {}", both);
  return false;
}

bool Layer::require_within(const Rule& rule, std::string_view what, const Dim& value, int64_t low, int64_t high) {
  const Condition within = value >= low && value <= high;
  return surely(within) || require(rule, within, fmt::format("{} is {}; DLA takes {} to {}", what, value, low, high));
}

bool Layer::require_rank_4(std::string_view message) {
  return input(0).rank() == 4 || require(kRank, false, fmt::format("input is {}; {}", input(0), message));
}

void Layer::note_low_rank() {
  if (output().rank() < 4)
    report(kLowRank, Status::Supported, fmt::format("output is {}; Input tensor has less than 4 dimensions", output()));
}

Status Layer::status() const {
  Status worst = Status::Supported;
  for (const Finding& finding : findings_) worst = std::max(worst, finding.status);
  return worst;
}

void check_tensors(Layer& layer) {
  const Step& step = layer.step();
  for (const auto* tensors : {&step.inputs, &step.outputs}) {
    for (const Tensor* tensor : *tensors) {
      if (tensor == nullptr || tensor->value.origin != Origin::Data) continue;
      const DataType dtype = tensor->value.dtype;
      // Comparisons and their casts have a rule of their own.
      const bool flag = dtype == DataType::Bool && (tensors == &step.outputs || step.is("Cast"));
      if (is_integer(dtype) && !flag) {
        layer.refuse(kDataType, fmt::format("a tensor is {}; DLA only supports FP16 and Int8 precision type", dtype));
      }
      if (!check_tensor(layer, tensor->value) && layer.status() == Status::Fallback) return;
    }
  }
}

}  // namespace onnxscope::dla
