#include <doctest/doctest.h>

#include "lib/model/schema.hpp"
#include "tests/profile/profiled.hpp"

namespace onnxscope {

TEST_CASE("MACs and parameters of each contraction") {
  struct Row {
    std::string inputs;
    std::string nodes;
    std::string macs;
    int64_t params = 0;
  };
  const std::vector<Row> rows = {
      {"float[n,4,5,5] x", "y = Conv<group=2, pads=[1,1,1,1]>(x, W[6,2,3,3], W[6])", "2700*n", 114},
      {"float[1,4,5] x", "y = ConvTranspose<strides=[2]>(x, W[4,3,2])", "120", 24},
      {"float[1,2,3,3] x, float[1,8,2,2] o", "y = DeformConv(x, W[5,2,2,2], o)", "160", 40},
      {"uint8[1,2,3] x",
       "y = QLinearConv(x, $1.0, Wuint8[1], Wint8[4,2,1], W[4], Wint8[4], $1.0, Wuint8[1], Wint32[4])", "24", 12},
      {"uint8[1,2,3] x", "y = ConvInteger(x, Wuint8[4,2,1], Wuint8[1], Wuint8[4])", "24", 8},
      {"float[8,m] x", "y = Gemm<transA=1>(x, W[8,5], W[5])", "40*m", 45},
      {"float[b,s,8] x", "t = Transpose<perm=[0,2,1]>(x) y = MatMul(x, t)", "8*b*s*s"},
      {"float[8] x", "y = MatMul(x, W[8])", "8", 8},
      {"float[m,8] x", "w = DequantizeLinear<axis=1>(Wint8[8,4], W[4], Wint8[4]) y = MatMul(x, w)", "32*m", 32},
      {"float[m,64] x", "y = com.microsoft.MatMulNBits<K=64, N=48, block_size=32>(x, Wuint8[48,2,16], W[96])", "3072*m",
       3072},
      {"float[8,m] x", "y = com.microsoft.FusedMatMul<transA=1>(x, W[8,5])", "40*m", 40},
      {"float[b,i,4] x", R"(y = Einsum<equation="bik,kj,jl->bil">(x, W[4,5], W[5,6]))", "50*b*i", 50},
      {"float[i,4] x", R"(y = Einsum<equation="ik->i">(x))", "0"},
      {"float[t,b,10] x", R"(y = LSTM<hidden_size=6, direction="bidirectional">(x, W[2,24,10], W[2,24,6], W[2,48]))",
       "768*b*t", 864},
      {"float[1,4,s,8] q, float[1,2,s,8] k, float[1,2,p,8] c", R"(y, a, b = Attention<is_causal=1>(q, k, k, "", c, c))",
       "64*(p + s)*s"},
      {"float[1,s,16] x", "y = com.microsoft.Attention<num_heads=2>(x, W[16,48], W[48])", "768*s + 32*s*s", 816},
      {"float[1,s,16] q, float[1,l,16] k", "y = com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k)", "32*l*s"},
      {"float[1,s,64] q, int32[1] l",
       R"(y = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, "", "", "", "", l, $20, W[99,4], W[99,4]))",
       "1280*s"},
      {"float[t,8] x, float[t,4] r", R"(y = com.microsoft.MoE<k=2>(x, r, W[4,16,8], "", W[4,8,16]))", "512*t", 1024},
      {"float[1,16,h,1] x", "y = com.microsoft.nchwc.Conv(x, W[32,16,1,1])", "512*h", 512},
      {"float[n,4] x", "y = com.microsoft.CDist(x, W[7,4])", "28*n", 28},
      {"float[1,1,8] q, float[1,2,l,4] k", "y = com.microsoft.DecoderMaskedMultiHeadAttention<num_heads=2>(q, k, k)",
       "16*l"},
      {"float[m,32] x",
       R"(y = com.microsoft.MatMulNBitsMlp<K=32, N=8>(x, "", "", Wuint8[8,1,16], W[8], "", Wuint8[8,1,16], W[8]))",
       "512*m", 512},
      {"float[1,2,3,3] x, float[1,8,2,2] o", "y = mmdeploy.MMCVDeformConv2d(x, o, W[5,2,2,2])", "160", 40},
      {"int64[n] i", "y = com.microsoft.GatherBlockQuantized(Wuint8[100,16], i, W[100,1])", "0", 3200},
  };
  for (const Row& row : rows) {
    CAPTURE(row.nodes);
    const Profiled result(row.inputs, row.nodes);
    REQUIRE_FALSE(result.analysis.failure);
    CHECK(result.macs() == row.macs);
    CHECK(result.params() == row.params);
  }
}

TEST_CASE("every operator but Gradient has a cost rule") {
  for (const Schema& schema : all_schemas()) {
    const std::string op(schema.op);
    CAPTURE(op);
    CHECK((cost_rules().find(schema.domain, schema.op) != nullptr) == (op != "Gradient"));
  }
}

TEST_CASE("other arithmetic and traffic have columns of their own") {
  const Profiled result("float[1,2,4,4] x, int64[3] i",
                        "p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x) r = Flatten(p) y = Gather(W[100,8], i)");
  const auto& nodes = result.costs.nodes;
  CHECK(to_string(nodes[0].costs.other_ops.count) == "32");
  CHECK(to_string(nodes[0].costs.bytes_read.count) == "128");
  CHECK(to_string(nodes[0].costs.bytes_written.count) == "32");
  CHECK(nodes[1].costs.bytes_read.count.is_zero());
  CHECK(to_string(nodes[2].costs.bytes_read.count) == "120");  // three rows and their indices
}

TEST_CASE("a weight belongs to the node that uses it, and counts once") {
  const Profiled result(
      "float[1,4] x",
      "w = Identity(Wfloat16[4,4]) f = Cast<to=1>(w) t = Transpose(f) a = MatMul(x, f) y = MatMul(a, t)");
  const auto& nodes = result.costs.nodes;
  CHECK(result.params() == 16);
  CHECK(nodes[3].costs.params == 16);
  CHECK(nodes[3].costs.weight_bytes == 32);
  CHECK(nodes[4].costs.params == 0);
  CHECK(nodes[4].costs.reused_params == 16);
}

TEST_CASE("settings, shapes and running statistics are no parameters") {
  const std::string nodes =
      R"(a = Add(x, $0.1) r = Resize(a, "", {1.0,1.0,2.0}) n = BatchNormalization(r, W[3], W[3], W[3], W[3]) y = Reshape(n, {-1}))";
  CHECK(Profiled("float[1,3,4] x", nodes).params() == 6);
}

TEST_CASE("subgraphs count once for each iteration, and an If as its dearer branch") {
  const std::string each_row = R"(s = Shape<end=1>(x) m = Squeeze(s)
      y = Loop(m, "") <body=b (int64 i, bool c) => (d, r) { d = Identity(c) v = Gather(x, i) r = MatMul(v, W[4,5]) }>)";
  CHECK(Profiled("float[t,4] x", each_row).macs() == "20*t");
  CHECK(Profiled("float[t,4] x", each_row).params() == 20);

  const std::string doubling =
      R"(y = Loop($3, "", x) <body=b (int64 i, bool c, v) => (d, w) { d = Identity(c) u = MatMul(v, W[2,2]) w = Concat<axis=0>(u, u) }>)";
  CHECK(Profiled("float[1,2] x", doubling).macs() == "28");
  CHECK(Profiled("float[1,2] x", doubling).params() == 4);

  const std::string either =
      "y = If(c) <then_branch=t () => (a) { a = MatMul(x, W[4,2]) }, else_branch=e () => (b) { b = MatMul(x, W[4,9]) "
      "}>";
  CHECK(Profiled("float[n,4] x, bool c", either).macs() == "36*n");
  CHECK(Profiled("float[n,4] x, bool c", either).params() == 44);
  CHECK(Profiled("float[n,4] x, bool c", either, {.values = {"c=true"}}).macs() == "8*n");
}

TEST_CASE("weights that a loop carries or scans count, and its initial state does not") {
  const std::string carried = R"(y, u = Loop($5, "", W[1,4], W[4,4]) <body=b (int64 i, bool c, h, w) => (d, g, v) {
      d = Identity(c) m = MatMul(h, w) g = Add(m, x) v = Identity(w) }>)";
  CHECK(Profiled("float[1,4] x", carried).params() == 16);
  CHECK(Profiled("float[1,4] x", carried).macs() == "80");

  const std::string stacked = "y = Scan(x, W[3,4,4]) <num_scan_inputs=1, body=b (h, w) => (g) { g = MatMul(h, w) }>";
  CHECK(Profiled("float[1,4] x", stacked).params() == 48);
  CHECK(Profiled("float[1,4] x", stacked).macs() == "48");
}

TEST_CASE("a function counts through its body") {
  const std::string linear = R"(<domain: "local", opset_import: ["": 21]> Linear (a, w) => (b) { b = MatMul(a, w) })";
  const Analyzed model(
      model_text("float[n,4] x", "h = local.Linear(x, W[4,8]) y = local.Linear(h, W[8,2])", 21, linear));
  const Profile result = profile(model.analysis, cost_rules());
  CHECK(to_string(result.total.macs.count) == "48*n");
  CHECK(result.nodes[1].name == "h/Linear/b");
  CHECK(result.nodes[1].costs.params == 32);
}

TEST_CASE("what cannot be counted is listed, and makes the total a lower bound") {
  const Profiled result("float[2,4] x", "a = MatMul(x, W[4,4]) w = local.Warp(a) y = MatMul(w, W[4,4])");
  CHECK(result.macs() == "at least 32");
  CHECK(*result.costs.nodes[1].why_incomplete == "there is no rule for this operator");
  CHECK(*result.costs.nodes[2].why_incomplete == "a shape is not known");
}

TEST_CASE("a cost that depends on data is a range") {
  const Profiled result("float[10,4] x, bool[10] c", "k = Compress<axis=0>(x, c) y = MatMul(k, W[4,5])");
  CHECK(result.macs() == "20*kept");
  CHECK(to_string(*result.costs.total.macs.count.largest()) == "200");
}

TEST_CASE("a trillion parameters at a million tokens do not overflow") {
  const Profiled result("float[b,t,1000000] x", "y = MatMul(x, W[1000000,1000000])", {.dims = {"b=64,t=1000000"}});
  CHECK(result.macs() == "64000000000000000000");
  CHECK(result.params() == 1'000'000'000'000);
}

}  // namespace onnxscope
