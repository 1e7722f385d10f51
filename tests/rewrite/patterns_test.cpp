#include <doctest/doctest.h>

#include <set>

#include "lib/model/io/loader.hpp"
#include "tests/rewrite/rewriting.hpp"

namespace onnxscope::rewrite {
namespace {

struct RewriteCase {
  const char* rule;
  const char* inputs;
  const char* nodes;
  /// The operators afterwards, or "not: " and the reason.
  const char* result;
  int opset = 17;
};

constexpr const char* kImage = "float[1,4,8,8] x";
constexpr const char* kGated = "float[1,4,8,8] x, float[1,4,1,1] g";

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr RewriteCase kCases[] = {
    {"crop-deconvolution", kImage, "y = ConvTranspose<pads=[1,1,1,1]>(x, W[4,2,3,3])", "ConvTranspose Slice"},
    {"crop-deconvolution", kImage, "y = ConvTranspose<strides=[2,2], output_padding=[1,1]>(x, W[4,2,3,3])",
     "not: its output_padding is larger than its padding"},
    {"deconvolution-by-phases", kImage, "y = ConvTranspose<strides=[2,2]>(x, W[4,2,2,2])", "Conv DepthToSpace"},
    {"deconvolution-by-phases", kImage, "y = ConvTranspose<strides=[2,1]>(x, W[4,2,2,2])",
     "not: it is not 2-D with equal strides"},
    {"split-convolution", kImage, "y = Conv(x, W[8193,4,1,1], W[8193])", "Conv Conv Concat"},
    {"split-convolution", kImage, "y = Conv(x, W[8192,4,1,1])", "not: "},
    {"blocks-by-convolution", kImage, "y = DepthToSpace<blocksize=2>(x)", "ConvTranspose"},
    {"blocks-by-convolution", "float[1,c,8,8] x", "y = SpaceToDepth<blocksize=2>(x)",
     "not: it needs a number for 4*c; pin the sizes with --shape or --dim"},
    {"fold-into-convolution", kImage, "c = Conv(x, W[4,4,1,1]) y = Mul(W[4,1,1], c)", "Conv"},
    {"fold-into-convolution", kImage, "c = Conv(x, W[4,4,1,1]) y = Div(W[4,1,1], c)", "not: no match"},
    {"fold-into-convolution", kImage, "c = Conv(x, W[4,4,1,1]) n = Neg(c) y = Mul(c, $2.0)", "not: no match"},
    {"fold-into-convolution", kImage, "c = Conv(x, W[4,4,1,1]) y = Mul(c, W[8])", "not: "},
    {"reciprocal", kImage, "y = Div(x, $4.0)", "Mul"},
    {"reciprocal", "int64[4] x", "y = Div(x, $4)", "not: "},
    {"channel-scale", kImage, "y = Sub($1.0, x)", "BatchNormalization"},
    {"channel-scale", kGated, "y = Mul(x, g)", "not: no match"},
    {"negate-by-product", kImage, "y = Neg(x)", "Mul"},
    {"negate-by-product", kImage, "y = Neg(x)", "not: ", 6},
    {"enlarge-by-resize", kGated, "y = Mul(x, g)", "Resize Mul"},
    {"enlarge-by-resize", kImage, "y = Mul(x, x)", "not: "},
    {"enlarge-by-deconvolution", kGated, "y = Add(g, x)", "ConvTranspose Add"},
    {"enlarge-by-deconvolution", kGated, "y = Sum(x, g, g)", "not: no match"},
    {"write-out-gelu", kImage, "y = Gelu(x)", "Mul Erf Mul Add Mul", 20},
    {"write-out-gelu", kImage, "y = com.microsoft.Gelu(x)", "not: no match"},
    {"write-out-normalization", kImage, "y = BatchNormalization(x, W[4], W[4], W[4], W[4])", "Mul Add"},
    {"write-out-normalization", "float[1,4,8,8] x, float[4] s", "y = BatchNormalization(x, s, s, s, s)",
     "not: its weights are computed at run time"},
    {"clip-by-extremes", kImage, "y = Clip(x, $0.0, $6.0)", "Max Min"},
    {"clip-by-extremes", kImage, "y = Clip(x)", "not: "},
    {"compute-in-float", "float16[2,4] x", "y = Softmax(x)", "Cast Softmax Cast"},
    {"compute-in-float", kImage, "y = Softmax(x)", "not: no match"},
    {"as-reshape", "float[n,4] x", "y = Unsqueeze(x, {1})", "Reshape"},
    {"as-reshape", "float[a,b,c,d] x", "y = Flatten<axis=2>(x)",
     "not: too many of its dims vary; pin them with --shape or --dim"},
    {"drop-allowzero", kImage, "y = Reshape<allowzero=1>(x, {-1,8})", "Reshape"},
    {"drop-allowzero", "float[0,4] x", "y = Reshape<allowzero=1>(x, {4,0})", "not: a dim of its output may be 0"},
    {"resize-by-scales", kImage, R"(y = Resize(x, "", "", {1,4,16,16}))", "Resize"},
    {"resize-by-scales", kImage, R"(y = Resize(x, "", "", {1,4,12,16}))",
     "not: its sizes are not whole multiples of its input's"},
    {"lower-triangle-rank", "float[2,2,2,4,4] x", "y = Trilu(x)", "Reshape Trilu Reshape"},
    {"lower-triangle-rank", kImage, "y = Trilu(x)", "not: "},
    {"lower-product-rank", "float[2,2,2,4,4] x", "y = MatMul(x, W[4,3])", "Reshape MatMul Reshape"},
    {"lower-product-rank", "float[2,2,2,4,4] x", "y = MatMul(x, W[4])", "not: one factor is a vector"},
    {"mean-by-pools", "float[1,4,16,16] x", "y = GlobalAveragePool(x)", "AveragePool AveragePool"},
    {"mean-by-pools", kImage, "y = ReduceMean<axes=[1]>(x)", "not: "},
    {"maximum-by-pools", kImage, "y = ReduceMax<axes=[2,3], keepdims=0>(x)", "MaxPool Flatten"},
    {"maximum-by-pools", "float[1,4,h,8] x", "y = GlobalMaxPool(x)",
     "not: it needs a number for h; pin the sizes with --shape or --dim"},
    {"chain-max-pools", kImage, "y = MaxPool<kernel_shape=[9,9], pads=[4,4,4,4]>(x)", "MaxPool MaxPool"},
    {"chain-max-pools", kImage, "y, i = MaxPool<kernel_shape=[9,9], pads=[4,4,4,4]>(x)", "not: "},
    {"reduce-by-sum", kImage, "y = ReduceL2<axes=[1]>(x)", "Mul ReduceSum Sqrt"},
    {"reduce-by-sum", "float[2,4] x, int64[1] axes", "y = ReduceL1(x, axes)", "not: its axes are computed at run time",
     18},
    {"extreme-by-pool", kImage, "y = ReduceMin<axes=[1]>(x)", "Neg Transpose Reshape GlobalMaxPool Reshape Neg"},
    {"extreme-by-pool", kImage, "y = ReduceMax(x)", "not: "},
};

}  // namespace

TEST_CASE("each rewrite applies where it should, keeps the output's type, and otherwise changes nothing") {
  std::set<std::pair<std::string_view, bool>> covered;
  for (const RewriteCase& row : kCases) {
    CAPTURE(std::string(row.rule) + ": " + row.nodes);
    TestGraph t(model_text(row.inputs, row.nodes, row.opset));
    const auto why_not = apply_at_y(rule_named(row.rule), t, NewWeights::Skip);
    const Analyzed after(t.saved(), {});
    CHECK((why_not ? "not: " + *why_not : operators_of(after.model->graph)) == row.result);
    CHECK(after.type() == t.analyzed.type());
    if (why_not) CHECK(outline(*after.model) == outline(*t.analyzed.model));
    covered.emplace(row.rule, why_not.has_value());
  }
  CHECK(covered.size() == 2 * rewrite_rules().size());
}

TEST_CASE("a constant that is subtracted from is folded into the weights and the bias, under the Conv's name") {
  TestGraph t(R"(<ir_version: 8, opset_import: ["": 17]> g (float[1,1,2,2] x) => (y)
                 <float[2,1,1,1] w = {2, 3}, float[2] b = {10, 20}, float[2,1,1] k = {1, 5}>
                 { c = Conv(x, w, b) y = Sub(k, c) })");
  REQUIRE_FALSE(apply_at_y(rule_named("fold-into-convolution"), t));
  const Op& conv = *t.graph.producer(t.tensor("y"));
  CHECK(conv.node->name == "c");
  CHECK(t.graph.numbers(conv.input(1)) == std::vector{-2.0, -3.0});
  CHECK(t.graph.numbers(conv.input(2)) == std::vector{-9.0, -15.0});
  CHECK(t.saved().graph.initializers.size() == 2);
}

TEST_CASE("absent weights stop a rewrite only when it computes new ones") {
  TestGraph t(model_text(kImage, "y = Div(x, W[4,1,1])"));
  CHECK(apply_at_y(rule_named("reciprocal"), t) == "its weights are absent");
}

TEST_CASE("a rewrite can replace several results, by new tensors or by old ones") {
  using namespace pattern;
  const RewriteRule rule{
      .roots = {op("Max", {any("x"), any("x")}), op("Neg", {op("Neg", {op("Abs", {any("x")})})}).as("size")},
      .apply = [](Rewrite& r) {
        r.replace(r.tensor("x"));
        r.replace(r.tensor("size"), r.add("Abs", {r.tensor("x")}));
      }};
  TestGraph t(model_text("float[4] x", "a = Abs(x) n = Neg(a) s = Neg(n) t = Tanh(s) y = Max(x, x)"));
  REQUIRE_FALSE(apply_at_y(rule, t));
  CHECK(outline(t.saved()) == "s = Abs(x); t = Tanh(s); y = Identity(x)");
}

TEST_CASE("a rewrite works inside a subgraph") {
  TestGraph t(R"(<ir_version: 8, opset_import: ["": 17]> g (float[4] x, bool c) => (z) {
      z = If(c) <then_branch = t () => (y) { y = Neg(x) }, else_branch = e () => (q) { q = Abs(x) }> })");
  REQUIRE_FALSE(apply_at_y(rule_named("negate-by-product"), t));
  const Model saved = t.saved();
  CHECK(outline(saved) == "z = If(c) { y = Mul(x, y_constant) } { q = Abs(x) }");
  CHECK(saved.graph.nodes[0].graph("then_branch").initializers.size() == 1);
}

}  // namespace onnxscope::rewrite
