// The rewrites, with one file for each operator family.
#pragma once

#include <vector>

#include "lib/rewrite/builders.hpp"

namespace onnxscope::rewrite {

using RewriteRules = std::vector<RewriteRule>;

/// In the order in which they are tried.
const RewriteRules& rewrite_rules();

void add_convolution_rewrites(RewriteRules& all);
void add_channel_rewrites(RewriteRules& all);
void add_broadcast_rewrites(RewriteRules& all);
void add_decomposition_rewrites(RewriteRules& all);
void add_layout_rewrites(RewriteRules& all);
void add_pooling_rewrites(RewriteRules& all);

}  // namespace onnxscope::rewrite
