#include "lib/check/runtime_graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/check/rules.hpp"

namespace onnxscope {
namespace {

// Enough for a zero point for each channel.
constexpr int64_t kMaxNumbersRead = 1 << 18;

std::optional<std::vector<double>> tracked_numbers(const Elements& elements) {
  std::vector<double> values;
  for (const Element& element : elements) {
    const Dim* integer = std::get_if<Dim>(&element);
    if (const auto* real = std::get_if<double>(&element)) {
      values.push_back(*real);
    } else if (integer != nullptr && integer->is_constant()) {
      values.push_back(static_cast<double>(integer->offset()));
    } else {
      return std::nullopt;
    }
  }
  return values;
}

}  // namespace

const Op* Op::owner() const {
  const Op* around = parent;
  while (around != nullptr && around->is_removed()) around = around->parent;
  return around;
}

void Op::report(const Rule& rule, Status outcome, std::string message, std::string log) {
  const auto says_as_much = [&](const Finding& earlier) {
    return earlier.rule == &rule && (earlier.status > outcome || earlier.message == message ||
                                     (earlier.status == outcome && outcome != Status::Rejected));
  };
  if (std::ranges::any_of(findings, says_as_much)) return;
  findings.push_back({.rule = &rule, .status = outcome, .message = std::move(message), .log = std::move(log)});
  if (outcome > Status::Supported) status = std::max(status, outcome);
  // Once a node has left the target, what is milder than that is of no use.
  if (status >= Status::Fallback) {
    std::erase_if(findings, [&](const Finding& finding) { return finding.status < status; });
  }
}

RuntimeGraph::RuntimeGraph(const Analysis& analysis, const InferRules& rules)
    : analysis_(analysis), rules_(rules), reader_(*analysis.model), edges_(analysis.tensors->size()) {
  for (const Tensor& tensor : *analysis.tensors) {
    edges_[tensor.index].is_constant = tensor.producer == nullptr && tensor.value.stored != nullptr;
  }
  add_graph(analysis.main, nullptr, nullptr);
}

Op& RuntimeGraph::add_op(const Node& node, int opset, const Site& site, Op* parent, Op* caller) {
  Op& op = ops_.emplace_back();
  op.node = op.file_node = &node;
  op.opset = opset;
  op.site = site;
  op.index = ops_.size() - 1;
  op.parent = parent;
  op.caller = caller;
  return op;
}

void RuntimeGraph::add_run(const Run& run, Op* parent, Op* caller) {
  const auto resolve = [&](const Tensor* tensor) { return resolved(tensor); };
  for (const Step* step : run.steps) {
    Op& op = add_op(*step->node, step->opset, step->site, parent, caller);
    op.source = step;
    op.inputs = step->inputs;
    op.captures = step->captures;
    op.outputs = step->outputs;
    std::ranges::transform(op.inputs, op.inputs.begin(), resolve);
    std::ranges::transform(op.captures, op.captures.begin(), resolve);
    op.is_call = !step->bodies.empty() && !step->node->has_bodies();
    if (!op.is_call) link(op);
    add_bodies(op);
  }
}

void RuntimeGraph::add_graph(const Run& run, Op* parent, Op* caller) {
  add_run(run, parent, caller);
  for (const Tensor* output : run.outputs) {
    if (output != nullptr) edges_[resolved(output)->index].is_output = true;
  }
}

void RuntimeGraph::add_bodies(Op& op) {
  const std::vector<Run>& runs = op.source->bodies;
  if (op.is_call) {
    add_run(runs.front(), op.parent, &op);
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      if (op.outputs[i] != nullptr) edges_[op.outputs[i]->index].alias = resolved(runs.front().outputs[i]);
    }
    return;
  }
  for (const Attribute& attribute : op.node->attributes) {
    const Graph* body = attribute.body();
    if (body == nullptr) continue;
    // The first trip of a loop stands for all.
    if (const auto run = std::ranges::find(runs, body, &Run::graph); run != runs.end()) {
      add_graph(*run, &op, op.caller);
    } else if (!body->nodes.empty()) {
      op.report(kUnanalysedBranch, Status::Supported, fmt::format("its {} was not analysed", attribute.name));
      add_blank_graph(*body, {.owner = &op, .label = attribute.name}, op);
    }
  }
}

void RuntimeGraph::add_blank_graph(const Graph& graph, const Site& site, Op& parent) {
  for (const Node& node : graph.nodes) {
    const auto opset = model().opsets.find(node.domain);
    Op& op = add_op(node, opset == model().opsets.end() ? 1 : opset->second, site, &parent, parent.caller);
    op.is_call = !node.domain.empty() && model().function_for(node) != nullptr;
    for (const Attribute& attribute : node.attributes) {
      if (const Graph* body = attribute.body()) add_blank_graph(*body, {.owner = &op, .label = attribute.name}, op);
    }
  }
}

const Tensor* RuntimeGraph::resolved(const Tensor* tensor) const {
  return tensor != nullptr && edges_[tensor->index].alias != nullptr ? edges_[tensor->index].alias : tensor;
}

void RuntimeGraph::link(Op& op) {
  for (size_t slot = 0; slot < op.inputs.size() + op.captures.size(); ++slot) {
    const Tensor* tensor = slot < op.inputs.size() ? op.inputs[slot] : op.captures[slot - op.inputs.size()];
    if (tensor == nullptr) continue;
    edges_[tensor->index].reads.push_back({.op = &op, .slot = slot});
    ++edges_[tensor->index].uses;
  }
  for (const Tensor* output : op.outputs) {
    if (output != nullptr) edges_[output->index].producer = &op;
  }
}

Op* RuntimeGraph::producer(const Tensor* tensor) const {
  Op* op = tensor == nullptr ? nullptr : edges_[tensor->index].producer;
  return op == nullptr || op->is_removed() ? nullptr : op;
}

std::vector<RuntimeGraph::Read> RuntimeGraph::reads(const Tensor* tensor) const {
  std::vector<Read> live;
  if (tensor == nullptr) return live;
  const auto is_live = [&](const Read& read) {
    return !read.op->is_removed() && (read.op->input(read.slot) == tensor || !read.op->captures.empty());
  };
  std::ranges::copy_if(edges_[tensor->index].reads, std::back_inserter(live), is_live);
  return live;
}

Op* RuntimeGraph::sole_reader(const Tensor* tensor) const {
  if (tensor == nullptr || edges_[tensor->index].uses != 1 || is_output(tensor)) return nullptr;
  const std::vector<Read> live = reads(tensor);
  return live.empty() ? nullptr : live.front().op;
}

bool RuntimeGraph::is_used(const Tensor* tensor) const {
  return tensor != nullptr && (edges_[tensor->index].uses > 0 || is_output(tensor));
}

bool RuntimeGraph::is_input(const Tensor* tensor) const {
  return tensor != nullptr && tensor->producer == nullptr && !is_constant(tensor);
}

std::optional<std::vector<double>> RuntimeGraph::numbers(const Tensor* tensor) {
  if (tensor == nullptr) return std::nullopt;
  const Value& value = tensor->value;
  if (value.stored == nullptr || value.stored->count > kMaxNumbersRead) {
    return value.elements ? tracked_numbers(*value.elements) : std::nullopt;
  }
  const auto payload = reader_.read(*value.stored);
  if (!payload) return std::nullopt;
  std::vector<double> values;
  for (int64_t i = 0; i < value.stored->count; ++i) {
    // The bits of a small float are good for telling 0 from the rest.
    const auto real = is_integer(value.dtype) ? std::optional<double>(payload->integer(i)) : payload->real(i);
    values.push_back(real.value_or(static_cast<double>(payload->bits(i))));
  }
  return values;
}

void RuntimeGraph::remove(Op& op) {
  op.status = Status::Folded;
  op.findings.clear();
  op.for_each_read([&](const Tensor* tensor) { --edges_[tensor->index].uses; });
}

void RuntimeGraph::fold(Op& op) {
  remove(op);
  for (const Tensor* output : op.outputs) {
    if (output != nullptr) make_constant(output);
  }
}

void RuntimeGraph::bypass(Op& op, const std::vector<const Tensor*>& replacements) {
  remove(op);
  for (size_t i = 0; i < replacements.size(); ++i) {
    const Tensor* replacement = resolved(replacements[i]);
    if (op.output(i) == nullptr || replacement == nullptr) continue;
    Edge& to = edges_[replacement->index];
    for (const auto [reader, slot] : reads(op.outputs[i])) {
      const size_t inputs = reader->inputs.size();
      (slot < inputs ? reader->inputs[slot] : reader->captures[slot - inputs]) = replacement;
      to.reads.push_back({.op = reader, .slot = slot});
      ++to.uses;
    }
    to.is_output = to.is_output || is_output(op.outputs[i]);
    edges_[op.outputs[i]->index] = {.alias = replacement};
  }
}

void RuntimeGraph::remove_if_unused(const Tensor* tensor) {
  for (std::vector pending = {tensor}; !pending.empty();) {
    Op* op = producer(pending.back());
    pending.pop_back();
    const auto used = [&](const Tensor* output) { return is_used(output); };
    if (op == nullptr || op->status != Status::Supported || op->node->has_bodies()) continue;
    if (std::ranges::any_of(op->outputs, used)) continue;
    remove(*op);
    pending.insert(pending.end(), op->inputs.begin(), op->inputs.end());
  }
}

void RuntimeGraph::set_inputs(Op& op, std::vector<const Tensor*> inputs) {
  const std::vector<const Tensor*> before = std::exchange(op.inputs, std::move(inputs));
  for (size_t slot = 0; slot < std::max(before.size(), op.inputs.size()); ++slot) {
    const Tensor* old = slot < before.size() ? before[slot] : nullptr;
    const Tensor* tensor = op.input(slot);
    if (old == tensor) continue;
    if (old != nullptr) --edges_[old->index].uses;
    if (tensor == nullptr) continue;
    edges_[tensor->index].reads.push_back({.op = &op, .slot = slot});
    ++edges_[tensor->index].uses;
  }
}

void RuntimeGraph::convert(Op& op, std::string_view name, std::vector<const Tensor*> inputs) {
  op.node = &converted_.emplace_back(Node{.name = op.node->name, .op = name});
  set_inputs(op, std::move(inputs));
}

void RuntimeGraph::report(const Rule& rule, Status status, std::string message, std::string log) {
  findings.push_back({.rule = &rule, .status = status, .message = std::move(message), .log = std::move(log)});
}

void RuntimeGraph::limit(const Rule& rule, const Condition& condition) {
  auto& [limited_rule, sizes] = limits[rule.id];
  limited_rule = &rule;
  sizes.add(condition);
}

size_t RuntimeGraph::SizeQuestionHash::operator()(const SizeQuestion& question) const {
  size_t hash = 0;
  for (const Dim& dim : question.shape) hash = hash * 31 + dim.hash();
  return hash;
}

bool RuntimeGraph::has_more_elements(const Rule& rule, const Shape& shape, int64_t most) {
  SizeQuestion question{.rule = &rule, .shape = shape, .most = most};
  if (const auto known = answers_.find(question); known != answers_.end()) return known->second;
  const Condition fits = reduce(shape.numel() <= most);
  if (!fits.is_true() && !fits.is_false()) limit(rule, fits);
  return answers_[std::move(question)] = fits.is_false();
}

void RuntimeGraph::doubt_everything() {
  const auto soften = [](std::vector<Finding>& list) {
    for (Finding& finding : list) finding.status = std::min(finding.status, Status::Uncertain);
  };
  soften(findings);
  for (Op& op : remaining()) {
    op.status = Status::Uncertain;
    soften(op.findings);
  }
}

}  // namespace onnxscope
