#include <doctest/doctest.h>

#include "tests/rules/shape_case.hpp"

namespace onnxscope {

TEST_CASE("convolutions") {
  check_cases({
      {"float[n,3,h,w] x", "Conv<strides=[2,2], pads=[3,3,3,3]>(x, W[8,3,7,7])", "float[n, 8, (h + 1)//2, (w + 1)//2]"},
      {"float[1,c,t] x", "Conv<dilations=[2], group=2>(x, W[4,3,3])", "float[1, 4, t - 4]", "c == 6; t >= 5"},
      {"float[1,1,t] x", R"(Conv<auto_pad="SAME_UPPER", strides=[3]>(x, W[1,1,5]))", "float[1, 1, (t + 2)//3]"},
      {"float[1,1,t] x, float[2,1,k] w", "Conv(x, w)", "float[1, 2, t - k + 1]", "t >= k"},
      {"float[1,4,t] x", "ConvTranspose<strides=[2], pads=[1,1], output_padding=[1], group=2>(x, W[4,3,3])",
       "float[1, 6, 2*t]"},
      {"float[1,4,t] x", R"(ConvTranspose<strides=[2], auto_pad="SAME_UPPER">(x, W[4,3,3]))", "float[1, 3, 2*t]"},
      {"float[1,12,l] x", "Col2Im(x, {3,3}, {2,2})", "float[1, 3, 3, 3]", "l == 4"},
      {"float[n,h,w,3] x", "com.microsoft.NhwcConv<pads=[1,1,1,1]>(x, W[8,3,3,3])", "float[n, h, w, 8]"},
  });
}

TEST_CASE("pools") {
  check_cases({
      {"float[b,3,h] x", "MaxPool<kernel_shape=[3], strides=[2], pads=[1,1]>(x)", "float[b, 3, (h + 1)//2]"},
      {"float[1,1,h] x", "MaxPool<kernel_shape=[3], strides=[2], ceil_mode=1>(x)", "float[1, 1, h//2]", "h >= 2"},
      {"float[1,1,h] x", "MaxPool<kernel_shape=[1], strides=[2], ceil_mode=1>(x)", "float[1, 1, (h + 1)//2]"},
      {"float[1,1,h] x", "z, y = MaxPool<kernel_shape=[2], strides=[2]>(x)", "int64[1, 1, h//2]", "h >= 2"},
      {"float[1,1,2] x", "MaxPool<kernel_shape=[3], strides=[2]>(x)", "float[1, 1, 1]"},
      {"float[1,1,2] x", "MaxPool<kernel_shape=[3]>(x)", "float[1, 1, 0]"},
      {"float[1,1,0] x", R"(Conv<auto_pad="SAME_UPPER">(x, W[1,1,1]))", "fails: the input must not be empty"},
      {"float[1,1,0] x", "ConvTranspose(x, W[1,1,3])", "fails: the input must not be empty"},
      {"float[1,1,0] x", "ConvTranspose<output_shape=[2]>(x, W[1,1,3])", "fails: the input must not be empty"},
      {"float[1,1,0,4] x", "ConvTranspose(x, W[1,1,3,3])", "float[1, 1, 2, 6]"},
      {"float[n,8,h,w] x", "RoiAlign(x, W[2,4], {0,2})", "float[2, 8, 1, 1]", "n >= 3"},
      {"float[1,8,h,w] x", "RoiAlign(x, W[2,4], {0,-1})", "fails: every batch index must lie within the batch"},
      {"float[0,8,h,w] x, int32[2] i", "com.microsoft.CropAndResize(x, W[2,4], i, {3,5})",
       "fails: every batch index must lie within the batch"},
      {"float[0,2,3] x", "MatMul(x, W[1,3,4])", "float[0, 2, 4]"},
      {"float[2,0,4] x", "MaxPool<kernel_shape=[1]>(x)", "fails: only the batch may be empty"},
      {"float[n,c,h,w] x", "GlobalAveragePool(x)", "float[n, c, 1, 1]"},
      {"float[1,8,h,w] x, float[r,4] b, int64[r] i", "RoiAlign<output_height=7, output_width=5>(x, b, i)",
       "float[r, 8, 7, 5]"},
  });
}

TEST_CASE("matrix products and reductions") {
  check_cases({
      {"float[b,1,m,k] x", "MatMul(x, W[3,4,5])", "float[b, 3, m, 5]", "k == 4"},
      {"float[4] x", "MatMul(x, W[4,5])", "float[5]"},
      {"float[4,m] x", "Gemm<transA=1, transB=1>(x, W[5,4], W[5])", "float[m, 5]"},
      {"float[b,h,i,8] q, float[b,h,j,8] k", R"(Einsum<equation="...id,...jd->...ij">(q, k))", "float[b, h, i, j]"},
      {"float[a,b] x", R"(Einsum<equation="ji">(x))", "float[b, a]"},
      {"float[a,b,c] x", "ReduceMean<keepdims=0>(x, {-2})", "float[a, c]"},
      {"float[a,b] x", "ReduceSum<noop_with_empty_axes=1>(x)", "float[a, b]"},
      {"float[a,b] x", "ArgMax<axis=1>(x)", "int64[a, 1]"},
      {"float[a,b] x", "Softmax<axis=2>(x)", "fails: axis 2 does not exist at rank 2"},
  });
}

TEST_CASE("normalisation, recurrence and attention") {
  check_cases({
      {"float16[b,t,8] x", "z, y = LayerNormalization<axis=1>(x, Wfloat16[8])", "float[b, 1, 1]"},
      {"float[t,b,10] x", R"(LSTM<hidden_size=6, direction="bidirectional">(x, W[2,24,10], W[2,24,6]))",
       "float[t, 2, b, 6]"},
      {"float[b,t,10] x", "z, y = GRU<hidden_size=5, layout=1>(x, W[1,15,10], W[1,15,5])", "float[b, 1, 5]"},
      {"float[b,s,32] q, float[b,s,16] k, float[b,2,p,8] c",
       R"(z, y, v = Attention<q_num_heads=4, kv_num_heads=2>(q, k, k, "", c, c))", "float[b, 2, p + s, 8]", "", 23},
      {"float[1,n,1] x", R"(STFT(x, $2, "", $8))", "float[1, n//2 - 3, 5, 2]", "n >= 8"},
      {"float[b,n,1] x", "DFT<onesided=1>(x)", "float[b, n//2 + 1, 2]"},
  });
}

TEST_CASE("ONNX Runtime's own operators") {
  check_cases({
      {"float[b,s,16] x, float[2,b,2,p,8] c",
       R"(z, y = com.microsoft.Attention<num_heads=2>(x, W[16,48], W[48], "", c))", "float[2, b, 2, p + s, 8]"},
      {"uint8[b,s,16] x", "com.microsoft.QAttention<num_heads=2>(x, Wuint8[16,48], Wfloat16[48], $1.0, $1.0)",
       "float16[b, s, 16]"},
      {"float[b,s,2,3,8] x", "com.microsoft.MultiHeadAttention<num_heads=2>(x)", "float[b, s, 16]"},
      {"float[b,s,16] q, float[b,2,p,8] c",
       R"(z, y = com.microsoft.MultiHeadAttention<num_heads=2>(q, q, q, "", "", "", c, c))", "float[b, 2, p + s, 8]"},
      {"float[b,s,64] q, float[b,2,p,8] c, int32[b] l",
       R"(z, y = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, "", "", c, c, l, $20))",
       "float[b, 2, max(p, 20), 8]"},
      {"float[b,s,8] x", R"(a, "", "", y = com.microsoft.SkipSimplifiedLayerNormalization(x, x, W[8]))",
       "float[b, s, 8]"},
      {"float[b,s,8] x", "SimplifiedLayerNormalization(x, Wfloat16[8])", "float16[b, s, 8]"},
      {"int32[b,s] x", R"(com.microsoft.EmbedLayerNormalization(x, "", W[99,8], W[16,8], "", W[8], W[8]))",
       "float[b, s, 8]", "s <= 16"},
      {"float[b,s,8] x", "com.microsoft.BiasSplitGelu(x, W[8])", "float[b, s, 4]"},
      {"float[m,b,4] x", "com.microsoft.FusedMatMul<transBatchA=1, transB=1>(x, W[5,4])", "float[b, m, 5]"},
      {"float[b,64] x", "com.microsoft.MatMulNBits<K=64, N=48, block_size=32>(x, Wuint8[48,2,16], W[96])",
       "float[b, 48]"},
      {"int64[n] i", "com.microsoft.GatherBlockQuantized(Wuint8[100,16], i, Wfloat16[100,1])", "float16[n, 32]"},
      {"uint8[n,4] x", R"(com.microsoft.QGemm(x, $1.0, "", Wuint8[4,3], $1.0, ""))", "float[n, 3]"},
      {"uint8[n,h,w,4] x", R"(com.microsoft.QLinearGlobalAveragePool<channels_last=1>(x, $1.0, "", $1.0, ""))",
       "uint8[n, 1, 1, 4]"},
      {"float[b,n,4] x, float[b,n,3] s", "a, y, c, d = EfficientNMS_TRT<max_output_boxes=100>(x, s)",
       "float[b, 100, 4]"},
  });
}

TEST_CASE("classical models") {
  check_cases({
      {"float[n,4] x", R"(y, z = ai.onnx.ml.TreeEnsembleClassifier<classlabels_strings=["a","b"]>(x))", "string[n]"},
      {"float[n,4] x", "z, y = ai.onnx.ml.LinearClassifier<classlabels_ints=[0,1], intercepts=[0.5]>(x)",
       "float[n, 2]"},
      {"float[n,4] x", "z, y = ai.onnx.ml.SVMClassifier<classlabels_ints=[0,1,2,3], vectors_per_class=[1,1,1,1]>(x)",
       "float[n, 6]"},
      {"float[n,4] x", "ai.onnx.ml.TreeEnsembleRegressor<n_targets=3>(x)", "float[n, 3]"},
      {"int64[n,1] x", "ai.onnx.ml.OneHotEncoder<cats_int64s=[1,2,3]>(x)", "float[n, 1, 3]"},
  });
}

}  // namespace onnxscope
