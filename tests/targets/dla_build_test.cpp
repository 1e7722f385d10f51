// What DLA does to a model as a whole: subgraphs, quantisation, standalone builds and the command that builds it.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "lib/check/gate.hpp"
#include "tests/support/placements.hpp"

namespace onnxscope {
namespace {

constexpr const char* kMaps = "float[1,4,8,8] x";

Placement build(const std::string& nodes, const TargetOptions& options = {}) {
  return place("dla", model_text(kMaps, nodes, 17), options);
}

Status status_of(const Placement& placement, std::string_view node) {
  return placement.nodes.at(std::ranges::find(placement.nodes, node, &NodePlacement::name) - placement.nodes.begin())
      .status;
}

}  // namespace

TEST_CASE("the smallest subgraphs are lost to the limit, the later ones first, and leave the shares") {
  std::string nodes = "r0 = Relu(x)";
  for (int i = 1; i < 18; ++i) nodes += fmt::format(" e{0} = Exp(r{1}) r{0} = Conv(e{0}, W[4,4,1,1])", i, i - 1);
  const Placement placement = build(nodes + " y = Tanh(r17)");
  CHECK(placement.partitions == 16);
  CHECK(status_of(placement, "r14") == Status::Supported);
  CHECK(status_of(placement, "r15") == Status::Fallback);
  CHECK(status_of(placement, "r16") == Status::Fallback);
  CHECK(status_of(placement, "r17") == Status::Supported);
  CHECK(placement.macs.value().on_target() == doctest::Approx(15.0 / 17));
  CHECK(finding_of(placement, "dla/subgraph-limit").message.ends_with("run on the GPU: r15, r16"));
}

TEST_CASE("nodes that read the same tensor share a subgraph, unless a GPU node lies between them") {
  CHECK(build("e = Exp(x) a = Relu(e) b = Tanh(e) y = Concat<axis=3>(a, b)").partitions == 1);
  CHECK(build("a = Relu(x) e = Exp(a) y = Add(e, x)").partitions == 2);
}

TEST_CASE("Q/DQ nodes send every layer to the GPU") {
  const std::string quantized = "q = QuantizeLinear(x, $0.1) d = DequantizeLinear(q, $0.1) c = Conv(d, W[4,4,1,1]) ";
  CHECK(build(quantized + "y = Relu(c)").partitions == 0);
  CHECK(status_of(build(quantized + "y = Conv(c, W[4,4,1,1])"), "y") == Status::Uncertain);
}

TEST_CASE("a standalone build rejects each node that needs the GPU") {
  const TargetOptions standalone = {.flags = {"standalone"}};
  check_rows_on("dla", 17,
                {
                    {kMaps, "y = Relu(x)", "supported", standalone},
                    {kMaps, "y = Exp(x)", "rejected dla/elementwise-operation", standalone},
                    {kMaps, "y = Mul(x, $2.0)", "rejected dla/needs-gpu", standalone},
                    {kMaps, "y = Shape(x)", "rejected dla/needs-gpu", standalone},
                    {kMaps, "y = Slice(x, {0}, {2}, {1})", "rejected dla/needs-gpu", standalone},
                    {kMaps, "y, z = Split<axis=1>(x, {2,2})", "supported", standalone},
                    {"float[4,8] x", "y = Relu(x)", "rejected dla/needs-gpu", standalone},
                });
  CHECK_FALSE(Gate{.allow_fallback = true}.passes(build("y = Exp(x)", standalone)));
  CHECK_THROWS_WITH(place("dml", model_text(kMaps, "y = Relu(x)"), standalone), "dml has no option --standalone");
}

TEST_CASE("the tensors that cross between the devices are listed") {
  const std::vector<CrossingTensor> tensors = build("a = Relu(x) e = Exp(a) y = Tanh(e)").crossings.tensors;
  REQUIRE(tensors.size() == 2);
  CHECK(tensors[0].name == "a");
  CHECK(tensors[0].leaves_target);
  CHECK(tensors[1].type == "float[1, 4, 8, 8]");
  CHECK_FALSE(tensors[1].leaves_target);
}

TEST_CASE("the trtexec command has the checked configuration, and quotes names from the model") {
  CHECK(build("y = Relu(x)").build_command.ends_with("--useDLACore=0 --fp16 --allowGPUFallback"));
  CHECK(build("y = Relu(x)", {.choices = {{"precision", "int8"}}, .flags = {"standalone"}})
            .build_command.ends_with(
                "--int8 --buildDLAStandalone --inputIOFormats=int8:chw32 --outputIOFormats=int8:chw32"));
  const std::string model =
      R"~(<ir_version: 8, opset_import: ["": 17]> g (float[n,3] "$(x):0") => (float[n,3] y) { y = Relu("$(x):0") })~";
  CHECK(place("dla", model, {}, {.shapes = {"2x3"}}).build_command.find(R"~( '--shapes='\''$(x):0'\'':2x3' )~") !=
        std::string::npos);
}

TEST_CASE("rules that whole build logs have corrected") {
  const TargetOptions xavier = {.runtime_version = "8.5", .choices = {{"device", "xavier"}}};
  const char* rounding_pool = "y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)";
  const char* reshape = "e = Exp(x) y = Reshape(e, {1,8,4,8})";
  check_rows_on(
      "dla", 17,
      {
          {kMaps, "b = Identity(W[4]) y = Conv(x, W[4,4,1,1], b)", "fallback dla/parameters-through-identity"},
          {kMaps, "w = Identity(W[4,4,1,1]) y = Conv(x, w)", "uncertain dla/parameters-through-identity"},
          {kMaps, rounding_pool, "supported"},
          {kMaps, rounding_pool, "uncertain dla/pooling-ceil-mode", xavier},
          {kMaps, "y = MaxPool<kernel_shape=[3,3], ceil_mode=1>(x)", "supported", xavier},
          {kMaps, "y = Transpose<perm=[0,3,1,2]>(x)", "supported", xavier},
          {kMaps, "y = Sub(x, W[1,4,1,1])", "fallback dla/elementwise-broadcast", xavier},
          {kMaps, reshape, "uncertain dla/shuffle", {.runtime_version = "8.5"}},
          {kMaps, reshape, "supported"},
      });
}

TEST_CASE("a Resize by sizes is blamed on its factor if that is beyond the limit") {
  const auto message = [](int size) {
    return finding_of(build(fmt::format(R"(y = Resize<mode="linear">(x, "", "", {{1,4,{0},{0}}}))", size)),
                      "dla/resize")
        .message;
  };
  CHECK(message(64).find("a factor of 8") != std::string::npos);
  CHECK(message(32).ends_with("by sizes, not by scales"));
}

}  // namespace onnxscope
