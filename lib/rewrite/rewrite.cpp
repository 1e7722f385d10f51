#include "lib/rewrite/rewrite.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "lib/model/io/encode.hpp"

namespace onnxscope::rewrite {
namespace {

// Each is held as a double while it is rewritten.
constexpr int64_t kMaxWeightsRead = int64_t{1} << 28U;

Reals read_all(const EditableGraph& graph, const Constant& constant) {
  const auto payload = graph.read(constant);
  if (!payload) throw Unknown("its weights are absent");
  Reals values(constant.count);
  for (int64_t i = 0; i < constant.count; ++i) {
    const auto value = is_integer(constant.dtype) ? std::optional<double>(payload->integer(i)) : payload->real(i);
    require(value.has_value(), "its weights are {}", constant.dtype);
    values[i] = *value;
  }
  return values;
}

DataType checked_real_type(DataType type) {
  using enum DataType;
  require(type == Float || type == Float16 || type == Double || type == BFloat16, "its type is {}", type);
  return type;
}

/// Whether even the largest value of some row is subnormal and loses digits. Smaller ones beside it hardly count.
bool underflows(const Reals& values, int64_t rows, DataType type) {
  const bool is_half = type == DataType::Float16;
  const double smallest_normal = is_half ? 0x1p-14 : 0x1p-126;
  const double step = is_half ? 0x1p-24 : 0x1p-149;
  for (int64_t row = 0; row < rows && !values.empty() && type != DataType::Double; ++row) {
    const auto part = std::span(values).subspan(row * values.size() / rows, values.size() / rows);
    const double largest = std::abs(std::ranges::max(part, {}, [](double value) { return std::abs(value); }));
    if (largest < smallest_normal && std::fmod(largest, step) != 0) return true;
  }
  return false;
}

}  // namespace

Rewrite::Rewrite(EditableGraph& graph, Match match, NewWeights new_weights)
    : NodeView(graph, *match.roots().front()), editable_(graph), match_(std::move(match)), new_weights_(new_weights) {}

Rewrite::~Rewrite() {
  if (is_committed_) return;
  for (Op* added : added_) editable_.remove(*added);
}

int Rewrite::standard_opset() const {
  const auto found = graph().opsets().find("");
  return found == graph().opsets().end() ? 0 : found->second;
}

LazyReals Rewrite::contents(const Tensor* stored) const {
  require(stored != nullptr && stored->value.stored != nullptr, "its weights are computed at run time");
  require(!graph().model().pinned_names.contains(graph().name_of(stored)), "the model's metadata names its weights");
  const Constant& constant = *stored->value.stored;
  require(constant.count <= kMaxWeightsRead, "its weights are too large to rewrite");
  return [this, &constant] { return read_all(graph(), constant); };
}

Integers Rewrite::stored_list(std::string_view attribute, size_t index) const {
  if (!has_input(index)) return node().integers(attribute, Integers());
  require(input(index)->value.stored != nullptr, "its {} are computed at run time", attribute);
  return stored_integers(input(index));
}

Integers Rewrite::stored_integers(const Tensor* stored) const {
  require(stored != nullptr && stored->value.stored != nullptr);
  const Constant& constant = *stored->value.stored;
  return Array{constant.dtype, constant.dims, known(graph().read(constant), "its contents are absent")}.integers();
}

const Tensor* Rewrite::add(std::string_view op, std::vector<const Tensor*> inputs, std::vector<Attribute> attributes) {
  return add_node({.op = op, .attributes = std::move(attributes)}, std::move(inputs), 1).front();
}

std::vector<const Tensor*> Rewrite::add_node(Node added, std::vector<const Tensor*> inputs, size_t output_count) {
  require(graph().opsets().contains(added.domain));
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  added.name = fmt::format("{}_{}", node().name, added.op);
  Op& inserted =
      editable_.insert_before(op(), std::move(added), std::move(inputs), std::vector<const Tensor*>(output_count));
  added_.push_back(&inserted);
  for (size_t slot = 0; slot < output_count; ++slot) {
    editable_.set_output(inserted, slot,
                         editable_.add_tensor(inserted.node->name + "_output", {.origin = Origin::Data}));
  }
  return inserted.outputs;
}

DataType Rewrite::real_type() const {
  return has_output(0) ? output_type() : type();
}

const Tensor* Rewrite::add_constant(DataType type, const Integers& dims, std::string_view raw) {
  return editable_.add_initializer(op(), node().name + "_constant", type, dims, raw);
}

const Tensor* Rewrite::integers(const Integers& values) {
  return add_constant(DataType::Int64, {std::ssize(values)}, raw_integers(DataType::Int64, values));
}

const Tensor* Rewrite::reals(const Integers& dims, const Reals& values, std::optional<DataType> type) {
  const DataType stored = checked_real_type(type.value_or(real_type()));
  const double largest = stored == DataType::Float16 ? 65504 : 3.38e38;
  require(std::ranges::all_of(values, [&](double value) { return std::abs(value) <= largest; }),
          "a new weight would not fit in {}", stored);
  require(!underflows(values, dims.size() < 2 ? 1 : dims.front(), stored), "a new weight would be too small for {}",
          stored);
  return add_constant(stored, dims, raw_reals(stored, values));
}

const Tensor* Rewrite::weights(const Integers& dims, const LazyReals& values, std::optional<DataType> type) {
  if (new_weights_ == NewWeights::Compute) return reals(dims, values(), type);
  return add_constant(checked_real_type(type.value_or(real_type())), dims, "");
}

void Rewrite::require_complete() const {
  for (const Op* root : match_.roots()) {
    for (const Tensor* result : root->outputs) {
      require(!graph().is_used(result) ||
              std::ranges::count(replacements_, result, [](const auto& pair) { return pair.first; }) == 1);
    }
  }
}

std::vector<const Op*> Rewrite::commit(const RewriteRule& rule, Log& log) {
  log.changes.push_back({std::string(rule.id), path(op()), fmt::format("{} became {}", node().op, rule.description)});
  if (rule.fidelity == Fidelity::NeedsFinite) add_condition(kFiniteValues);
  for (const std::string& condition : conditions_) log.add_condition(condition);

  // The old name may be that of an output, so a new node has to write it, and only it.
  std::erase_if(replacements_, [](const auto& pair) { return pair.first == nullptr; });
  std::unordered_set<const Tensor*> claimed;
  for (auto& [old, replacement] : replacements_) {
    const bool is_new = std::ranges::count(added_, graph().producer(replacement)) > 0;
    if (!is_new || !claimed.insert(replacement).second) replacement = add("Identity", {replacement});
  }
  for (const auto& [old, replacement] : replacements_) {
    Op& writer = *graph().producer(replacement);
    editable_.replace_uses(replacement, old);
    editable_.set_output(writer, std::ranges::find(writer.outputs, replacement) - writer.outputs.begin(), old);
  }
  std::vector<const Op*> removed(match_.roots().begin(), match_.roots().end());
  for (Op* root : match_.roots()) editable_.remove(*root);
  const auto note_removal = [&](const Op& other) {
    removed.push_back(&other);
    return true;
  };
  for (const Op* root : match_.roots()) {
    for (const Tensor* operand : root->inputs) remove_if_unused(editable_, operand, note_removal);
  }
  // Reports and baselines go by node names, so the first of the removed names lives on.
  const Op* first =
      std::ranges::min(match_.ops(), {}, [](const Op* other) { return std::pair(other->is_live(), other->index); });
  if (!replacements_.empty()) editable_.set_name(*graph().producer(replacements_.front().first), first->node->name);
  is_committed_ = true;
  return removed;
}

std::optional<std::string> why_not_applicable(const std::function<void()>& action) try {
  const auto unknown = attempt(action);
  return unknown ? std::optional<std::string>(unknown->what()) : std::nullopt;
} catch (const NotApplicable& refusal) {
  return refusal.what();
}

std::optional<std::string> try_rule(const RewriteRule& rule, Rewrite& rewrite, Discontinuities& discontinuities) {
  return why_not_applicable([&] {
    rule.apply(rewrite);
    rewrite.require_complete();
    if (rule.fidelity == Fidelity::Exact) return;
    for (const Tensor* result : rewrite.op().outputs) {
      const Node* next = discontinuities.after(result);
      if (next != nullptr) require(false, "it would round differently before the {} {}", next->op, next->name);
    }
  });
}

bool apply_first(std::span<const RewriteRule> rules, EditableGraph& graph, Op& op, Discontinuities& discontinuities,
                 Log& log) {
  for (const RewriteRule& rule : rules) {
    auto found = match(graph, op, rule.roots);
    if (!found) continue;
    Rewrite rewrite(graph, std::move(*found));
    if (try_rule(rule, rewrite, discontinuities)) continue;
    rewrite.commit(rule, log);
    return true;
  }
  return false;
}

}  // namespace onnxscope::rewrite
