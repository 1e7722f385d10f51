#include "lib/rewrite/builders.hpp"

#include <algorithm>

#include "lib/symbolic/printer.hpp"

namespace onnxscope::rewrite {
namespace {

constexpr int64_t kMaxRewrittenChannels = int64_t{1} << 20U;

/// A tensor that holds the dim at run time, or null if none of the root's inputs has that dim.
const Tensor* read_dim(Rewrite& r, const Dim& dim) {
  for (size_t i = 0; i < r.op().inputs.size(); ++i) {
    const Shape& shape = r.shape(i);
    const auto found = std::ranges::find(shape, dim);
    if (found != shape.end())
      return r.add("Gather", {r.add("Shape", {r.input(i)}), r.integers({found - shape.begin()})});
  }
  return nullptr;
}

}  // namespace

int64_t static_size(const Dim& dim) {
  require(dim.is_constant(), "it needs a number for {}; pin the sizes with --shape or --dim", dim);
  require(dim.offset() > 0, "a tensor is empty");
  return dim.offset();
}

Integers static_sizes(const Shape& shape) {
  Integers sizes;
  for (const Dim& dim : shape) sizes.push_back(static_size(dim));
  return sizes;
}

int64_t channel_count(const Shape& shape) {
  require(static_size(shape[1]) <= kMaxRewrittenChannels, "it has more than {} channels", kMaxRewrittenChannels);
  return shape[1].offset();
}

std::optional<Integers> constant_target(const std::optional<Shape>& from, const Shape& to) {
  const auto is_copied = [&](int64_t axis) {
    return from && axis < from->rank() && ((*from)[axis] == to[axis] || surely(equal((*from)[axis], to[axis])));
  };
  Integers target;
  bool others_may_be_empty = false;
  for (int64_t axis = 0; axis < to.rank(); ++axis) {
    if (to[axis].constant() > 0) {
      target.push_back(to[axis].offset());
    } else if (is_copied(axis)) {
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

Integers factors_covering(int64_t size, int64_t most) {
  Integers factors;
  while (size > 1) {
    int64_t factor = most;
    while (factor > 1 && size % factor != 0) --factor;
    factors.push_back(factor > 1 ? factor : most);
    size = (size + factors.back() - 1) / factors.back();
  }
  return factors;
}

std::vector<Attribute> attributes_except(const Node& node, std::initializer_list<std::string_view> names) {
  std::vector<Attribute> kept = node.attributes;
  std::erase_if(kept,
                [&](const Attribute& attribute) { return std::ranges::find(names, attribute.name) != names.end(); });
  return kept;
}

const Tensor* reshape(Rewrite& r, const Tensor* x, const Shape& from, const Shape& to) {
  require(r.opset() >= 5, "its opset is below 5");
  if (const auto target = constant_target(from, to)) return r.add("Reshape", {x, r.integers(*target)});
  std::vector<const Tensor*> entries;
  int inferred = 0;
  for (const Dim& dim : to) {
    const Tensor* entry = dim.is_constant() ? r.integers({static_size(dim)}) : read_dim(r, dim);
    if (entry == nullptr) ++inferred;
    require(inferred <= 1 && surely(dim >= 1), "too many of its dims vary; pin them with --shape or --dim");
    entries.push_back(entry != nullptr ? entry : r.integers({-1}));
  }
  return r.add("Reshape", {x, r.add("Concat", entries, {{"axis", int64_t{0}}})});
}

const Tensor* slice(Rewrite& r, const Tensor* x, const Integers& axes, const Integers& starts, const Integers& ends) {
  if (r.opset() < 10) return r.add("Slice", {x}, {{"axes", axes}, {"starts", starts}, {"ends", ends}});
  return r.add("Slice", {x, r.integers(starts), r.integers(ends), r.integers(axes)});
}

const Tensor* cast(Rewrite& r, const Tensor* x, DataType to) {
  return r.add("Cast", {x}, {{"to", static_cast<int64_t>(to)}});
}

const Tensor* scale_channels(Rewrite& r, const Tensor* x, int64_t channels, const LazyReals& scale,
                             const LazyReals& shift) {
  require(r.opset() >= 7, "its opset is below 7");
  const Tensor* mean = filled(r, {channels}, 0);
  const Tensor* variance = filled(r, {channels}, 1);
  return r.add("BatchNormalization", {x, r.weights({channels}, scale), r.weights({channels}, shift), mean, variance},
               {{"epsilon", 0.0F}});
}

const Tensor* filled(Rewrite& r, const Integers& dims, double value) {
  return r.weights(dims, [&] { return Reals(Shape(dims).numel().offset(), value); });
}

const Tensor* selection_weights(Rewrite& r, const Integers& dims, const std::function<bool(int64_t, int64_t)>& is_one) {
  const int64_t count = Shape(dims).numel().offset();
  require(count <= kMaxNewWeights, "its new weights would be too large");
  return r.weights(dims, [&] {
    const int64_t columns = count / dims.front();
    Reals weights(count);
    for (int64_t i = 0; i < count; ++i) weights[i] = is_one(i / columns, i % columns) ? 1 : 0;
    return weights;
  });
}

}  // namespace onnxscope::rewrite
