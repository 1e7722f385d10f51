// What ONNX Runtime refuses when it loads a model, on every provider.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "lib/check/gate.hpp"
#include "tests/support/placements.hpp"

namespace onnxscope {
namespace {

constexpr const char* kMatrix = "float[4,4] x";

std::string with_opsets(const char* opsets, const char* graph) {
  return fmt::format("<ir_version: 8, opset_import: [{}]> g {}", opsets, graph);
}

Placement load(const char* graph) {
  return place("cpu", with_opsets(R"("": 17)", graph));
}

}  // namespace

TEST_CASE("a node must match the schema of the model's opset") {
  for (const char* target : {"cpu", "cuda", "dml", "dnnl", "openvino"}) {
    check_rows_on(target, 18, {{kMatrix, "y = ReduceMean<axes=[1]>(x)", "rejected ort/invalid-node"}});
  }
  check_rows_on("cpu", 17,
                {
                    {kMatrix, "y = ReduceMean<axes=[1]>(x)", "supported"},
                    {kMatrix, "y = LeakyRelu<alpha=1>(x)", "rejected ort/invalid-node"},
                    {kMatrix, "y = Relu(x, x)", "rejected ort/invalid-node"},
                    {kMatrix, "y, z = Relu(x)", "rejected ort/invalid-node"},
                    {kMatrix, "y = Relu<__private=1>(x)", "supported"},
                    {kMatrix, "y = LayerNormalization<misspelt=1>(x, W[4])", "supported"},
                    {"float[1,4,4,4] x", "y = LRN(x)", "rejected ort/invalid-node"},
                });
  check_rows_on("cpu", 11, {{kMatrix, R"(y = Resize(x, "", {2.0,2.0}))", "rejected ort/invalid-node"}});
  check_rows_on("cpu", 13, {{kMatrix, R"(y = Resize(x, "", {2.0,2.0}))", "supported"}});
}

TEST_CASE("the runtime's own operators have schemas too") {
  check_rows_on("cpu", 17,
                {
                    {kMatrix, "y = com.microsoft.BiasGelu(x, W[4])", "supported"},
                    {kMatrix, "y = com.microsoft.BiasGelu(x, Wint32[4])", "rejected ort/type-error"},
                    {kMatrix, "y = com.microsoft.BiasGelu(x, Wfloat16[4])", "rejected ort/type-error"},
                    {kMatrix, "y = com.microsoft.Gelu<approximate=1>(x)", "rejected ort/invalid-node"},
                });
}

TEST_CASE("a type conflict names the node where the type arose") {
  const Placement placement =
      load("(float16[4] x) => (float16[4] y) { [widen] a = Cast<to=1>(x) b = Relu(a) y = Add(x, b) }");
  CHECK(finding_of(placement, "ort/type-error").message ==
        "inputs 0 and 1 must have the same type, but are float16 (from the input x) and float (from the node widen)");
}

TEST_CASE("a declared element type must be the inferred one") {
  CHECK(has_finding(load("(float[4] x) => (float[4] y) { y = IsNaN(x) }"), "ort/declared-type"));
  CHECK(
      has_finding(load("(float[4] x) => (float[4] y) <float16[4] a> { a = Relu(x) y = Neg(a) }"), "ort/declared-type"));
  CHECK_FALSE(has_finding(load("(float[4] x) => (bool[4] y) { y = IsNaN(x) }"), "ort/declared-type"));
  CHECK_FALSE(has_finding(load("() => (float[1] y) { y = Constant<value=int32[1]{1}>() }"), "ort/declared-type"));
}

TEST_CASE("names must be distinct, within a graph and from those of the graphs around it") {
  const auto is_invalid = [](const std::string& nodes) {
    return has_finding(load(fmt::format("(float[4] x, bool c) => (float[4] y) {{ {} }}", nodes).c_str()),
                       "ort/invalid-graph");
  };
  const auto with_branch = [](const char* branch) {
    return fmt::format(
        "a = Relu(x) y = If<then_branch = t () => {}, else_branch = e () => (float[4] n) {{ n = Neg(a) }}>(c)", branch);
  };
  CHECK(is_invalid("[same] a = Relu(x) [same] y = Neg(a)"));
  CHECK_FALSE(is_invalid("[y] a = Relu(x) y = Neg(a)"));
  CHECK(is_invalid(with_branch("(float[4] a) { a = Abs(x) }")));
  CHECK(is_invalid(with_branch("(float[4] a) {}")));
  CHECK_FALSE(is_invalid(with_branch("(float[4] n) { n = Abs(a) }")));
}

TEST_CASE("weights may be in an absent file, but may not be stripped") {
  CHECK(has_finding(load("(float[2] x) => (float[2] y) <float[2] w = {}> { y = Add(x, w) }"), "ort/stripped-weights"));
  CHECK_FALSE(has_finding(place("cpu", model_text("float[2] x", "y = Add(x, W[2])")), "ort/stripped-weights"));
}

TEST_CASE("each domain has a newest opset in each release") {
  const auto is_too_new = [](const char* target, const char* opsets) {
    return has_finding(place(target, with_opsets(opsets, "(float[4] x) => (float[4] y) { y = Relu(x) }")), "ort/opset");
  };
  CHECK_FALSE(is_too_new("cpu@1.30", R"("": 26, "ai.onnx.ml": 5, "com.microsoft": 1)"));
  CHECK(is_too_new("cpu@1.30", R"("": 27)"));
  CHECK(is_too_new("cpu@1.30", R"("": 17, "ai.onnx.ml": 6)"));
  CHECK(is_too_new("cpu@1.17", R"("": 17, "ai.onnx.ml": 5)"));
  CHECK(is_too_new("cpu@1.16", R"("": 17, "ai.onnx.ml": 4)"));
  CHECK(is_too_new("cpu@1.30", R"("": 17, "com.microsoft": 2)"));
}

TEST_CASE("shape inference refuses more than the schema does") {
  check_rows_on("cuda", 18,
                {
                    {kMatrix, "y, z = Split(x)", "rejected ort/fails-at-load"},
                    {kMatrix, "y, z = Split<num_outputs=2>(x)", "supported"},
                    {kMatrix, "y, z = TopK(x, $2)", "rejected ort/fails-at-load"},
                    {kMatrix, "y, z = TopK(x, {2})", "supported"},
                    {kMatrix, "y = Dropout(x, {0.5})", "rejected ort/fails-at-load"},
                    {kMatrix, "y = Range({0}, {4}, {1})", "rejected ort/fails-at-load"},
                    {"int64[1] x", "y = Range($0, x, $1)", "supported"},
                });
}

TEST_CASE("a release must have tensors of each element type") {
  check_rows_on(
      "cpu", 21,
      {
          {"complex64[4] x", "y = Identity(x)", "rejected ort/fails-at-load"},
          {"int4[4] x", "y = DequantizeLinear(x, $1.0)", "supported"},
          {"int4[4] x", "y = DequantizeLinear(x, $1.0)", "rejected ort/fails-at-load", {.runtime_version = "1.18"}},
      },
      10);
}

TEST_CASE("a release does not load what only later ones learnt") {
  const char* refused = "rejected ort/fails-at-load";
  const char* spectrum = "float[1,6,2] x";
  const char* inverse = "y = DFT<inverse=1, onesided=1>(x)";
  check_rows_on("cpu", 17,
                {
                    {spectrum, inverse, refused, {.runtime_version = "1.24.3"}},
                    {spectrum, inverse, "supported", {.runtime_version = "1.25"}},
                    {spectrum, "y = DFT<inverse=1>(x)", "supported", {.runtime_version = "1.24"}},
                });
  const char* heads = "float[2,4,3,8] x";
  const char* rotation = "y = RotaryEmbedding<rotary_embedding_dim=4>(x, W[2,3,2], W[2,3,2])";
  check_rows_on("cpu", 23,
                {
                    {heads, rotation, refused, {.runtime_version = "1.23"}},
                    {heads, rotation, "supported", {.runtime_version = "1.24"}},
                });
}

TEST_CASE("an attribute that a node omits stays omitted in its function body") {
  check_rows_on("cpu", 13,
                {{"float[3,5] x, int64[3] labels", "y = NegativeLogLikelihoodLoss(x, labels)", "supported"},
                 {"double[3,5] x, int32[3] labels", "y = SoftmaxCrossEntropyLoss(x, labels)", "supported"}});
}

TEST_CASE("of two constants with one name, ONNX Runtime takes the last, and TensorRT refuses the model") {
  const std::string header = R"(<ir_version: 8, opset_import: ["" : 17]> g (float[6] x) => (float[?,?] y))";
  for (const char* rest : {"<int64[2] s = {2,3}, int64[2] s = {3,2}> { y = Reshape(x, s) }",
                           "{ s = Constant<value_ints=[2,3]>() s = Constant<value_ints=[3,2]>() y = Reshape(x, s) }"}) {
    CHECK(Analyzed(header + rest).type() == "float[3, 2]");
    CHECK(place("cpu", header + rest).findings.empty());
    CHECK(has_finding(place("tensorrt", header + rest), "tensorrt/redefined-constant"));
  }
}

TEST_CASE("the inputs of a Loop's body have the ranks that it declares") {
  const auto loop = [](const std::string& condition, const std::string& counter) {
    return model_text(condition + " go", "y = Loop<body = b (" + counter +
                                             " i, bool c) => (bool d, k) { d = Identity(c) k = Identity(i) }>($3, go)");
  };
  CHECK(Analyzed(loop("bool", "int64[1]")).value().shape->rank() == 2);
  CHECK_FALSE(has_finding(place("cpu", loop("bool", "int64")), "ort/fails-at-load"));
  CHECK(has_finding(place("cpu", loop("bool[1]", "int64")), "ort/fails-at-load"));
}

}  // namespace onnxscope
