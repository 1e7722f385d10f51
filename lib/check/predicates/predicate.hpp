// A named test of a node, such as max_rank(0, 4). Tables and users' target files state their limits with these.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/graph/node_view.hpp"

namespace onnxscope {

enum class Parameter : uint8_t {
  Tensors,  // an input's position, out0 for an output, `inputs`, or `all`
  Integer,
  Type,
  Name,   // of an attribute or a tensor
  Value,  // a number or a word
};

struct TensorSelection {
  enum class Kind : uint8_t { Input, Output, Inputs, All };

  Kind kind = Kind::Input;
  size_t index = 0;
};

/// Which fields are set follows from its parameter.
struct Argument {
  std::string text;
  std::optional<double> number;
  int64_t integer = 0;
  DataType type = DataType::Unknown;
  TensorSelection tensors;
};

using Arguments = std::span<const Argument>;

inline std::string_view format_as(const Argument& argument) {
  return argument.text;
}

struct Outcome {
  /// Reduced: true, false, or a condition on the input sizes.
  Condition holds = true;
  /// If it is false: what the node has, and what it should have.
  std::string message;
};

/// The message is formatted only if the condition is false.
template <typename... Args>
Outcome expect(const Condition& condition, fmt::format_string<Args...> message, Args&&... args) {
  Outcome outcome{.holds = condition.is_true() || condition.is_false() ? condition : reduce(condition)};
  if (outcome.holds.is_false()) outcome.message = fmt::format(message, std::forward<Args>(args)...);
  return outcome;
}

struct Predicate {
  std::string_view name;
  std::vector<Parameter> parameters;
  /// Throws Unknown.
  Outcome (*test)(const NodeView&, Arguments) = nullptr;
  /// The last parameter takes one argument or more.
  bool is_variadic = false;
};

using Predicates = std::vector<Predicate>;

/// Those that every table can use.
const Predicates& common_predicates();

void add_attribute_predicates(Predicates& all);
void add_einsum_predicates(Predicates& all);
void add_node_predicates(Predicates& all);
void add_tensor_predicates(Predicates& all);

/// An input or an output that a predicate is about. It formats as "input 1".
struct Operand {
  const Tensor& tensor;
  bool is_output = false;
  size_t index = 0;

  /// Both throw Unknown.
  const Shape& shape() const;
  DataType type() const;
};

std::string format_as(const Operand& operand);

/// Those that the node has: a predicate holds for a tensor that is omitted.
std::vector<Operand> select(const NodeView& node, const TensorSelection& selection);

/// Tests each selected tensor, and gives the first failure.
Outcome for_each_operand(const NodeView& node, const Argument& tensors, const auto& test) {
  Condition all = true;
  for (const Operand& operand : select(node, tensors.tensors)) {
    Outcome outcome = test(operand);
    if (outcome.holds.is_false()) return outcome;
    if (!outcome.holds.is_true()) all = std::move(all) && std::move(outcome.holds);
  }
  return {.holds = std::move(all)};
}

}  // namespace onnxscope
