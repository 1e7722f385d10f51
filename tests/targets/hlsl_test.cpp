#include <doctest/doctest.h>

#include "lib/check/gate.hpp"
#include "tests/support/placements.hpp"

namespace onnxscope {
namespace {

TargetOptions engine(const char* version) {
  return {.runtime_version = version};
}

constexpr const char* kImage = "float[1,4,64,64] x";

}  // namespace

TEST_CASE("hlsl: the public reports") {
  const std::string upscale = R"(y = ConvTranspose<kernel_shape=[2,2], strides=[2,2]>(x, W[4,4,2,2]))";
  check_rows_on("hlsl", 17,
                {
                    {kImage, upscale, "rejected hlsl/attribute", engine("5.4.4")},
                    {kImage, upscale, "rejected hlsl/attribute", engine("5.5.1")},
                    {kImage, R"(y = ConvTranspose<auto_pad="NOTSET", pads=[0,0,0,0]>(x, W[4,4,2,2]))",
                     "uncertain hlsl/wrong-result"},
                    {kImage, R"(c = Conv(x, W[4,4,3,3]) y = Resize(c, "", {1.0,1.0,2.0,2.0}))", "supported"},
                    {kImage, "y = Tile(x, {1,1,2,2})", "rejected hlsl/operator"},
                });
  const std::string tone_mapper =
      "a = Conv(x, W[8,49,1,1]) b = Relu(a) c = ReduceMean<axes=[2,3], keepdims=0>(b) d = Gemm(c, W[8,8]) "
      "e = LayerNormalization(d, W[8]) f = MatMul(e, W[8,8]) g = Softmax(f) h = Slice(g, {0}, {4}, {1}) i = "
      "Gather<axis=1>(h, {1}) "
      "j = Sigmoid(i) k = Tanh(j) l = Mul(k, j) m = Identity(l) y = Add(m, j)";
  const Placement placement = place("hlsl@5.8", model_text("float[1,49,72,128] x", tone_mapper, 17));
  CHECK(placement.node_share() == 1);
  CHECK(placement.count(Status::Uncertain) == 0);

  const std::string listed =
      R"(<ir_version: 8, opset_import: ["": 17]> g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) })";
  CHECK(has_finding(place("hlsl", listed), "hlsl/not-optimized"));
  CHECK(finding_of(place("cpu", model_text("float[4,8] x", "y = NonZero(x)")), "model/output-size")
            .message.ends_with("64 elements are always enough"));
}

TEST_CASE("hlsl: versions, types and constant inputs") {
  const std::string dynamic = "float[n,4,8] x";
  check_rows_on("hlsl", 13,
                {
                    {kImage, "y = Unsqueeze(x, {0})", "rejected hlsl/operator-version"},
                    {kImage, "y = Unsqueeze(x, {0})", "uncertain hlsl/unknown-version", engine("5.3")},
                    {kImage, "y = Softmax(x)", "supported warns hlsl/wrong-result"},
                    {kImage, "y = Softmax(x)", "rejected hlsl/operator-version", engine("5.4")},
                    {kImage, "y = Relu(x)", "uncertain", engine("5.9")},
                    {"float16[1,4] x", "y = Relu(x)", "supported"},
                    {"float16[1,4] x", "y = Add(x, x)", "rejected hlsl/type"},
                    {"int32[1,4] x", "y = Add(x, x)", "rejected hlsl/restriction"},
                    {dynamic, "s = Shape(x) y = Gather(s, {0})", "host"},
                    {dynamic + ", int64[2] s", "y = Reshape(x, s)", "rejected hlsl/constant-input"},
                    {kImage, R"(y = Resize<mode="cubic">(x, "", {1.0,1.0,2.0,2.0}))", "rejected hlsl/restriction"},
                    {kImage,
                     R"(y = Resize(x, "", {1.0,1.0,2.0,2.0}))",
                     "rejected hlsl/operator",
                     {.choices = {{"device", "mac"}}}},
                    {"float[8] x", "y, a, b, c, d, e, f, g = Split(x)", "supported"},
                    {"float[9] x", "y, a, b, c, d, e, f, g, h = Split(x)", "rejected hlsl/restriction"},
                });
  check_rows_on("hlsl", 18,
                {
                    {kImage, "y = Mish(x)", "supported"},
                    {kImage, "y = GroupNormalization<num_groups=2>(x, W[2], W[2])", "rejected hlsl/operator"},
                    {kImage, "c = Conv(x, W[4,4,1,1]) y = BatchNormalization(c, W[4], W[4], W[4], W[4])", "folded"},
                    {kImage, "y = BatchNormalization(x, W[4], W[4], W[4], W[4])", "rejected hlsl/operator-version"},
                });
}

TEST_CASE("hlsl: both sides of each limit") {
  const TargetOptions texture{.choices = {{"storage", "texture"}}};
  const std::string transposed = R"(y = ConvTranspose<auto_pad="NOTSET", pads=[0,0,0,0]>)";
  check_rows_on("hlsl", 17,
                {
                    {kImage, "y = Conv<strides=[4,4]>(x, W[4,4,4,4])", "supported"},
                    {kImage, "y = Conv<strides=[4,4]>(x, W[4,4,5,4])", "rejected hlsl/window"},
                    {kImage, transposed + "(x, W[4,4,30,30])", "uncertain hlsl/wrong-result"},
                    {kImage, transposed + "(x, W[4,4,31,30])", "rejected hlsl/window"},
                    {"float[2097120,1] x", "y = MatMul(x, W[1,1])", "supported"},
                    {"float[2097121,1] x", "y = MatMul(x, W[1,1])", "uncertain hlsl/dispatch"},
                    {"float[2,16776960] x", "y = Gather(x, {0})", "supported"},
                    {"float[2,16776961] x", "y = Gather(x, {0})", "uncertain hlsl/dispatch"},
                    {"float[1820,1,4,4] x", "y = Conv<pads=[1,1,1,1]>(x, W[1,1,3,3])", "supported"},
                    {"float[1821,1,4,4] x", "y = Conv<pads=[1,1,1,1]>(x, W[1,1,3,3])", "uncertain hlsl/dispatch"},
                    {"float[65535,1,1,1] x", "y = Conv(x, W[1,1,1,1])", "supported"},
                    {"float[65536,1,1,1] x", "y = Conv(x, W[1,1,1,1])", "uncertain hlsl/dispatch"},
                    {"float[65535,2] x", "y = CumSum(x, $1)", "supported"},
                    {"float[65536,2] x", "y = CumSum(x, $1)", "rejected hlsl/restriction"},
                    {"float[1,1,1,1,1,1,1,2] x", "y = Relu(x)", "supported"},
                    {"float[1,1,1,1,1,1,1,1,2] x", "y = Relu(x)", "rejected hlsl/tensor-size"},
                    {"float[134217729] x", "y = Relu(x)", "supported warns hlsl/tensor-size"},
                    {"float[4294967295] x", "y = Relu(x)", "uncertain hlsl/tensor-size"},
                    {"float[4294967296] x", "y = Relu(x)", "rejected hlsl/tensor-size"},
                    {"float[2048,2,16384] x", "y = Relu(x)", "supported warns hlsl/texture", texture},
                    {"float[2049,2,2] x", "y = Relu(x)", "rejected hlsl/texture", texture},
                    {"float[2,16385] x", "y = Relu(x)", "rejected hlsl/texture", texture},
                });
  const auto warns = [](const char* input) {
    return has_finding(place("hlsl", model_text(input, "y = Relu(x)", 17)), "hlsl/tensor-size");
  };
  CHECK_FALSE(warns("float[134217728] x"));
  CHECK(warns("float16[3] x"));
}

TEST_CASE("hlsl: the file as a whole") {
  const auto verdict = [](const char* target, const char* nodes, int opset, int ir_version) {
    return Gate().verdict(place(target, with_ir_version(model_text("float[2] x", nodes, opset), ir_version)));
  };
  CHECK(verdict("hlsl", "y = Relu(x)", 18, 8) == Verdict::Pass);
  CHECK(verdict("hlsl", "y = Relu(x)", 19, 8) == Verdict::Fail);
  CHECK(verdict("hlsl", "y = Relu(x)", 18, 9) == Verdict::Fail);
  CHECK(verdict("hlsl@5.6", "y = Relu(x)", 19, 9) == Verdict::Uncertain);
  CHECK(verdict("hlsl", "y = Add(x, W[2])", 18, 8) == Verdict::Fail);
  CHECK(verdict("hlsl", "Y = Relu(x) y = Tanh(Y)", 18, 8) == Verdict::Uncertain);
}

}  // namespace onnxscope
