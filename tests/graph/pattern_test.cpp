#include "lib/graph/pattern.hpp"

#include <doctest/doctest.h>

#include "tests/support/graphs.hpp"

namespace onnxscope {
namespace {

using namespace pattern;

bool matches(const Pattern& wanted, const std::string& nodes) {
  TestGraph t(model_text("float[4] x, float[4] z, bool c", nodes));
  return match(t.graph, t.op("y"), wanted).has_value();
}

}  // namespace

TEST_CASE("parts with one name are one tensor, and commutative operands may swap") {
  const Pattern silu = op("Mul", {any("x"), op("Sigmoid", {any("x")})});
  CHECK(matches(silu, "s = Sigmoid(x) y = Mul(x, s)"));
  CHECK(matches(silu, "s = Sigmoid(x) y = Mul(s, x)"));
  CHECK_FALSE(matches(silu, "s = Sigmoid(z) y = Mul(x, s)"));
  CHECK_FALSE(matches(silu.in_order(), "s = Sigmoid(x) y = Mul(s, x)"));
  CHECK_FALSE(matches(op("Sub", {any(), op("Relu")}), "r = Relu(x) y = Sub(r, x)"));
}

TEST_CASE("a wrong choice in one operand is undone when a later operand fails") {
  const Pattern wanted = op("Sub", {op("Add", {any("a"), any("b")}), any("a")});
  CHECK(matches(wanted, "s = Add(x, z) y = Sub(s, z)"));
  CHECK_FALSE(matches(wanted, "s = Add(x, x) y = Sub(s, z)"));
}

TEST_CASE("only a shared part may have other readers") {
  const std::string nodes = "r = Relu(x) other = Neg(r) y = Tanh(r)";
  CHECK_FALSE(matches(op("Tanh", {op("Relu")}), nodes));
  CHECK(matches(op("Tanh", {op("Relu").shared()}), nodes));
  CHECK(matches(op("Mul", {op("Relu").as("r"), any("r")}), "r = Relu(x) y = Mul(r, r)"));
  CHECK_FALSE(matches(op("Tanh", {op("Split")}), "r, s = Split<num_outputs=2>(x) other = Neg(s) y = Tanh(r)"));
}

TEST_CASE("inputs, outputs, constants and alternatives") {
  CHECK_FALSE(matches(op("Sum", {any(), any()}), "y = Sum(x, x, z)"));
  CHECK(matches(op("Sum", {any(), any()}).with_more_inputs(), "y = Sum(x, x, z)"));
  const std::string halves = "r, s = Split<num_outputs=2>(x) y = Tanh(s)";
  CHECK(matches(op("Tanh", {op("Split").output(1)}), halves));
  CHECK_FALSE(matches(op("Tanh", {op("Split")}), halves));
  CHECK(matches(op("Pow", {any(), scalar(2)}), "y = Pow(x, $2.0)"));
  CHECK_FALSE(matches(op("Pow", {any(), scalar(2)}), "y = Pow(x, $2.01)"));
  CHECK(matches(op("Pow", {any(), scalar(2, 0.1)}), "y = Pow(x, $2.01)"));
  CHECK_FALSE(matches(op("Pow", {any(), constant()}), "y = Pow(x, z)"));
  CHECK(matches(op("Neg", {one_of({op("Relu"), op("Tanh")})}), "t = Tanh(x) y = Neg(t)"));
  CHECK_FALSE(matches(op("Neg", {one_of({op("Relu"), op("Tanh")})}), "t = Abs(x) y = Neg(t)"));
  CHECK_FALSE(matches(op("Gelu"), "y = com.microsoft.Gelu(x)"));
}

TEST_CASE("a match stays within one graph") {
  TestGraph t(model_text("float[4] x, bool c",
                         "r = Relu(x) y = If(c) <then_branch = t () => (p) { p = Tanh(r) }, "
                         "else_branch = e () => (q) { s = Relu(x) q = Tanh(s) }>"));
  CHECK_FALSE(match(t.graph, t.op("p"), op("Tanh", {op("Relu")})));
  CHECK(match(t.graph, t.op("q"), op("Tanh", {op("Relu")})));
}

TEST_CASE("a group may have several results") {
  const std::array both = {op("Sin", {op("Relu").as("angle")}), op("Neg", {op("Cos", {any("angle")})}).as("second")};
  TestGraph t(model_text("float[4] x", "r = Relu(x) s = Sin(r) c = Cos(r) n = Neg(c) y = Add(s, n)"));
  const auto found = match(t.graph, t.op("s"), both);
  REQUIRE(found);
  CHECK(found->roots() == std::vector{&t.op("s"), &t.op("n")});
  CHECK(found->tensor("second") == t.tensor("n"));
  CHECK(found->ops().size() == 4);

  TestGraph apart(model_text("float[4] x", "r = Relu(x) s = Sin(r) c = Cos(x) n = Neg(c) y = Add(s, n)"));
  CHECK_FALSE(match(apart.graph, apart.op("s"), both));
}

}  // namespace onnxscope
