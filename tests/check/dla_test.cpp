#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "lib/check/targets.hpp"
#include "tests/support/models.hpp"

namespace onnxscope {
namespace {

TargetOptions xavier(const char* version = "") {
  return {.device = "xavier", .runtime_version = version};
}

TargetOptions orin(const char* version, const char* precision = "") {
  return {.device = "orin", .runtime_version = version, .precision = precision};
}

struct Row {
  std::string inputs;
  std::string nodes;
  /// The status of the node that gives y, and the rule that decides it.
  std::string outcome;
  TargetOptions target;
};

void check_rows(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    const std::string where =
        fmt::format("{}: {} on {} {}", row.inputs, row.nodes, row.target.device, row.target.runtime_version);
    CAPTURE(where);
    const Analyzed model(model_text(row.inputs, row.nodes));
    REQUIRE_FALSE(model.analysis.failure);
    const Placement placement = check(model.analysis, "dla", row.target);
    const auto node =
        std::ranges::find(placement.nodes, "y", [](const NodePlacement& n) { return n.step->node->name; });
    const auto finding = std::ranges::find_if(
        placement.findings, [&](const Finding& f) { return f.step == node->step && f.status > Status::Supported; });
    const std::string rule = finding == placement.findings.end() ? "" : ' ' + std::string(finding->rule->id);
    CHECK(std::string(to_string(node->status)) + rule == row.outcome);
  }
}

Placement place_chain(int subgraphs, const TargetOptions& target) {
  std::string nodes = "r0 = Relu(x)";
  for (int i = 1; i < subgraphs; ++i) nodes += fmt::format(" e{0} = Exp(r{1}) r{0} = Relu(e{0})", i, i - 1);
  return check(Analyzed(model_text("float[1,1,2,2] x", nodes + " y = Exp(x)")).analysis, "dla", target);
}

}  // namespace

TEST_CASE("a broadcast Mul leaves Xavier's DLA, with both shapes and a remedy") {
  const Analyzed model(model_text("float[1,16,32,32] x, float[1,16,1,1] gate", "y = Mul(x, gate)"));
  const Placement placement = check(model.analysis, "dla", xavier());
  REQUIRE(placement.findings.size() == 1);
  const Finding& finding = placement.findings.front();
  CHECK(finding.rule->id == "dla/elementwise-broadcast");
  CHECK(finding.message == "inputs are 1x16x32x32 and 1x16x1x1; DLA allows only same dimensions inputs to Elementwise");
  CHECK_FALSE(Gate().passes(placement));
  CHECK(Gate{.allow_fallback = true}.passes(placement));
}

TEST_CASE("element-wise layers") {
  const std::string gated = "float[1,16,32,32] x, float[1,16,1,1] g";
  const std::string image = "float[1,8,4,4] x";
  check_rows({
      {gated, "y = Mul(x, g)", "fallback dla/elementwise-broadcast", xavier("7.1")},
      {gated, "y = Mul(x, g)", "uncertain dla/elementwise-broadcast", xavier("8.5")},
      {gated, "y = Mul(x, g)", "uncertain dla/elementwise-broadcast", orin("8.4")},
      {gated, "y = Mul(g, x)", "supported"},
      {"float[1,16,32,32] x, float[1,1,32,32] g", "y = Mul(x, g)", "fallback dla/elementwise-broadcast"},
      {"float[2,8,4,4] x", "y = Mul(x, $0.5)", "supported"},
      {image, "y = Mul(x, x)", "supported", xavier("7.1")},
      {image, "y = Sub(x, x)", "fallback dla/elementwise-operation", xavier("7.1")},
      {image, "y = Div(x, x)", "fallback dla/elementwise-operation", orin("8.6")},
      {image, "y = Div(x, x)", "uncertain dla/elementwise-operation"},
      {image, "y = LeakyRelu(x)", "fallback dla/activation", xavier("7.1")},
      {image, "y = LeakyRelu(x)", "supported", xavier()},
      {image, "y = Clip(x, $0.0, $127.0)", "supported"},
      {image, "y = Clip(x, $0.0, $128.0)", "fallback dla/activation"},
      {image, "y = Clip(x, $0.0)", "fallback dla/activation"},
      {image, "y = HardSwish(x)", "fallback dla/activation"},
      {image, "y = Softmax<axis=1>(x)", "supported"},
      {image, "y = Softmax<axis=1>(x)", "fallback dla/softmax", xavier()},
      {"float[1,1025,2,1] x", "y = Softmax<axis=1>(x)", "fallback dla/softmax"},
      {"int32[1,8,4,4] x", "y = Add(x, x)", "fallback dla/data-type"},
      {image, "y = Greater(x, x) c = Cast<to=10>(y)", "fallback dla/comparison"},
      {image, "y = local.Warp(x)", "uncertain dla/unknown-operator"},
  });
}

TEST_CASE("convolutions, pools and products, on both sides of each limit") {
  const std::string image = "float[1,4,64,64] x";
  check_rows({
      {image, "y = Conv(x, W[8,4,32,32])", "supported"},
      {image, "y = Conv(x, W[8,4,33,1])", "fallback dla/convolution-limit"},
      {image, "y = Conv<strides=[8,8]>(x, W[8,4,1,1])", "supported"},
      {image, "y = Conv<strides=[1,9]>(x, W[8,4,1,1])", "fallback dla/convolution-limit"},
      {image, "y = Conv<pads=[2,2,2,2]>(x, W[8,4,3,3])", "supported"},
      {image, "y = Conv<pads=[3,0,0,0]>(x, W[8,4,3,3])", "fallback dla/convolution-limit"},
      {image, "y = Conv(x, W[8192,4,1,1])", "supported"},
      {image, "y = Conv(x, W[8193,4,1,1])", "fallback dla/convolution-limit"},
      {"float[1,512,50,67] x", "y = Conv(x, W[512,512,3,3])", "supported"},
      {"float[1,512,80,160] x", "y = Conv(x, W[256,512,3,3])", "uncertain dla/convolution-buffer"},
      {"float[1,512,80,160] x", "y = Conv(x, W[256,512,3,3])", "supported", orin("10.3", "int8")},
      {"float[1,5120,1,128] x", "y = Conv(x, W[8192,5120,1,1])", "fallback dla/convolution-buffer"},
      {"float[1,4,4,4,4] x", "y = Conv(x, W[8,4,1,1,1])", "fallback dla/rank"},
      {image, "y = ConvTranspose<strides=[2,2]>(x, W[4,8,2,2])", "supported"},
      {image, "y = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(x, W[4,8,4,4])", "fallback dla/deconvolution-limit"},
      {image, "y = MaxPool<kernel_shape=[8,8]>(x)", "supported"},
      {image, "y = MaxPool<kernel_shape=[9,9]>(x)", "fallback dla/pooling-limit"},
      {image, "y = MaxPool<kernel_shape=[3,3], ceil_mode=1>(x)", "uncertain dla/pooling-ceil-mode"},
      {image, "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)", "fallback dla/pooling-padding", xavier()},
      {image, "y = GlobalAveragePool(x)", "fallback dla/reduce"},
      {"float[850,256] x", "y = Gemm(x, W[256,256])", "supported"},
      {image, "y = MatMul(x, x)", "fallback dla/matmul"},
      {"float[1,1,1,8192] x", "y = Sigmoid(x)", "supported"},
      {"float[1,1,1,8193] x", "y = Sigmoid(x)", "fallback dla/tensor-size"},
      {"float[4096,1,1,1] x", "y = Relu(x)", "supported"},
      {"float[4097,1,1,1] x", "y = Relu(x)", "fallback dla/batch-size"},
      {"float[33,1,1,1] x", "y = Relu(x)", "fallback dla/batch-size", xavier("8.2")},
  });
}

TEST_CASE("layers that move data") {
  const std::string image = "float[1,8,4,4] x";
  const std::string doubled =
      R"(y = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, "", {1.0,1.0,2.0,2.0}))";
  check_rows({
      {image, "y = Concat<axis=1>(x, x)", "supported"},
      {image, "y = Concat<axis=2>(x, x)", "fallback dla/concat"},
      {image, "y = Slice(x, {0}, {4}, {1})", "supported"},
      {image, "y = Slice(x, {0}, {4}, {2}, {2})", "fallback dla/slice"},
      {image, "y, z = Split<axis=1, num_outputs=2>(x)", "fallback dla/slice", xavier("8.2")},
      {image, doubled, "supported"},
      {image, doubled, "fallback dla/resize", xavier("7.1")},
      {image, R"(y = Resize(x, "", "", {1,8,8,8}))", "fallback dla/resize"},
      {image, R"(y = Resize<mode="linear">(x, "", {1.0,1.0,5.0,5.0}))", "fallback dla/resize"},
      {image, "y = Transpose<perm=[0,2,3,1]>(x)", "supported"},
      {image, "y = Reshape(x, {1,8,16})", "fallback dla/shuffle"},
      {"float[8,16] x", "r = Reshape(x, {1,8,4,4}) y = Transpose<perm=[0,2,1,3]>(r)", "fallback dla/shuffle"},
      {image, "y = Shape(x)", "folded"},
  });
}

TEST_CASE("a Flatten is folded only where the Gemm after it undoes it") {
  const auto flatten_status = [](const std::string& input, const std::string& weights) {
    const Analyzed model(model_text(input, "f = Flatten(x) y = Gemm(f, " + weights + ")"));
    return check(model.analysis, "dla", {}).nodes.front().status;
  };
  CHECK(flatten_status("float[1,8,1,1] x", "W[8,3]") == Status::Folded);
  CHECK(flatten_status("float[1,8,2,2] x", "W[32,3]") == Status::Fallback);
}

TEST_CASE("dynamic sizes give conditions, and a range sends everything to the GPU") {
  const std::string text = model_text("float[1,3,height,width] x", "y = Relu(x)");
  const Analyzed open(text);
  const Placement conditional = check(open.analysis, "dla", {});
  CHECK(conditional.findings.front().rule->id == "dla/dynamic-shape");
  CHECK(conditional.findings.back().message == "supported while height <= 8192 and width <= 8192");
  CHECK(Gate().passes(conditional));
  CHECK_FALSE(Gate{.strict = true}.passes(conditional));

  const Analyzed ranged(text, {.min_shapes = {"1x3x8x8"}, .max_shapes = {"1x3x8x9"}});
  CHECK(check(ranged.analysis, "dla", {}).nodes.front().status == Status::Fallback);
}

TEST_CASE("subgraphs are counted against the cap") {
  CHECK(place_chain(16, {}).partitions == 16);
  CHECK(place_chain(16, {}).findings.front().rule->id != "dla/subgraph-limit");
  CHECK(place_chain(17, {}).findings.front().rule->id == "dla/subgraph-limit");
  CHECK(place_chain(9, xavier("7.1")).findings.front().status == Status::Fallback);
  CHECK(place_chain(9, xavier("7.1")).findings.front().rule->id == "dla/subgraph-limit");
}

TEST_CASE("a version without published rules is uncertain, and a wrong option is an error") {
  const Analyzed model(model_text("float[1,3,8,8] x", "y = Exp(x)"));
  CHECK(Gate().verdict(check(model.analysis, "dla", xavier("10.3"))) == Verdict::Uncertain);
  CHECK_THROWS_WITH(check(model.analysis, "dla", {.device = "xavir"}), doctest::Contains("did you mean 'xavier'?"));
  CHECK_THROWS_WITH(check(model.analysis, "dla", orin("ten")), doctest::Contains("not a version"));
  CHECK_THROWS_WITH(check(model.analysis, "dls", {}), doctest::Contains("did you mean 'dla'?"));
}

}  // namespace onnxscope
