// One node as TensorRT's layer check sees it.
#pragma once

#include <fmt/format.h>

#include <unordered_map>
#include <vector>

#include "lib/check/dla/platform.hpp"
#include "lib/check/dla/rules.hpp"
#include "lib/infer/rule_set.hpp"

namespace onnxscope::dla {

inline constexpr int64_t kLargestDim = 8192;

/// The nodes that read each tensor's contents. A model output has a null reader.
using Readers = std::unordered_map<const Tensor*, std::vector<const Step*>>;

class Layer {
 public:
  Layer(const Step& step, const Platform& platform, const Readers& readers)
      : step_(step), platform_(platform), readers_(readers) {}

  const Step& step() const { return step_; }
  const Node& node() const { return *step_.node; }
  const Platform& platform() const { return platform_; }
  const std::vector<const Step*>& readers() const;

  bool has_input(size_t index) const { return step_.input(index) != nullptr; }
  /// Both throw std::bad_optional_access for a shape that is missing or unknown.
  const Shape& input(size_t index) const { return shape_of(step_.input(index)); }
  const Shape& output() const { return shape_of(step_.output(0)); }
  /// Known when the engine is built.
  bool is_constant(size_t index) const;
  /// The contents of a small input, if they are numbers.
  std::optional<std::vector<double>> numbers(size_t index) const;

  void report(const Rule& rule, Status status, std::string message);
  void refuse(const Rule& rule, std::string message) { report(rule, Status::Fallback, std::move(message)); }
  void doubt(const Rule& rule, std::string message) { report(rule, Status::Uncertain, std::move(message)); }
  /// Refuses if the condition is false, and states it if it depends on the input sizes. False unless it holds.
  bool require(const Rule& rule, const Condition& condition, std::string_view message);
  bool require_within(const Rule& rule, std::string_view what, const Dim& value, int64_t low, int64_t high);
  bool require_rank_4(std::string_view message);
  /// For layers that TensorRT wraps in reshapes.
  void note_low_rank();

  const std::vector<Finding>& findings() const { return findings_; }
  Status status() const;

 private:
  static const Shape& shape_of(const Tensor* tensor);

  const Step& step_;
  const Platform& platform_;
  const Readers& readers_;
  std::vector<Finding> findings_;
};

using LayerRules = RuleSet<void (*)(Layer&)>;

void add_convolution_rules(LayerRules& rules);
void add_elementwise_rules(LayerRules& rules);
void add_movement_rules(LayerRules& rules);
void add_unsupported_rules(LayerRules& rules);

/// The limits that hold for every layer.
void check_tensors(Layer& layer);

}  // namespace onnxscope::dla
