// One node as TensorRT's layer check sees it.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "lib/targets/dla/platform.hpp"
#include "lib/targets/dla/rules.hpp"
#include "lib/check/inspection.hpp"
#include "lib/infer/rule_set.hpp"

namespace onnxscope::dla {

inline constexpr int64_t kMaxDim = 8192;

/// The ops that read a tensor's contents. A model output has a null reader.
std::vector<const Op*> readers_of(const Tensor* tensor, const RuntimeGraph& graph);

/// Most layers have the conditions of some layer before them.
using ConditionTexts = std::map<const Rule*, std::unordered_map<Condition, std::string, ConditionHash>>;

class Layer : public Inspection {
 public:
  Layer(Op& op, RuntimeGraph& graph, const Platform& platform) : Inspection(op, graph), platform_(platform) {}

  const Platform& platform() const { return platform_; }
  std::vector<const Op*> readers() const { return readers_of(op().output(0), graph()); }

  /// Without a `log` of its own, TensorRT prints the line that it has for any refusal.
  void refuse(const Rule& rule, std::string message, std::string_view log = {}) const;
  /// Refuses if the condition is false, and keeps it if it depends on the input sizes. False unless it holds.
  bool require(const Rule& rule, const Condition& condition, std::string_view message, std::string_view log = {});
  bool require_within(const Rule& rule, std::string_view what, const Dim& value, int64_t low, int64_t high);
  /// Keeps the limit if it depends on the input sizes. The caller refuses.
  bool exceeds_for_sure(const Rule& rule, const Dim& value, int64_t most);
  bool require_rank_4(std::string_view log = {});
  /// For layers that TensorRT wraps in reshapes.
  void note_low_rank() const;
  /// Reports the conditions that were kept, unless the layer is refused anyway.
  void state_conditions(ConditionTexts& texts);

 private:
  using RuleConditions = std::pair<const Rule*, std::vector<Condition>>;

  void keep(const Rule& rule, const Condition& condition);

  const Platform& platform_;
  std::vector<RuleConditions> conditions_;
};

using LayerRules = RuleSet<void (*)(Layer&)>;

void add_convolution_rules(LayerRules& rules);
void add_elementwise_rules(LayerRules& rules);
void add_movement_rules(LayerRules& rules);
void add_unsupported_rules(LayerRules& rules);

/// The limits that hold for every layer.
void check_tensors(Layer& layer);

}  // namespace onnxscope::dla
