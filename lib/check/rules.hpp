// The causes of findings that every target shares.
#pragma once

#include <array>

#include "lib/check/rule.hpp"

namespace onnxscope {

inline constexpr Rule kCannotRun = {
    .id = "model/cannot-run",
    .title = "The model cannot run at these sizes on any runtime",
    .evidence = Evidence::Documented,
    .why = "A node's inputs do not meet the requirements of its ONNX operator.",
    .remedy = "Run `onnxscope infer` with the same options to see the sizes that the model accepts.",
    .source = "ONNX's operator specification",
};

inline constexpr Rule kUndecided = {
    .id = "model/undecided",
    .title = "A type, a shape or a constant that decides the outcome is not known",
    .evidence = Evidence::Inferred,
    .why =
        "The tensor comes after an operator that has no shape rule, or its values are in a weight file that is absent.",
    .remedy =
        "Run `onnxscope infer` to see where the shape becomes unknown, and state it with --shape. Or supply the "
        "weights.",
    .source = "onnxscope's shape inference",
};

inline constexpr Rule kUnanalyzedBranch = {
    .id = "model/unanalysed-branch",
    .title = "A subgraph does not run at these sizes, so only its operators and their versions are checked",
    .evidence = Evidence::Inferred,
    .why = "Runtimes load both branches of an If, but the tensors of one that does not run have no shapes.",
    .remedy = "Check the model again with sizes or a --value that take the other branch.",
    .source = "onnxscope's shape inference",
};

inline constexpr Rule kOutputSize = {
    .id = "model/output-size",
    .title = "The size of an output is known only after a run",
    .evidence = Evidence::Log,
    .why =
        "It depends on the contents of a tensor. Unreal's NNE leaves a buffer that is too small unfilled, and "
        "still reports success.",
    .remedy = "Allocate the upper bound that the message gives, and read the actual shape after each run.",
    .source = "Epic's answer in the Unreal Engine forum's thread on NNE",
    .warns = true,
};

inline constexpr Rule kMinOnTarget = {
    .id = "gate/min-on-target",
    .title = "Too few of the MACs are on the target",
    .evidence = Evidence::Inferred,
    .why = "--min-on-target sets the minimum share of the multiply-accumulates that must run on the target.",
    .remedy = "Fix the findings on the most expensive nodes first; `onnxscope profile --sort macs` lists them.",
    .source = "your gate options",
};

inline constexpr Rule kMaxPartitions = {
    .id = "gate/max-partitions",
    .title = "The model splits into too many partitions",
    .evidence = Evidence::Inferred,
    .why = "--max-partitions limits how often the work returns to the target. Each return costs a copy and a wait.",
    .remedy = "Fix the fallbacks that lie between nodes on the target, starting with the most frequent cause.",
    .source = "your gate options",
};

inline constexpr Rule kRequireWeights = {
    .id = "gate/require-weights",
    .title = "The weights are not all there",
    .evidence = Evidence::Inferred,
    .why = "--require-weights fails a model that can be analysed but that no runtime could load.",
    .remedy = "Put the whole data file beside the model. In CI, check out with Git LFS.",
    .source = "your gate options",
};

inline constexpr Rule kBudget = {
    .id = "gate/budget",
    .title = "The model is not within its budget",
    .evidence = Evidence::Inferred,
    .why = "max_macs, max_params and max_memory must hold at every accepted size.",
    .remedy = "`onnxscope profile --top 10` lists the most expensive nodes.",
    .source = "your gate options",
};

inline constexpr Rule kMaxIncrease = {
    .id = "gate/max-increase",
    .title = "The model has become more expensive than is allowed",
    .evidence = Evidence::Inferred,
    .why = "max_increase limits how much the MACs, the parameters and the peak memory may grow since the base.",
    .remedy = "`onnxscope diff` on the two versions lists what has changed.",
    .source = "your gate options",
};

inline constexpr Rule kKeepInterface = {
    .id = "gate/keep-interface",
    .title = "The code that calls the model would break",
    .evidence = Evidence::Inferred,
    .why = "Callers rely on the names, types, shapes and order of the inputs and outputs, and on the accepted sizes.",
    .remedy = "Restore the interface, or update the callers and set keep_interface = false for this change.",
    .source = "your gate options",
};

inline constexpr Rule kNewFinding = {
    .id = "gate/new-finding",
    .title = "A node has left the target since the base",
    .evidence = Evidence::Inferred,
    .why = "With --base, a new fallback or rejection fails even where fallbacks are allowed.",
    .remedy = "Follow the remedy of that finding, or accept it with a baseline.",
    .source = "your gate options",
};

inline constexpr std::array kCommonRules = {&kCannotRun,   &kUndecided,     &kUnanalyzedBranch, &kOutputSize,
                                            &kMinOnTarget, &kMaxPartitions, &kRequireWeights,   &kBudget,
                                            &kMaxIncrease, &kKeepInterface, &kNewFinding};

}  // namespace onnxscope
