#include "lib/rewrite/rewrite.hpp"

#include <algorithm>
#include <cmath>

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

}  // namespace

Rewrite::Rewrite(EditableGraph& graph, Match match, NewWeights new_weights)
    : NodeView(graph, *match.roots().front()), editable_(graph), match_(std::move(match)), new_weights_(new_weights) {}

Rewrite::~Rewrite() {
  if (is_committed_) return;
  for (Op* added : added_) editable_.remove(*added);
}

LazyReals Rewrite::contents(const Tensor* stored) const {
  require(stored != nullptr && stored->value.stored != nullptr, "its weights are computed at run time");
  const Constant& constant = *stored->value.stored;
  require(constant.count <= kMaxWeightsRead, "its weights are too large to rewrite");
  return [this, &constant] { return read_all(graph(), constant); };
}

Integers Rewrite::stored_list(std::string_view attribute, size_t index) const {
  if (!has_input(index)) return node().integers(attribute, Integers());
  require(input(index)->value.stored != nullptr, "its {} are computed at run time", attribute);
  Integers values;
  for (const double value : contents(input(index))()) values.push_back(std::llround(value));
  return values;
}

const Tensor* Rewrite::add(std::string_view op, std::vector<const Tensor*> inputs, std::vector<Attribute> attributes) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  Node added{.name = fmt::format("{}_{}", node().name, op), .op = op, .attributes = std::move(attributes)};
  Op& inserted = editable_.insert_before(this->op(), std::move(added), std::move(inputs), {nullptr});
  editable_.set_output(inserted, 0, editable_.add_tensor(inserted.node->name + "_output", {.origin = Origin::Data}));
  added_.push_back(&inserted);
  return inserted.output(0);
}

const Tensor* Rewrite::add_constant(DataType type, const Integers& dims, std::string_view raw) {
  return editable_.add_initializer(op(), node().name + "_constant", type, dims, raw);
}

const Tensor* Rewrite::integers(const Integers& values) {
  return add_constant(DataType::Int64, {std::ssize(values)}, raw_integers(DataType::Int64, values));
}

const Tensor* Rewrite::reals(const Integers& dims, const Reals& values, std::optional<DataType> type) {
  const DataType stored = checked_real_type(type.value_or(output_type()));
  const double largest = stored == DataType::Float16 ? 65504 : 3.38e38;
  require(std::ranges::all_of(values, [&](double value) { return std::abs(value) <= largest; }),
          "a new weight would not fit in {}", stored);
  return add_constant(stored, dims, raw_reals(stored, values));
}

const Tensor* Rewrite::weights(const Integers& dims, const LazyReals& values, std::optional<DataType> type) {
  if (new_weights_ == NewWeights::Compute) return reals(dims, values(), type);
  return add_constant(checked_real_type(type.value_or(output_type())), dims, "");
}

void Rewrite::require_complete() const {
  for (const Op* root : match_.roots()) {
    for (const Tensor* result : root->outputs) {
      require(result == nullptr ||
              std::ranges::count(replacements_, result, [](const auto& pair) { return pair.first; }) == 1);
    }
  }
}

void Rewrite::commit() {
  for (auto& [old, replacement] : replacements_) {
    // The old name may be that of an output, so a new node has to write it.
    if (std::ranges::count(added_, graph().producer(replacement)) == 0) replacement = add("Identity", {replacement});
    Op& writer = *graph().producer(replacement);
    editable_.replace_uses(replacement, old);
    editable_.set_output(writer, 0, old);
  }
  for (Op* root : match_.roots()) editable_.remove(*root);
  const auto was_matched = [&](const Op& other) { return std::ranges::count(match_.ops(), &other) > 0; };
  for (const Op* root : match_.roots()) {
    for (const Tensor* operand : root->inputs) remove_if_unused(editable_, operand, was_matched);
  }
  // Reports and baselines go by node names, so the first of the removed names lives on.
  const Op* first =
      std::ranges::min(match_.ops(), {}, [](const Op* other) { return std::pair(other->is_live(), other->index); });
  editable_.set_name(*graph().producer(replacements_.front().first), first->node->name);
  is_committed_ = true;
}

std::optional<std::string> try_rule(const RewriteRule& rule, Rewrite& rewrite) try {
  const auto unknown = attempt([&] {
    rule.apply(rewrite);
    rewrite.require_complete();
  });
  return unknown ? std::optional<std::string>(unknown->what()) : std::nullopt;
} catch (const NotApplicable& refusal) {
  return refusal.what();
}

}  // namespace onnxscope::rewrite
