// Operators that only choose and arrange elements, whatever their type.
#include <algorithm>
#include <numeric>

#include "lib/rewrite/evaluate/array.hpp"

namespace onnxscope::rewrite {
namespace {

int64_t from_start(int64_t index, int64_t size) {
  if (index < -size || index >= size) throw Unknown("an index is out of range");
  return index < 0 ? index + size : index;
}

Array same_elements(const Evaluation& e) {
  return {e.dtype, e.dims, e.input(0).data};
}

Array expanded(const Evaluation& e) {
  const Array& x = e.input(0);
  return e.arrange([&](const Integers& at) { return x.element(position_of(at, x.dims)); });
}

/// Each element is that of the first input at the coordinates that `move` changes its own to.
Array moved(const Evaluation& e, const auto& move) {
  const Array& x = e.input(0);
  Integers source(x.dims.size());
  return e.arrange([&](const Integers& at) {
    move(at, source);
    return x.element(position_of(source, x.dims));
  });
}

Array transposed(const Evaluation& e) {
  Integers reversed(e.dims.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Integers perm = e.node.integers("perm", reversed);
  return moved(e, [&](const Integers& at, Integers& source) {
    for (size_t axis = 0; axis < at.size(); ++axis) source.at(perm.at(axis)) = at[axis];
  });
}

Array tiled(const Evaluation& e) {
  return moved(e, [&](const Integers& at, Integers& source) {
    for (size_t axis = 0; axis < at.size(); ++axis) source.at(axis) = at[axis] % e.input(0).dims.at(axis);
  });
}

Array sliced(const Evaluation& e) {
  const Integers& dims = e.input(0).dims;
  const Integers starts = e.list("starts", 1);
  const Integers axes = e.list("axes", 3);
  const Integers steps = e.list("steps", 4);
  Integers first(dims.size(), 0);
  Integers stride(dims.size(), 1);
  for (int64_t i = 0; i < std::ssize(starts); ++i) {
    const int64_t axis = from_start(axes.empty() ? i : axes.at(i), std::ssize(dims));
    stride[axis] = steps.empty() ? 1 : steps.at(i);
    first[axis] = std::max<int64_t>(std::min(starts[i] < 0 ? starts[i] + dims[axis] : starts[i], dims[axis] - 1), 0);
  }
  return moved(e, [&](const Integers& at, Integers& source) {
    for (size_t axis = 0; axis < at.size(); ++axis) source[axis] = first[axis] + at[axis] * stride[axis];
  });
}

Array gathered(const Evaluation& e) {
  const Array& indices = e.input(1);
  const int64_t axis = from_start(e.node.integer("axis", 0), std::ssize(e.input(0).dims));
  const int64_t rank = std::ssize(indices.dims);
  return moved(e, [&](const Integers& at, Integers& source) {
    const int64_t index = indices.data.integer(position_of(std::span(at).subspan(axis, rank), indices.dims));
    std::copy_n(at.begin(), axis, source.begin());
    source[axis] = from_start(index, e.input(0).dims[axis]);
    std::copy(at.begin() + axis + rank, at.end(), source.begin() + axis + 1);
  });
}

Array concatenated(const Evaluation& e) {
  const int64_t axis = from_start(e.node.integer("axis"), std::ssize(e.dims));
  Integers ends;
  for (const Array* part : e.inputs) ends.push_back((ends.empty() ? 0 : ends.back()) + part->dims.at(axis));
  Integers source;
  return e.arrange([&](const Integers& at) {
    const auto end = std::ranges::upper_bound(ends, at[axis]);
    const Array& part = e.input(end - ends.begin());
    source = at;
    source[axis] -= *end - part.dims[axis];
    return part.element(position_of(source, part.dims));
  });
}

Array chosen(const Evaluation& e) {
  return e.arrange([&](const Integers& at) {
    const Array& choice = e.input(e.input(0).data.integer(position_of(at, e.input(0).dims)) != 0 ? 1 : 2);
    return choice.element(position_of(at, choice.dims));
  });
}

Array padded(const Evaluation& e) {
  const Array& x = e.input(0);
  const Integers pads = e.list("pads", 1);
  if (e.node.text("mode", "constant") != "constant" || e.has_input(3) || e.node.real("value", 0) != 0)
    throw Unknown("this kind of padding is not folded");
  const std::string zero(bit_width(e.dtype) / 8, '\0');
  Integers source(x.dims.size());
  return e.arrange([&](const Integers& at) {
    for (size_t axis = 0; axis < at.size(); ++axis) {
      source[axis] = at[axis] - pads.at(axis);
      if (source[axis] < 0 || source[axis] >= x.dims[axis]) return e.has_input(2) ? e.input(2).element(0) : zero;
    }
    return x.element(position_of(source, x.dims));
  });
}

Array triangle(const Evaluation& e) {
  const int64_t diagonal = e.has_input(1) ? e.input(1).integers().at(0) : 0;
  const bool is_upper = e.node.flag("upper", true);
  const std::string zero(bit_width(e.dtype) / 8, '\0');
  return e.arrange([&](const Integers& at) {
    const int64_t offset = at.at(at.size() - 1) - at.at(at.size() - 2);
    const bool is_kept = is_upper ? offset >= diagonal : offset <= diagonal;
    return is_kept ? e.input(0).element(position_of(at, e.dims)) : std::string_view(zero);
  });
}

Array scattered(const Evaluation& e) {
  if (e.node.text("reduction", "none") != "none") throw Unknown("a reduction is not folded");
  const Integers indices = e.input(1).integers();
  const int64_t depth = e.input(1).dims.at(e.input(1).dims.size() - 1);
  const int64_t rows = depth == 0 ? 0 : std::ssize(indices) / depth;
  const std::string_view updates = e.input(2).data.bytes();
  std::string raw(e.input(0).data.bytes());
  for (int64_t row = 0; row < rows; ++row) {
    int64_t position = 0;
    for (int64_t axis = 0; axis < depth; ++axis)
      position = position * e.dims.at(axis) + from_start(indices[row * depth + axis], e.dims[axis]);
    const size_t bytes = updates.size() / rows;
    raw.replace(position * bytes, bytes, updates.substr(row * bytes, bytes));
  }
  if (depth == 0 || raw.size() != e.input(0).data.bytes().size()) throw Unknown("its updates do not fit");
  return Array::of(e.dtype, e.dims, std::move(raw));
}

/// The caller gives the value as a second input.
Array filled_with_value(const Evaluation& e) {
  const std::string zero(bit_width(e.dtype) / 8, '\0');
  return e.arrange([&](const Integers& /*at*/) { return e.has_input(1) ? e.input(1).element(0) : zero; });
}

}  // namespace

void add_movement_evaluators(Evaluators& all) {
  all.add({"Flatten", "Reshape", "Squeeze", "Unsqueeze"}, same_elements);
  all.add({"Concat"}, concatenated);
  all.add({"ConstantOfShape"}, filled_with_value);
  all.add({"Expand"}, expanded);
  all.add({"Gather"}, gathered);
  all.add({"Pad"}, padded);
  all.add({"ScatterND"}, scattered);
  all.add({"Slice"}, sliced);
  all.add({"Tile"}, tiled);
  all.add({"Transpose"}, transposed);
  all.add({"Trilu"}, triangle);
  all.add({"Where"}, chosen);
}

}  // namespace onnxscope::rewrite
