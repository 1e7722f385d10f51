// The contents of a constant tensor, and the ways to compute one from others.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/graph/node_view.hpp"
#include "lib/infer/rule_set.hpp"

namespace onnxscope::rewrite {

using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;

struct Array {
  DataType dtype = DataType::Unknown;
  Integers dims;
  Payload data;

  static Array of(DataType dtype, Integers dims, std::string raw);

  int64_t count() const;
  Integers integers() const;
  /// For an integer or a floating type. Throws Unknown for any other.
  double real(int64_t index) const;
  /// The bytes of one element, whose type must have at least 8 bits.
  std::string_view element(int64_t index) const;
};

/// A node whose inputs are all known. Whatever it cannot compute as a runtime would throws Unknown.
struct Evaluation {
  const Node& node;
  /// Null where omitted.
  std::vector<const Array*> inputs;
  /// Those of its output, from inference.
  DataType dtype = DataType::Unknown;
  Integers dims;

  const Array& input(size_t index) const { return *inputs.at(index); }
  bool has_input(size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
  /// From the input, or else from the attribute.
  Integers list(std::string_view attribute, size_t index) const;
  /// The output, from the bytes of the element at each coordinate.
  Array arrange(const std::function<std::string_view(const Integers& at)>& element) const;
};

/// The position in an array of these dims, which broadcast to those of the coordinates.
int64_t position_of(std::span<const int64_t> at, const Integers& dims);

using Evaluators = RuleSet<Array (*)(const Evaluation&)>;

/// Null unless the node's operator can be folded.
Array (*find_evaluator(const Node& node))(const Evaluation&);
/// Runtimes differ in the last bit of its result.
bool is_approximate(const Node& node, DataType result);

void add_movement_evaluators(Evaluators& all);
void add_arithmetic_evaluators(Evaluators& all);

}  // namespace onnxscope::rewrite
