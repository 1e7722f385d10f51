// One node as TensorRT's layer check sees it.
#pragma once

#include <vector>

#include "lib/check/inspection.hpp"
#include "lib/infer/rule_set.hpp"
#include "lib/targets/dla/platform.hpp"
#include "lib/targets/dla/rules.hpp"

namespace onnxscope::dla {

inline constexpr int64_t kMaxDim = 8192;

/// The ops that read a tensor. A model output has a null reader.
std::vector<const Op*> readers_of(const Tensor* tensor, const EditableGraph& graph);

/// A layer that is beyond a limit falls back to the GPU, and one whose limits depend on open sizes is uncertain.
class Layer : public Inspection {
 public:
  Layer(CheckContext& context, const Op& op, const Platform& platform);

  const Platform& platform() const { return platform_; }
  std::vector<const Op*> readers() const { return readers_of(output(), graph()); }

  void require_within(const Rule& rule, std::string_view what, const Dim& value, int64_t low, int64_t high) const;
  bool require_rank_4(std::string_view log = {}) const;
  /// For layers that TensorRT wraps in reshapes.
  void note_low_rank() const;

 private:
  const Platform& platform_;
};

using LayerRules = RuleSet<void (*)(const Layer&)>;

void add_convolution_rules(LayerRules& rules);
void add_elementwise_rules(LayerRules& rules);
void add_movement_rules(LayerRules& rules);
void add_unsupported_rules(LayerRules& rules);

/// The limits that hold for every layer.
void check_tensors(const Layer& layer);

}  // namespace onnxscope::dla
