// What a rewrite works with: one node to replace, and the means to write the nodes that stand in for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/model/io/constant_reader.hpp"
#include "lib/rewrite/draft.hpp"

namespace onnxscope::rewrite {

using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;

/// Thrown by a rewrite whose preconditions do not hold. Without a reason, it is not meant for this node.
struct Skip {
  std::string why;
};

inline void require(bool holds, std::string why = {}) {
  if (!holds) throw Skip{std::move(why)};  // NOLINT(bugprone-std-exception-baseclass): it is no error
}

/// A Reshape's constant target that turns `from` into `to` at every size, with 0 and -1 for dims that vary.
std::optional<Integers> constant_target(const std::optional<Shape>& from, const Shape& to);

/// How often each tensor of the main graph is read, or is an output; by TensorId.
std::vector<int> count_uses(const Model& model);

/// The last node that is added gives the output of the node that is replaced.
class Patch {
 public:
  Patch(const Step& step, Draft& draft, ConstantReader& reader, const std::vector<int>& uses)
      : step_(step), draft_(draft), reader_(reader), uses_(uses), replaced_{&step} {}

  const Step& step() const { return step_; }
  const Node& node() const { return *step_.node; }
  int opset() const { return step_.opset; }
  DataType dtype() const { return step_.output(0)->value.dtype; }
  TensorId in(size_t index = 0) const { return step_.input(index) != nullptr ? step_.input(index)->id : kNoTensor; }
  // These throw Skip for what is not known.
  const Shape& input(size_t index = 0) const { return shape_of(step_.input(index)); }
  const Shape& output() const { return shape_of(step_.output(0)); }
  static int64_t fixed(const Dim& dim);
  static Integers fixed(const Shape& shape);
  /// The size of axis 1, for which a rewrite makes new weights.
  static int64_t channels(const Shape& shape);
  Reals contents(const Tensor* tensor) const;
  /// From the attribute, or else the input; empty if there is neither.
  Integers list(std::string_view attribute, size_t index) const;

  static bool is_stored(const Tensor* tensor) { return tensor != nullptr && tensor->value.stored != nullptr; }
  /// Also replaces the node that makes this tensor, which nothing else may read, and takes its name.
  void absorb(const Tensor& tensor);

  TensorId add(std::string_view op, std::vector<TensorId> inputs, std::vector<Attribute> attributes = {});
  TensorId integers(const Integers& values);
  TensorId reals(const Integers& dims, const Reals& values, std::optional<DataType> type = {});
  TensorId scalar(double value) { return reals({}, {value}); }

  /// `from` is the shape of `x`. Dims of `to` that vary are read from the node's inputs at run time.
  TensorId reshape(TensorId x, const Shape& from, const Shape& to);
  TensorId slice(TensorId x, const Integers& axes, const Integers& starts, const Integers& ends);
  /// x * scale + shift for each channel, as a BatchNormalization.
  TensorId scale_channels(TensorId x, const Reals& scale, const Reals& shift);
  /// The node's attributes without those named.
  std::vector<Attribute> attributes_but(std::initializer_list<std::string_view> names) const;

  struct Result {
    std::vector<const Step*> replaced;  // the new nodes go where the first is
    std::vector<Node> nodes;
    std::vector<Initializer> constants;
  };
  Result finish() &&;

 private:
  static const Shape& shape_of(const Tensor* tensor);
  TensorId add_constant(DataType type, const Integers& dims, std::string_view raw);
  std::optional<TensorId> read_dim(const Dim& dim);

  const Step& step_;
  Draft& draft_;
  ConstantReader& reader_;
  const std::vector<int>& uses_;
  std::vector<const Step*> replaced_;
  std::vector<Node> nodes_;
  std::vector<Initializer> constants_;
};

}  // namespace onnxscope::rewrite
