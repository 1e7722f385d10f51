// The causes of findings on a target that a user's file describes.
#pragma once

#include <array>

#include "lib/check/rule.hpp"

namespace onnxscope {

inline constexpr Rule kUnlistedOperator = {
    .id = "file/operator",
    .title = "The target file does not list this operator as supported",
    .evidence = Evidence::Documented,
    .why = "The file does not list it, or lists it with another status.",
    .remedy = "Decompose the operator into ones that the file lists, or add it to the file.",
    .source = "your target file",
};

inline constexpr Rule kListedLimit = {
    .id = "file/limit",
    .title = "The target file limits the forms of this operator",
    .evidence = Evidence::Documented,
    .why = "An entry can limit opsets, types, attributes, rank, dims and which inputs are constants.",
    .remedy = "Change what the message names, or relax the entry in the file.",
    .source = "your target file",
};

inline constexpr std::array kFileRules = {&kUnlistedOperator, &kListedLimit};

}  // namespace onnxscope
