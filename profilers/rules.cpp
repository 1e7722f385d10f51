#include "profilers/rules.hpp"

namespace onnxscope {

Cost costs::data_dependent(const CostContext& /*n*/) {
  throw Unknown("its MACs depend on the data");
}

const CostRules& cost_rules() {
  static const CostRules kRules = [] {
    CostRules all;
    costs::add_attention_rules(all);
    costs::add_convolution_rules(all);
    costs::add_elementwise_rules(all);
    costs::add_matmul_rules(all);
    costs::add_movement_rules(all);
    costs::add_normalization_rules(all);
    costs::add_recurrent_rules(all);
    costs::add_reduction_rules(all);
    return all;
  }();
  return kRules;
}

}  // namespace onnxscope
