// What is still known where axes, counts or roundings arrive at run time.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "lib/symbolic/definition.hpp"
#include "tests/rules/shape_case.hpp"
#include "tests/support/models.hpp"

namespace onnxscope {

TEST_CASE("values pass through sequences and ArgMax") {
  check_cases({
      {"float[a,b] x", "s = Shape(x) q = SplitToSequence(s) i = SequenceAt(q, $1) y = ConstantOfShape(i)", "float[b]"},
      {"float[a] x, int64 i",
       "s = Shape(x) c = Expand({3}, s) o = Expand({1}, s) q = SplitToSequence(c, o) v = SequenceAt(q, i) y = "
       "ConstantOfShape(v)",
       "float[3]"},
      {"float[2,7,7] x", "s = Shape(x) i = ArgMax(s) y = ConstantOfShape(i)", "float[1]"},
      {"float[2,7,7] x", "s = Shape(x) i = ArgMax<select_last_index=1>(s) y = ConstantOfShape(i)", "float[2]"},
      {"float[a,1] x", "s = Shape(x) i = ArgMin(s) y = ConstantOfShape(i)", "float[min(a - 1, 1)]"},
  });
}

TEST_CASE("the rank is known when the axes are not") {
  const auto result = [](const std::string& node) {
    return Analyzed(model_text("float[3,3,5] x, int64[1] axes", "y = " + node)).type();
  };
  CHECK(result("Unsqueeze(x, axes)") == "float[size, size_2, size_3, size_4]");
  CHECK(result("ReduceSum(x, axes)") == "float[size, size_2, size_3]");
  CHECK(result("ReduceSum<keepdims=0>(x, axes)") == "float[3, size]");
}

TEST_CASE("positions from a running total limit the sequence") {
  const std::string ones = "s = Shape(x) m = ConstantOfShape<value=int64[1]{1}>(s) ";
  const std::string look_up = "c = CumSum(m, $1) p = Mul(c, m) i = Add(p, $1) y = Gather(W[10,4], i)";
  check_cases({{"int64[b,s] x", ones + look_up, "float[b, s, 4]", "s <= 8"}});

  SUBCASE("along a mask, padding may take the sequence beyond the limit") {
    const std::string text = model_text("int64[b,s] m", look_up);
    const Analyzed open(text);
    CHECK(open.constraints() == "assumes s <= 8");
    const Analyzed beyond(text, {.dims = {"s=9"}});
    CHECK_FALSE(beyond.analysis.failure);
    CHECK(beyond.analysis.warnings.size() == 1);
  }
}

TEST_CASE("a size that rounding decides has a definition, which gives what the numbers give") {
  for (const std::string node :
       {R"(Resize(x, "", {1.0,1.3}))", R"(Resize<keep_aspect_ratio_policy="not_larger">(x, "", "", {300,500}))"}) {
    const std::string text = model_text("float[7,w] x", "y = " + node);
    const Analyzed open(text);
    const Dim width = open.value().shape.value()[1];
    REQUIRE(width.symbols().size() == 1);
    const Symbol* rounded = width.symbols().front();
    REQUIRE(rounded->definition);
    for (int64_t size = 1; size <= 200; ++size) {
      const Analyzed concrete(text, {.dims = {fmt::format("w={}", size)}});
      const Bindings sizes = {{open.analysis.input_symbols.front().symbol, size}};
      CHECK(evaluate(*rounded->definition, sizes) == concrete.value().shape.value()[1].constant());
    }
  }
}

TEST_CASE("a rounded size from one branch of an If is evaluated at the sizes that take either") {
  const Analyzed open(model_text("float[w] x", R"(s = Shape(x) c = Less(s, {10})
      y = If(c) <then_branch=t () => (a) { f = Cast<to=1>(s) r = Sqrt(f) i = Cast<to=7>(r) a = ConstantOfShape(i) },
                 else_branch=e () => (b) { b = Identity(x) }>)"));
  const Symbol* rounded = open.analysis.scope->find("rounded");
  REQUIRE(rounded != nullptr);
  REQUIRE(rounded->definition);
  const Symbol* width = open.analysis.input_symbols.front().symbol;
  CHECK(evaluate(*rounded->definition, {{width, 4}}) == 2);
  CHECK(evaluate(*rounded->definition, {{width, 400}}) == rounded->range.high);
  const Dim merged = open.value().shape.value()[0];
  CHECK(evaluate(merged, {{width, 4}}) == 2);
  CHECK(evaluate(merged, {{width, 400}}) == 400);
}

TEST_CASE("what follows from the annotation of an unknown operator is marked, and proves no failure") {
  const std::string header =
      R"(<ir_version: 8, opset_import: ["": 17, "my": 1]> g (float[n,4] x) => (y, z) <float[1,4] t> )";
  const Analyzed runs(header + "{ t = my.Op(x) y = Relu(t) z = Relu(x) }");
  CHECK(runs.value("y").is_from_file);
  CHECK_FALSE(runs.value("z").is_from_file);
  const Analyzed doubtful(header + "{ t = my.Op(x) y = MatMul(t, t) z = Relu(x) }");
  CHECK_FALSE(doubtful.analysis.failure);
  CHECK(doubtful.analysis.warnings.size() == 2);
}

}  // namespace onnxscope
