// The model as a runtime sees it, which changes as the runtime folds and merges nodes.
#pragma once

#include <deque>
#include <map>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "lib/check/placement.hpp"
#include "lib/check/size_limits.hpp"
#include "lib/infer/context.hpp"
#include "lib/model/io/constant_reader.hpp"

namespace onnxscope {

/// A node to be placed. Its `node` and its tensors are those that the runtime has made of the file's.
struct Op : Step {
  size_t index = 0;
  const Node* file_node = nullptr;
  /// Null in a body that was not analysed. Such an op has no tensors.
  const Step* source = nullptr;
  /// The If, Loop or Scan whose body holds it.
  Op* parent = nullptr;
  /// The call of the model's own function that it was inlined from.
  Op* caller = nullptr;
  bool is_call = false;
  /// Ops that were fused into this one, and so share a bad outcome with it.
  std::vector<Op*> members;

  Status status = Status::Supported;
  std::vector<Finding> findings;
  std::optional<size_t> partition;
  /// A bit for each input and output that a device's kernel keeps in host memory.
  uint32_t host_inputs = 0;
  uint32_t host_outputs = 0;

  bool is_blank() const { return source == nullptr; }
  bool is_removed() const { return status == Status::Folded || is_call; }
  /// The node whose body it is in once constant branches are inlined; null in the main graph.
  const Op* owner() const;
  /// Adds a finding, unless an earlier one says as much, and lowers the status to match.
  void report(const Rule& rule, Status outcome, std::string message, std::string log = {});
};

inline bool has_bit(uint32_t mask, size_t index) {
  return index < 32 && (mask >> index & 1U) != 0;
}

class RuntimeGraph {
 public:
  struct Read {
    Op* op = nullptr;
    size_t slot = 0;  // among its inputs, and then its captures
  };

  RuntimeGraph(const Analysis& analysis, const InferRules& rules);

  const Analysis& analysis() const { return analysis_; }
  const Model& model() const { return *analysis_.model; }
  const InferRules& infer_rules() const { return rules_; }

  /// In execution order, each before the ops of its bodies.
  std::deque<Op>& ops() { return ops_; }
  /// Those that are still there to be placed.
  auto remaining() {
    return ops_ | std::views::filter([](const Op& op) { return !op.is_removed(); });
  }

  /// Null for inputs and constants.
  Op* producer(const Tensor* tensor) const;
  std::vector<Read> reads(const Tensor* tensor) const;
  /// Null if it has several readers or none, or is an output.
  Op* sole_reader(const Tensor* tensor) const;
  bool is_used(const Tensor* tensor) const;
  /// Of the model, or of a body.
  bool is_output(const Tensor* tensor) const { return tensor != nullptr && edges_[tensor->index].is_output; }
  bool is_input(const Tensor* tensor) const;
  /// An initializer, or the output of a folded node.
  bool is_constant(const Tensor* tensor) const { return tensor != nullptr && edges_[tensor->index].is_constant; }
  /// The contents of a small tensor, if they are numbers and can be read.
  std::optional<std::vector<double>> numbers(const Tensor* tensor);

  /// Removes the op, and makes its outputs constants.
  void fold(Op& op);
  /// Removes the op; what read its outputs reads these tensors instead.
  void bypass(Op& op, const std::vector<const Tensor*>& replacements);
  /// Removes the op that makes this tensor if nothing uses its results, and likewise those before it.
  void remove_if_unused(const Tensor* tensor);
  void set_inputs(Op& op, std::vector<const Tensor*> inputs);
  /// Makes it another standard operator.
  void convert(Op& op, std::string_view name, std::vector<const Tensor*> inputs);
  /// Treats the tensor as a constant from now on, whatever makes it.
  void make_constant(const Tensor* tensor) { edges_[tensor->index].is_constant = true; }

  /// A finding on the whole model.
  void report(const Rule& rule, Status status, std::string message, std::string log = {});
  /// Records that the rule applies to no node while the condition holds.
  void limit(const Rule& rule, const Condition& condition);
  /// Whether the shape has more than `most` elements at every size. If that depends on the sizes, it is a limit.
  bool has_more_elements(const Rule& rule, const Shape& shape, int64_t most);
  /// Keeps what is found, but makes none of it certain.
  void doubt_everything();

  std::vector<Finding> findings;
  /// For each rule, the sizes at which it applies to no node.
  std::map<std::string_view, std::pair<const Rule*, SizeLimits>> limits;

 private:
  struct Edge {
    Op* producer = nullptr;
    std::vector<Read> reads;  // with those of removed ops
    size_t uses = 0;
    const Tensor* alias = nullptr;  // for the output of a call: the tensor of the function's body
    bool is_output = false;
    bool is_constant = false;
  };

  struct SizeQuestion {
    const Rule* rule = nullptr;
    Shape shape;
    int64_t most = 0;

    bool operator==(const SizeQuestion&) const = default;
  };
  struct SizeQuestionHash {
    size_t operator()(const SizeQuestion& question) const;
  };

  Op& add_op(const Node& node, int opset, const Site& site, Op* parent, Op* caller);
  void add_run(const Run& run, Op* parent, Op* caller);
  void add_graph(const Run& run, Op* parent, Op* caller);
  void add_bodies(Op& op);
  void add_blank_graph(const Graph& graph, const Site& site, Op& parent);
  const Tensor* resolved(const Tensor* tensor) const;
  void link(Op& op);
  void remove(Op& op);

  const Analysis& analysis_;
  const InferRules& rules_;
  ConstantReader reader_;
  std::deque<Op> ops_;
  std::deque<Node> converted_;
  std::vector<Edge> edges_;  // by Tensor::index
  // A model has few distinct shapes, and multiplying one out is slow.
  std::unordered_map<SizeQuestion, bool, SizeQuestionHash> answers_;
};

}  // namespace onnxscope
