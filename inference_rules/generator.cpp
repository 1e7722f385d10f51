// Operators that make a tensor from attributes, sizes or chance.
#include <array>
#include <cmath>

#include "inference_rules/rules.hpp"
#include "inference_rules/shared/contents.hpp"
#include "inference_rules/shared/shapes.hpp"

namespace onnxscope::rules {
namespace {

void constant(InferContext& n) {
  const Node& node = n.node();
  const std::string_view form = node.attributes.size() == 1 ? node.attributes.front().name : "value";
  Value& out = n.output(0);
  const auto set = [&](DataType dtype, const Elements& elements) {
    out = Value::tensor(dtype, form.ends_with('s') ? Shape{node.list_size(form)} : Shape());
    if (dtype != DataType::String) n.set_elements(0, elements);
  };
  if (form == "value_int") {
    set(DataType::Int64, {Dim(node.integer(form))});
  } else if (form == "value_ints") {
    const Shape values(node.integers(form));
    set(DataType::Int64, {values.begin(), values.end()});
  } else if (form == "value_float") {
    set(DataType::Float, {double{node.real(form)}});
  } else if (form == "value_floats") {
    const std::vector<float> values = node.reals(form);
    set(DataType::Float, {values.begin(), values.end()});
  } else if (form.starts_with("value_string")) {
    set(DataType::String, {});
  } else {
    out = Value::of(node.constant(form));
  }
}

void constant_of_shape(InferContext& n) {
  const bool has_value = n.node().find("value") != nullptr;
  n.set_dtype(0, has_value ? n.node().constant("value").dtype : DataType::Float);
  n.set_shape(0, as_sizes(n, n.integers(0)));
  const Element filler = has_value ? n.sole_element(n.node().constant("value")) : Element(0.0);
  Value& out = n.output(0);
  if (const auto* real = std::get_if<double>(&filler); real != nullptr && *real == 1) {
    out.extent = std::make_shared<const Extent>(1, 1);  // a mask of ones is often made in float, and then cast
  }
  if (const Dim* value = std::get_if<Dim>(&filler)) out.extent = std::make_shared<const Extent>(*value, *value);
  if (trackable_sizes(out.shape) && out.shape) n.set_elements(0, Elements(out.shape->numel().offset(), filler));
}

Dim integer_range_length(InferContext& n) {
  const Dim start = n.integer(0);
  const Dim limit = n.integer(1);
  const Dim delta = n.has_input(2) ? n.integer(2) : 1;
  n.require(unequal(delta, 0), "the step must not be 0");
  const Truth rising = prove(delta > 0);
  if (rising == Truth::Unknown) return n.derived_dim({&delta, 1}, "its step is known only at run time");
  const Dim length =
      rising == Truth::Yes ? ceil_div(max(limit - start, 0), delta) : ceil_div(max(start - limit, 0), -delta);
  const Dim last = start + (length - 1) * delta;
  n.output(0).extent =
      rising == Truth::Yes ? std::make_shared<const Extent>(start, last) : std::make_shared<const Extent>(last, start);
  return length;
}

Dim float_range_length(InferContext& n) {
  std::array<Element, 3> given;
  if (!n.has_input(2)) given[2] = 1.0;  // ONNX Runtime's own Range has a default step
  for (size_t i = 0; i < given.size() && n.has_input(i); ++i) {
    if (const Elements* elements = n.elements(i)) given[i] = elements->at(0);
  }
  // ONNX Runtime takes the difference and the quotient in double.
  for (Element& element : given) element = real::convert(element, n.dtype(0), DataType::Double);
  const auto& [start, limit, delta] = given;
  const Element steps = real::divide(real::subtract(limit, start, DataType::Double), delta, DataType::Double);
  if (const auto length = real::to_integer(steps, real::Rounding::Up)) return max(n.accept(*length), 0);
  if (n.output(0).origin == Origin::Data) return n.data_dim("steps", "the length of a range of computed floats", 0, {});
  return n.rounded_dim(define(Definition::Op::Max, {real::integer_definition(steps, real::Rounding::Up), define(0.0)}),
                       0);
}

void range(InferContext& n) {
  const DataType type = n.dtype(0);
  const Dim length = simplify(is_floating(type) ? float_range_length(n) : integer_range_length(n));
  n.set_shape(0, {length});
  if (!trackable_sizes(Shape{length}) || !n.has_input(2) || n.elements(0) == nullptr || n.elements(2) == nullptr)
    return;
  Elements values;
  Element next = n.elements(0)->at(0);
  while (std::ssize(values) < length.offset()) {
    values.push_back(next);
    next = add(next, n.elements(2)->at(0), type);
  }
  n.set_elements(0, std::move(values));
}

void given_tensor_fill(InferContext& n) {
  n.set_dtype(0, n.has_input(0) ? n.dtype(0) : DataType::Float);
  if (n.node().flag("input_as_shape")) n.give_up("its shape is given in floating point");
  const Shape extra(n.node().integers("extra_shape", Index()));
  n.set_shape(0, as_sizes(n, (n.has_input(0) ? n.shape(0) + extra : Shape(n.node().integers("shape"))).dims()));
}

void eye_like(InferContext& n) {
  n.set_dtype(0, type_attribute(n, "dtype", n.dtype(0)));
  n.set_shape(0, n.shape(0, 2));
}

void set_random(InferContext& n, DataType fallback) {
  n.output(0).origin = Origin::Data;
  n.set_dtype(0, type_attribute(n, "dtype", fallback));
}

void random(InferContext& n) {
  set_random(n, DataType::Float);
  n.set_shape(0, as_sizes(n, Shape(n.node().integers("shape")).dims()));
}

void random_like(InferContext& n) {
  set_random(n, n.dtype(0));
  same_shape(n);
}

void multinomial(InferContext& n) {
  set_random(n, DataType::Int32);
  n.set_shape(0, as_sizes(n, {n.shape(0, 2)[0], n.node().integer("sample_size", 1)}));
}

}  // namespace

void add_generator_rules(InferRules& rules) {
  rules.add({"Constant"}, constant);
  rules.add({"ConstantOfShape"}, constant_of_shape);
  rules.add({"Range"}, range);
  rules.add(kMicrosoft, {"Range"}, range);
  rules.add({"GivenTensorFill"}, given_tensor_fill);
  rules.add({"EyeLike"}, eye_like);
  rules.add({"RandomNormal", "RandomUniform"}, random);
  rules.add({"RandomNormalLike", "RandomUniformLike", "Bernoulli"}, random_like);
  rules.add({"Multinomial"}, multinomial);
}

}  // namespace onnxscope::rules
