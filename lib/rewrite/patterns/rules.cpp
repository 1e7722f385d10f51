#include "lib/rewrite/patterns/rules.hpp"

namespace onnxscope::rewrite {

const RewriteRules& rewrite_rules() {
  static const RewriteRules kRules = [] {
    RewriteRules all;
    add_convolution_rewrites(all);
    add_channel_rewrites(all);
    add_broadcast_rewrites(all);
    add_decomposition_rewrites(all);
    add_layout_rewrites(all);
    add_pooling_rewrites(all);
    return all;
  }();
  return kRules;
}

}  // namespace onnxscope::rewrite
