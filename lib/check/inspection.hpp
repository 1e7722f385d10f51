// One node before a target's rules.
#pragma once

#include <fmt/format.h>

#include "lib/check/rules.hpp"
#include "lib/check/runtime_graph.hpp"
#include "lib/support/checked.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {

class Inspection {
 public:
  Inspection(Op& op, RuntimeGraph& graph) : op_(op), graph_(graph) {}

  Op& op() const { return op_; }
  const Node& node() const { return *op_.node; }
  RuntimeGraph& graph() const { return graph_; }

  bool has_input(size_t index) const { return op_.input(index) != nullptr; }
  bool has_output(size_t index) const { return op_.output(index) != nullptr; }
  size_t output_count() const;
  /// Both throw std::bad_optional_access for a shape that is missing or unknown.
  const Shape& input(size_t index = 0) const { return shape_of(op_.input(index)); }
  const Shape& output(size_t index = 0) const { return shape_of(op_.output(index)); }
  DataType type(size_t index = 0) const { return has_input(index) ? op_.input(index)->value.dtype : DataType::Unknown; }
  bool is_constant(size_t index) const { return graph_.is_constant(op_.input(index)); }
  /// The contents of a small input, if they are numbers.
  std::optional<std::vector<double>> numbers(size_t index) const { return graph_.numbers(op_.input(index)); }
  /// From the attribute, or else the input; empty if there is neither. Throws std::bad_optional_access if not known.
  std::vector<double> list(std::string_view attribute, size_t index = SIZE_MAX) const;

  void reject(const Rule& rule, std::string message, std::string log = {}) const {
    op_.report(rule, Status::Rejected, std::move(message), std::move(log));
  }
  void doubt(const Rule& rule, std::string message) const { op_.report(rule, Status::Uncertain, std::move(message)); }
  void note(const Rule& rule, std::string message) const { op_.report(rule, Status::Supported, std::move(message)); }

  /// True if the condition is false at every size. If that depends on the sizes, it joins the model's limits.
  bool breaks(const Rule& rule, const Condition& condition) const;
  /// The same for an upper limit, which is quicker.
  bool exceeds(const Rule& rule, const Dim& value, int64_t most) const;

  /// Runs `check`. If that needs something that is not known, the node is uncertain under `rule`.
  void guarded(const auto& check, const Rule& rule = kUndecided) const {
    try {
      check();
    } catch (const std::bad_optional_access&) {
      doubt(rule, "the shape or the contents of one of its tensors are not known");
    } catch (const std::out_of_range&) {
      doubt(rule, "one of its tensors has too few dims");
    } catch (const Unknown&) {
      doubt(rule, "its sizes are too large to compute with");
    }
  }

  /// Its inputs, and the attributes that `text` names: "inputs are float[1, 3] and int64[2]; mode is cubic".
  std::string describe_for(std::string_view text) const;

 private:
  static const Shape& shape_of(const Tensor* tensor);

  Op& op_;
  RuntimeGraph& graph_;
};

/// Visits the inputs and outputs that are there.
void for_each_tensor(const Op& op, const auto& visit) {
  for (const auto* tensors : {&op.inputs, &op.outputs}) {
    for (const Tensor* tensor : *tensors) {
      if (tensor != nullptr) visit(*tensor);
    }
  }
}

/// "float", "seq(int64)", "optional(float)" or "map".
std::string type_name(const Value& value);
/// A number, a text or a list, as it would be typed. Empty for the other kinds.
std::string to_string(const Attribute& attribute);

}  // namespace onnxscope
