#include "lib/rewrite/patch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/model/io/encode.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope::rewrite {
namespace {

// Each is held as a double while it is rewritten.
constexpr int64_t kMaxWeights = int64_t{1} << 28U;

constexpr int64_t kMaxChannels = int64_t{1} << 20U;

bool are_equal(const Dim& a, const Dim& b) {
  return a == b || surely(equal(a, b));
}

}  // namespace

std::optional<Integers> constant_target(const std::optional<Shape>& from, const Shape& to) {
  Integers target;
  bool others_may_be_empty = false;
  for (int64_t axis = 0; axis < to.rank(); ++axis) {
    if (to[axis].constant() > 0) {
      target.push_back(to[axis].offset());
    } else if (from && axis < from->rank() && are_equal((*from)[axis], to[axis])) {
      target.push_back(0);
      others_may_be_empty = others_may_be_empty || !surely(to[axis] >= 1);
    } else {
      target.push_back(-1);
    }
  }
  const auto inferred = std::ranges::count(target, -1);
  if (inferred > 1 || (inferred == 1 && others_may_be_empty)) return std::nullopt;
  return target;
}

std::vector<int> count_uses(const Model& model) {
  std::vector<int> uses(model.tensor_names.size());
  for (const Declaration& output : model.graph.outputs) ++uses[output.tensor];
  for (const Node& node : model.graph.nodes) {
    for (const TensorId id : node.captures) ++uses[id];
    for (const TensorId id : node.inputs) {
      if (id != kNoTensor) ++uses[id];
    }
  }
  return uses;
}

const Shape& Patch::shape_of(const Tensor* tensor) {
  require(tensor != nullptr && tensor->value.shape, "a shape is not known");
  return *tensor->value.shape;
}

int64_t Patch::fixed(const Dim& dim) {
  require(dim.is_constant(), fmt::format("it needs a number for {}; pin the sizes with --shape or --dim", dim));
  require(dim.offset() > 0, "a tensor is empty");
  return dim.offset();
}

Integers Patch::fixed(const Shape& shape) {
  Integers sizes;
  for (const Dim& dim : shape) sizes.push_back(fixed(dim));
  return sizes;
}

int64_t Patch::channels(const Shape& shape) {
  require(fixed(shape[1]) <= kMaxChannels, fmt::format("it has more than {} channels", kMaxChannels));
  return shape[1].offset();
}

Reals Patch::contents(const Tensor* tensor) const {
  require(is_stored(tensor), "its weights are computed");
  const Constant& constant = *tensor->value.stored;
  require(constant.count <= kMaxWeights, "its weights are too large to rewrite");
  const auto payload = reader_.read(constant);
  require(payload.has_value(), "its weights are absent");
  Reals values(constant.count);
  for (int64_t i = 0; i < constant.count; ++i) {
    const auto value = is_integer(constant.dtype) ? std::optional<double>(payload->integer(i)) : payload->real(i);
    if (!value) require(false, fmt::format("its weights are {}", constant.dtype));
    values[i] = *value;
  }
  return values;
}

Integers Patch::list(std::string_view attribute, size_t index) const {
  if (step_.input(index) == nullptr) return node().integers(attribute, Integers());
  require(is_stored(step_.input(index)), fmt::format("its {} are computed", attribute));
  Integers values;
  for (const double value : contents(step_.input(index))) values.push_back(std::llround(value));
  return values;
}

void Patch::absorb(const Tensor& tensor) {
  require(tensor.producer != nullptr && uses_[tensor.id] == 1);
  replaced_.push_back(tensor.producer);
}

TensorId Patch::add(std::string_view op, std::vector<TensorId> inputs, std::vector<Attribute> attributes) {
  while (!inputs.empty() && inputs.back() == kNoTensor) inputs.pop_back();
  std::string name = draft_.unique_name(fmt::format("{}_{}", node().name, op));
  const TensorId result = draft_.add_tensor(name + "_output");
  nodes_.push_back({.name = std::move(name),
                    .op = op,
                    .inputs = std::move(inputs),
                    .outputs = {result},
                    .attributes = std::move(attributes)});
  return result;
}

TensorId Patch::add_constant(DataType type, const Integers& dims, std::string_view raw) {
  return constants_.emplace_back(draft_.constant(draft_.add_tensor(node().name + "_constant"), type, dims, raw)).tensor;
}

TensorId Patch::integers(const Integers& values) {
  return add_constant(DataType::Int64, {std::ssize(values)}, raw_integers(DataType::Int64, values));
}

TensorId Patch::reals(const Integers& dims, const Reals& values, std::optional<DataType> type) {
  using enum DataType;
  const DataType stored = type.value_or(dtype());
  require(stored == Float || stored == Float16 || stored == Double || stored == BFloat16,
          fmt::format("its type is {}", stored));
  const double largest = stored == Float16 ? 65504 : 3.38e38;
  require(std::ranges::all_of(values, [&](double value) { return std::abs(value) <= largest; }),
          fmt::format("a new weight would not fit {}", stored));
  return add_constant(stored, dims, raw_reals(stored, values));
}

std::optional<TensorId> Patch::read_dim(const Dim& dim) {
  for (size_t i = 0; i < step_.inputs.size(); ++i) {
    const auto found = std::ranges::find(input(i), dim);
    if (found != input(i).end()) return add("Gather", {add("Shape", {in(i)}), integers({found - input(i).begin()})});
  }
  return std::nullopt;
}

TensorId Patch::reshape(TensorId x, const Shape& from, const Shape& to) {
  require(opset() >= 5, "its opset is below 5");
  if (const auto target = constant_target(from, to)) return add("Reshape", {x, integers(*target)});
  std::vector<TensorId> entries;
  int inferred = 0;
  for (const Dim& dim : to) {
    const auto entry = dim.is_constant() ? integers({fixed(dim)}) : read_dim(dim);
    require((entry || ++inferred == 1) && surely(dim >= 1),
            "too many of its dims vary; pin them with --shape or --dim");
    entries.push_back(entry ? *entry : integers({-1}));
  }
  return add("Reshape", {x, add("Concat", entries, {{"axis", int64_t{0}}})});
}

TensorId Patch::slice(TensorId x, const Integers& axes, const Integers& starts, const Integers& ends) {
  if (opset() < 10) return add("Slice", {x}, {{"axes", axes}, {"starts", starts}, {"ends", ends}});
  return add("Slice", {x, integers(starts), integers(ends), integers(axes)});
}

TensorId Patch::scale_channels(TensorId x, const Reals& scale, const Reals& shift) {
  require(opset() >= 7, "its opset is below 7");
  const Integers dims = {std::ssize(scale)};
  const TensorId mean = reals(dims, Reals(scale.size(), 0));
  const TensorId variance = reals(dims, Reals(scale.size(), 1));
  return add("BatchNormalization", {x, reals(dims, scale), reals(dims, shift), mean, variance}, {{"epsilon", 0.0F}});
}

std::vector<Attribute> Patch::attributes_but(std::initializer_list<std::string_view> names) const {
  std::vector<Attribute> kept = node().attributes;
  std::erase_if(kept,
                [&](const Attribute& attribute) { return std::ranges::find(names, attribute.name) != names.end(); });
  return kept;
}

Patch::Result Patch::finish() && {
  require(!nodes_.empty());
  nodes_.back().name = replaced_.back()->node->name;
  nodes_.back().outputs = {step_.output(0)->id};
  return {.replaced = std::move(replaced_), .nodes = std::move(nodes_), .constants = std::move(constants_)};
}

}  // namespace onnxscope::rewrite
