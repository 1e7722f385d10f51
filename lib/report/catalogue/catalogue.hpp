// Lists of targets, rules and operators.
#pragma once

#include <span>
#include <string>

#include "lib/check/operator_use.hpp"
#include "lib/check/target.hpp"
#include "lib/report/format/text.hpp"

namespace onnxscope {

/// Each has its defaults filled in.
std::string targets_text(std::span<const Target> targets, const Style& style);
std::string targets_json(std::span<const Target> targets);

std::string rule_text(const Rule& rule, const Style& style);
std::string rule_list_text(std::span<const Rule* const> rules, const Style& style);
std::string rules_json(std::span<const Rule* const> rules);

std::string operators_text(const OperatorUses& uses, const Style& style);
std::string operators_json(const OperatorUses& uses);
/// The lines `domain;opset;Op,Op` that ONNX Runtime's --include_ops_by_config takes.
std::string operators_ort_config(const OperatorUses& uses);

}  // namespace onnxscope
