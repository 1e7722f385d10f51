#include <doctest/doctest.h>

#include "tests/rules/shape_case.hpp"

namespace onnxscope {

TEST_CASE("the blocked layout") {
  check_cases({
      {"float[n,32,h,w] x", "com.microsoft.nchwc.ReorderInput(x)", "float[n, 32, h, w]"},
      {"float[n,h,w,12] x", "com.microsoft.nchwc.ReorderInput<channels_last=1>(x)", "float[n, 16, h, w]"},
      {"float[1,24,h,w] x", "b = com.microsoft.nchwc.ReorderInput(x) y = com.microsoft.nchwc.Conv(b, W[48,32,1,1])",
       "float[1, 48, h, w]"},
      {"float[1,16,h,w] x", "com.microsoft.nchwc.ReorderOutput<channels=10, channels_last=1>(x)", "float[1, h, w, 10]"},
      {"float[1,16,h,w] x", "com.microsoft.nchwc.Upsample<scales=[1,1,2,3]>(x)", "float[1, 16, 2*h, 3*w]"},
      {"float[1,16,h,w] x", "com.microsoft.nchwc.GlobalMaxPool(x)", "float[1, 16, 1, 1]"},
  });
}

TEST_CASE("decoding") {
  check_cases({
      {"int32[b,s] x", R"(com.microsoft.BeamSearch(x, {20}, "", {4}, {2}))", "int32[b, 2, 20]"},
      {"int32[b,5] x", R"(z, t, y = com.microsoft.BeamSearch<vocab_size=9>(x, {20}, "", {4}, {2}))",
       "float[15, b, 4, 9]"},
      {"int32[b,s] x", "com.microsoft.GreedySearch(x, {20})", "int32[b, 20]"},
      {"float[b,1,8] q, float[b,2,l,4] k",
       "z, p, r, y = com.microsoft.DecoderMaskedMultiHeadAttention<num_heads=2>(q, k, k)", "float[b, 2, 1, l]"},
      {"float[b,1,24] q, float[b,2,l,4] c",
       R"(com.microsoft.DecoderMaskedMultiHeadAttention<num_heads=2>(q, "", "", "", "", c, c))", "float[b, 1, 8]"},
      {"int64[b,s] x", "com.microsoft.NGramHashMapping<max_ngram_size=3, n_head_per_ngram=4>(x, x, x)",
       "int64[b, s, 8]"},
      {"float[b,s,4] q, float[b,s,16] v", "com.microsoft.LinearAttention<q_num_heads=1, kv_num_heads=2>(q, q, v)",
       "float[b, s, 16]"},
      {"float[b,s,6] x",
       "z, y = com.microsoft.CausalConvWithState<channels_last=1, dilation=2, state_window=3>(x, W[6,1,4])",
       "float[3, b, 6, 6]"},
  });
}

TEST_CASE("packed batches") {
  check_cases({
      {"float[t,8] x, int32[b,s] o", "com.microsoft.RestorePadding(x, o)", "float[b, s, 8]"},
      {"float[b,s,8] x, int32[b] c", "z, o, y = com.microsoft.RemovePadding(x, c)", "int32[b + 1]"},
      {"float[t,8] x", "com.microsoft.PackedAttention(x, W[8,36])", "float[t, 12]"},
      {"float[t,2,3,4] x", "com.microsoft.PackedMultiHeadAttention(x)", "float[t, 8]"},
      {"float[t,32] x", R"(com.microsoft.PagedAttention<num_heads=4, kv_num_heads=2>(x, "", "", W[9,16,2,4]))",
       "float[t, 16]"},
      {"float[t,2,4] q, float[t,6,8] v, int32[4] c", "z, y = com.microsoft.GatedDeltaNet(q, q, v, c)",
       "float[3, 6, 8, 4]"},
  });
}

TEST_CASE("ONNX Runtime's other operators") {
  check_cases({
      {"float[1,3,h,9] x", "Crop<border=[1,2,3,4]>(x)", "float[1, 3, h - 6, 5]", "h >= 6", 9},
      {"float[n,9] x", "DynamicSlice(x, {2}, {5}, {1})", "float[n, 3]", "", 9},
      {"float[n,4] x", "com.microsoft.ExpandDims(x, $1)", "float[n, 1, 4]"},
      {"float[n,4] x", "com.microsoft.Pad(x, {0,1,0,2})", "float[n, 7]"},
      {"float[n,t] x", "com.microsoft.UnfoldTensor<size=4, step=2>(x)", "float[n, t//2 - 1, 4]", "t >= 4"},
      {"float[n,t] x", "com.microsoft.Rfft(x)", "float[n, t//2 + 1, 2]"},
      {"float[1,4,t] x", "com.microsoft.ConvTransposeWithDynamicPads(x, W[4,3,3], {1,1})", "float[1, 3, t]"},
      {"float[n,4] x", "com.microsoft.CDist(x, W[7,4])", "float[n, 7]"},
      {"float[n,6] x", "com.microsoft.MatMulBnb4<K=4, N=6, transB=0>(x, Wuint8[12], W[1])", "float[n, 4]"},
      {"uint16[n,4] x", "com.microsoft.MatMulInteger16(x, Wint16[4,2])", "int32[n, 2]"},
      {"float16[3,3] x", "com.microsoft.FastGelu(x, x)", "float16[3, 3]"},
      {"float[n,8] x", "z, y = com.microsoft.BitmaskDropout(x)", "uint32[(n + 3)//4]"},
  });
}

TEST_CASE("plugins and dialects") {
  const std::string detections = "float[b,n,1,4] boxes, float[b,n,80] scores";
  check_cases({
      {detections, "y, z = BatchedNMS_TRT<keepTopK=100>(boxes, scores)", "int32[b]"},
      {detections, "z, y = BatchedNMSDynamic_TRT<keepTopK=100>(boxes, scores)", "float[b, 100, 4]"},
      {detections, "y, z = mmdeploy.TRTBatchedNMS<keep_topk=50>(boxes, scores)", "float[b, 50, 5]"},
      {"float[r,5] r, float[1,8,h,w] x", "mmdeploy.MMCVMultiLevelRoiAlign<output_height=7, output_width=7>(r, x)",
       "float[r, 8, 7, 7]"},
      {"float[1,8,9,9] x, float[1,18,h,w] o", "mmdeploy.MMCVModulatedDeformConv2d(x, o, o, W[4,8,3,3])",
       "float[1, 4, h, w]"},
      {"float[n,3] x", "qonnx.custom_op.general.Quant(x, $1.0, $0.0, $4.0)", "float[n, 3]"},
  });
}

}  // namespace onnxscope
