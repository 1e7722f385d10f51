// The results of `infer`.
#pragma once

#include <string>

#include "lib/infer/analysis.hpp"
#include "lib/infer/nearest_sizes.hpp"
#include "lib/infer/summary.hpp"
#include "lib/report/format/text.hpp"

namespace onnxscope {

/// `all` also lists constants, shape arithmetic, subgraphs and the middle of a long model.
std::string infer_text(const Analysis& analysis, const Summary& summary, const Style& style, bool all);
/// `why` may be null.
std::string infer_json(const Analysis& analysis, const Summary& summary, const SizeAdvice& advice, const Tensor* why);
std::string why_text(const Analysis& analysis, const Tensor& tensor, const Style& style);
/// The node that cannot run, with its inputs, the broken constraints and the nearest sizes that work, a line each.
std::vector<std::string> failure_lines(const Analysis& analysis, const Failure& failure, const SizeAdvice& advice);

/// "any multiple of 32 works", for a constraint that allows more than that; else empty.
std::string plain_advice(const Constraint& constraint);

}  // namespace onnxscope
