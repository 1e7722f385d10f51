// ONNX Runtime's WebGPU provider. Each outcome was seen with 1.30.
#include <doctest/doctest.h>

#include "tests/support/placements.hpp"

namespace onnxscope {

TEST_CASE("webgpu: kernels by opset and type") {
  const char* image = "float[1,4,8,8] x";
  check_rows_on(
      "webgpu", 18,
      {
          {image, "y = Conv(x, W[4,4,3,3])", "supported"},
          {"int32[4] x", "y = Add(x, x)", "supported"},
          {"int64[4] x", "y = Add(x, x)", "fallback ort/kernel-type"},
          {image, "y = SpaceToDepth<blocksize=2>(x)", "fallback ort/no-kernel"},
          {"float[n,4] x", "s = Shape(x) y = Gather(s, $0)", "fallback ort/kernel-type"},
          {image, R"(y = Resize<mode="linear", antialias=1>(x, "", {1.0,1.0,0.5,0.5}))", "rejected ort/fails-at-run"},
          {image, "y = LayerNormalization<axis=2>(x, W[8])", "rejected ort/fails-at-run"},
      });
  check_rows_on("webgpu", 22, {{image, "y = Sin(x)", "fallback ort/kernel-opset"}});
  check_rows_on("webgpu", 6, {{image, "y = Relu(x)", "fallback webgpu/old-opset"}});
}

TEST_CASE("webgpu: Attention with a mask is left to the CPU") {
  const char* inputs = "float[1,4,8] x, int32[1,4] mask";
  check_rows_on(
      "webgpu", 17,
      {
          {inputs, "y = com.microsoft.Attention<num_heads=2>(x, W[8,24], W[24])", "supported"},
          {inputs, "y = com.microsoft.Attention<num_heads=2>(x, W[8,24], W[24], mask)", "fallback webgpu/veto"},
      });
}

TEST_CASE("webgpu: only 1.30 is known") {
  CHECK(has_finding(place("webgpu@1.26", model_text("float[4] x", "y = Relu(x)", 17)), "ort/unknown-version"));
}

}  // namespace onnxscope
