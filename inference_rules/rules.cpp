#include "inference_rules/rules.hpp"

namespace onnxscope {

const InferRules& inference_rules() {
  static const InferRules kRules = [] {
    InferRules all;
    rules::add_activation_rules(all);
    rules::add_arithmetic_rules(all);
    rules::add_attention_rules(all);
    rules::add_branch_rules(all);
    rules::add_cast_rules(all);
    rules::add_contrib_attention_rules(all);
    rules::add_contrib_decoding_rules(all);
    rules::add_contrib_elementwise_rules(all);
    rules::add_contrib_packed_rules(all);
    rules::add_convolution_rules(all);
    rules::add_gather_rules(all);
    rules::add_generator_rules(all);
    rules::add_layout_rules(all);
    rules::add_logic_rules(all);
    rules::add_loop_rules(all);
    rules::add_matmul_rules(all);
    rules::add_ml_rules(all);
    rules::add_nchwc_rules(all);
    rules::add_normalization_rules(all);
    rules::add_plugin_rules(all);
    rules::add_pooling_rules(all);
    rules::add_quantization_rules(all);
    rules::add_recurrent_rules(all);
    rules::add_reduce_rules(all);
    rules::add_reshape_rules(all);
    rules::add_resize_rules(all);
    rules::add_scan_rules(all);
    rules::add_selection_rules(all);
    rules::add_sequence_rules(all);
    rules::add_signal_rules(all);
    rules::add_slice_rules(all);
    rules::add_text_rules(all);
    rules::add_training_rules(all);
    return all;
  }();
  return kRules;
}

}  // namespace onnxscope
