// What a table or a target file requires of a node:
//
//   max_rank(0, 4); run: min_opset(13) or constant(1) because "older kernels read the axes once"
//
// Requirements are separated by semicolons. Each may have a label, alternatives and an explanation for its message.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/check/inspection.hpp"
#include "lib/check/predicates/predicate.hpp"

namespace onnxscope {

/// What a list of requirements may use beside the common predicates.
struct Vocabulary {
  const Predicates* predicates = nullptr;
  /// If there are any, each requirement must have one.
  std::vector<std::string_view> labels;
};

struct Requirement {
  struct Call {
    const Predicate* predicate = nullptr;
    std::vector<Argument> arguments;
  };

  std::string_view label;
  std::vector<Call> alternatives;
  std::string explanation;

  /// The message, if the node fails it at every size. If the sizes decide, that is recorded under `rule`.
  /// Throws Unknown, unless the node is in a subgraph that was not analysed: there, what is not known passes.
  std::optional<std::string> violation(const Inspection& node, const Rule& rule) const;
};

using Requirements = std::vector<Requirement>;

/// Throws InputError.
Requirements parse_requirements(std::string_view text, const Vocabulary& vocabulary = {});

std::optional<std::string> first_violation(std::span<const Requirement> requirements, const Inspection& node,
                                           const Rule& rule);

}  // namespace onnxscope
