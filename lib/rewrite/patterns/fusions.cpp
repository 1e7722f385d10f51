// The operators that ONNX Runtime's optimiser fuses, as the standard ones that they came from.
#include <cmath>

#include "lib/rewrite/patterns/rules.hpp"
#include "lib/rewrite/term.hpp"

namespace onnxscope::rewrite {
namespace {

using namespace pattern;

void unfuse_product(Rewrite& r) {
  const auto factor = [&](size_t side, bool swaps_matrix, bool moves_batch) {
    const Term x = Term::input(r, side);
    if (!swaps_matrix && !moves_batch) return x;
    Integers perm = all_axes(r.shape(side).rank());
    require(perm.size() >= (moves_batch ? 3 : 2));
    if (moves_batch) std::rotate(perm.begin(), perm.begin() + 1, perm.end() - 1);
    if (swaps_matrix) std::swap(perm[perm.size() - 2], perm.back());
    return x.with(transpose(r, x, perm));
  };
  const Node& node = r.node();
  const Term a = factor(0, node.flag("transA"), node.flag("transBatchA"));
  const Term b = factor(1, node.flag("transB"), node.flag("transBatchB"));
  r.replace(call("MatMul", a, b) * node.real("alpha", 1));
}

Term activated(const Term& x, std::string_view activation, const std::vector<float>& parameters) {
  if (activation == "Clip" && x.rewrite->standard_opset() >= 11)
    return x.with(x.rewrite->add("Clip", {x, x.number(parameters.at(0)), x.number(parameters.at(1))}));
  if (activation == "LeakyRelu") return call(activation, x, {{"alpha", parameters.at(0)}});
  if (activation == "HardSigmoid")
    return call(activation, x, {{"alpha", parameters.at(0)}, {"beta", parameters.at(1)}});
  require(activation == "Relu" || activation == "Sigmoid" || activation == "Tanh", "its activation is {}", activation);
  return call(activation, x);
}

void unfuse_convolution(Rewrite& r) {
  const auto attributes = attributes_except(r.node(), {"activation", "activation_params"});
  Term y = Term::input(r).with(r.add("Conv", {r.input(0), r.input(1), r.input(2)}, attributes));
  if (r.has_input(3)) y = y + Term::input(r, 3);
  const bool has_parameters = r.node().find("activation_params") != nullptr;
  const std::vector<float> parameters = has_parameters ? r.node().reals("activation_params") : std::vector<float>();
  r.replace(r.node().find("activation") == nullptr ? y : activated(y, r.node().text("activation"), parameters));
}

void unfuse_gemm(Rewrite& r) {
  const Node& node = r.node();
  const auto attributes =
      attributes_except(node, {"activation", "activation_alpha", "activation_beta", "activation_gamma"});
  std::vector<float> parameters;
  for (const char* name : {"activation_alpha", "activation_beta"}) {
    if (node.find(name) != nullptr) parameters.push_back(node.real(name));
  }
  r.replace(
      activated(Term::input(r).with(r.add("Gemm", r.op().inputs, attributes)), node.text("activation"), parameters));
}

/// softmax(Q K^T * scale + mask) V for each head. The three are batch x sequence x hidden, and so is the result.
Term attend(Rewrite& r, const std::array<Term, 3>& qkv, const Dim& hidden, size_t mask_input) {
  const Node& node = r.node();
  const int64_t heads = node.integer("num_heads");
  require(!node.flag("unidirectional") && !node.flag("do_rotary") && heads > 0, "it is causal or rotates its inputs");
  const auto by_head = [&](const Term& x, const Integers& perm) {
    return x.with(transpose(r, r.add("Reshape", {x, r.integers({0, 0, heads, -1})}), perm));
  };
  const float given_scale = node.real("scale", 0);
  const double scale =
      given_scale != 0 ? given_scale : std::sqrt(static_cast<double>(heads) / static_cast<double>(static_size(hidden)));
  const Term queries = by_head(qkv[0], {0, 2, 1, 3});
  const Term keys = by_head(qkv[1], {0, 2, 3, 1});
  Term scores = call("MatMul", queries, keys) * scale;
  if (r.has_input(mask_input)) {
    require(r.shape(mask_input).rank() == 2 && r.shape(mask_input)[1] != 1, "its mask is not batch x sequence");
    const Tensor* mask = r.add("Reshape", {cast(r, r.input(mask_input), scores.type), r.integers({0, 1, 1, -1})});
    scores = scores + (scores.number(1) - scores.with(mask)) * node.real("mask_filter_value", -10000);
  }
  const Term weights = call("Softmax", scores, {{"axis", int64_t{3}}});
  const Term values = by_head(qkv[2], {0, 2, 1, 3});
  const Term result = call("MatMul", weights, values);
  return result.with(r.add("Reshape", {transpose(r, result, {0, 2, 1, 3}), r.integers({0, 0, -1})}));
}

void require_no_inputs_from(const Rewrite& r, size_t first) {
  for (size_t i = first; i < r.op().inputs.size(); ++i) require(!r.has_input(i), "it has a cache or an attention bias");
}

void unfuse_attention(Rewrite& r) {
  require_no_inputs_from(r, 4);
  const int64_t third = static_size(r.shape(1)[1]) / 3;
  const Integers sizes = r.node().integers("qkv_hidden_sizes", Integers(3, third));
  Term all = call("MatMul", Term::input(r), Term::input(r, 1));
  if (r.has_input(2)) all = all + Term::input(r, 2);
  const auto part = [&](int64_t start, int64_t size) { return all.with(slice(r, all, {2}, {start}, {start + size})); };
  const std::array qkv = {part(0, sizes.at(0)), part(sizes[0], sizes.at(1)), part(sizes[0] + sizes[1], sizes.at(2))};
  r.replace(attend(r, qkv, sizes[0], 3));
}

void unfuse_multi_head_attention(Rewrite& r) {
  require_no_inputs_from(r, 5);
  std::array<Term, 3> qkv;
  int64_t start = 0;
  for (size_t i = 0; i < qkv.size(); ++i) {
    require(r.has_input(i) && r.shape(i).rank() == 3, "its inputs are packed");
    const int64_t end = start + static_size(r.shape(i)[2]);
    const Term x = Term::input(r, i);
    qkv.at(i) = r.has_input(3) ? x + x.with(slice(r, r.input(3), {0}, {start}, {end})) : x;
    start = end;
  }
  r.replace(attend(r, qkv, r.shape()[2], 4));
}

}  // namespace

void add_fusion_decompositions(RewriteRules& all) {
  all.push_back({"unfuse-product",
                 "a MatMul, with Transposes and a Mul",
                 {any_op({"com.microsoft.FusedMatMul", "com.microsoft.TransposeMatMul"})},
                 unfuse_product});
  all.push_back(
      {"unfuse-convolution", "a Conv and its activation", {op("com.microsoft.FusedConv")}, unfuse_convolution});
  all.push_back({"unfuse-gemm", "a Gemm and its activation", {op("com.microsoft.FusedGemm")}, unfuse_gemm});
  all.push_back({"unfuse-attention", "products and a Softmax", {op("com.microsoft.Attention")}, unfuse_attention});
  all.push_back({"unfuse-multi-head-attention",
                 "products and a Softmax",
                 {op("com.microsoft.MultiHeadAttention")},
                 unfuse_multi_head_attention});
}

}  // namespace onnxscope::rewrite
