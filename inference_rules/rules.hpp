#pragma once

#include "lib/infer/context.hpp"

namespace onnxscope {

/// The rules of every family below.
const InferRules& inference_rules();

namespace rules {

void add_activation_rules(InferRules& rules);
void add_arithmetic_rules(InferRules& rules);
void add_attention_rules(InferRules& rules);
void add_branch_rules(InferRules& rules);
void add_cast_rules(InferRules& rules);
void add_contrib_attention_rules(InferRules& rules);
void add_contrib_decoding_rules(InferRules& rules);
void add_contrib_elementwise_rules(InferRules& rules);
void add_contrib_packed_rules(InferRules& rules);
void add_convolution_rules(InferRules& rules);
void add_gather_rules(InferRules& rules);
void add_generator_rules(InferRules& rules);
void add_layout_rules(InferRules& rules);
void add_logic_rules(InferRules& rules);
void add_loop_rules(InferRules& rules);
void add_matmul_rules(InferRules& rules);
void add_ml_rules(InferRules& rules);
void add_nchwc_rules(InferRules& rules);
void add_normalization_rules(InferRules& rules);
void add_plugin_rules(InferRules& rules);
void add_pooling_rules(InferRules& rules);
void add_quantization_rules(InferRules& rules);
void add_recurrent_rules(InferRules& rules);
void add_reduce_rules(InferRules& rules);
void add_reshape_rules(InferRules& rules);
void add_resize_rules(InferRules& rules);
void add_scan_rules(InferRules& rules);
void add_selection_rules(InferRules& rules);
void add_sequence_rules(InferRules& rules);
void add_signal_rules(InferRules& rules);
void add_slice_rules(InferRules& rules);
void add_text_rules(InferRules& rules);
void add_training_rules(InferRules& rules);

}  // namespace rules
}  // namespace onnxscope
