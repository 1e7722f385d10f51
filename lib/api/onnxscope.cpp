#include "lib/api/onnxscope/onnxscope.hpp"

#include "inference_rules/rules.hpp"
#include "lib/check/check.hpp"
#include "lib/check/gate.hpp"
#include "lib/infer/analyze.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/profile/profile.hpp"
#include "lib/symbolic/printer.hpp"
#include "lib/targets/targets.hpp"
#include "profilers/rules.hpp"

namespace onnxscope::api {
namespace {

/// Callers can name only the error of this header.
auto guarded(const auto& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

Quantity quantity(const Count& count) {
  const auto number = count.number();
  const bool fits = number && *number <= INT64_MAX;
  return {.formula = to_string(count), .number = fits ? std::optional(static_cast<int64_t>(*number)) : std::nullopt};
}

}  // namespace

struct Model::State {
  State(const std::filesystem::path& path, const ShapeOptions& sizes)
      : model(load_model(path)), analysis(analyze(model, inference_rules(), sizes)) {}

  onnxscope::Model model;
  Analysis analysis;
};

Model::Model(const std::filesystem::path& path, const Sizes& sizes)
    : state_(guarded([&] {
        const ShapeOptions options{
            .shapes = sizes.shapes, .dims = sizes.dims, .values = sizes.values, .assumptions = sizes.assumptions};
        return std::make_unique<State>(path, options);
      })) {}

Model::Model(Model&& other) noexcept = default;
Model& Model::operator=(Model&& other) noexcept = default;
Model::~Model() = default;

std::optional<std::string> Model::failure() const {
  const auto& failure = state_->analysis.failure;
  return failure ? std::optional(path(*failure->step) + ": " + failure->why) : std::nullopt;
}

std::vector<Tensor> Model::tensors() const {
  std::vector<Tensor> tensors;
  for_each_tensor(state_->analysis.main, [&](const onnxscope::Tensor& tensor) {
    if (tensor.site->owner != nullptr) return;
    const Value& value = tensor.value;
    Tensor& entry = tensors.emplace_back(Tensor{.name = state_->analysis.path(tensor)});
    if (value.dtype != DataType::Unknown) entry.dtype = to_string(value.dtype);
    if (!value.shape) return;
    entry.shape.emplace();
    for (const Dim& dim : *value.shape) entry.shape->push_back({.formula = to_string(dim), .number = dim.constant()});
  });
  return tensors;
}

std::vector<std::string> Model::constraints() const {
  std::vector<std::string> texts;
  for (const Constraint& constraint : state_->analysis.constraints) texts.push_back(to_string(constraint.holds));
  return texts;
}

Costs Model::costs() const {
  if (const auto why = failure()) throw Error("the model cannot run: " + *why);
  return guarded([&] {
    const Profile result = profile(state_->analysis, cost_rules());
    return Costs{
        .macs = result.total.macs.complete ? std::optional(quantity(result.total.macs.count)) : std::nullopt,
        .params = quantity(Count::of(result.total.params)),
        .peak_activation_bytes = result.peak.exact ? std::optional(quantity(result.peak.bytes)) : std::nullopt};
  });
}

Verdict Model::check(const std::string& target) const {
  const Placement placement =
      guarded([&] { return onnxscope::check(state_->analysis, find_target(target), inference_rules(), cost_rules()); });
  Verdict verdict{.verdict = std::string(to_string(Gate().verdict(placement)))};
  for (const onnxscope::Finding& finding : placement.findings) {
    verdict.findings.push_back({.rule = std::string(finding.rule->id),
                                .status = std::string(to_string(finding.status)),
                                .node = finding.node ? placement.nodes[*finding.node].name : "",
                                .message = finding.full_message(),
                                .remedy = std::string(finding.rule->remedy)});
  }
  return verdict;
}

}  // namespace onnxscope::api
