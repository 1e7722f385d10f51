// Matrix products.
#include <map>

#include "inference_rules/rules.hpp"
#include "inference_rules/shared/shapes.hpp"
#include "lib/model/einsum.hpp"

namespace onnxscope::rules {
namespace {

void matmul(InferContext& n) {
  n.set_shape(0, matmul_shape(n, n.shape(0), n.shape(1)));
}

void qlinear_matmul(InferContext& n) {
  n.set_shape(0, matmul_shape(n, n.shape(0), n.shape(3)));
}

void matmul_integer_to_float(InferContext& n) {
  n.set_dtype(0, n.dtype(2));
  matmul(n);
}

Shape transposed_if(bool transposed, Shape shape) {
  if (transposed && shape.rank() >= 2) std::swap(shape[-1], shape[-2]);
  return shape;
}

void multiply_matrices(InferContext& n, size_t b_input, size_t bias_input) {
  const Shape a = transposed_if(n.node().flag("transA"), n.shape(0, 2));
  const Shape b = transposed_if(n.node().flag("transB"), n.shape(b_input, 2));
  const Shape out = matmul_shape(n, a, b);
  require_broadcasts_to(n, bias_input, out, "the bias must broadcast to the product");
  n.set_shape(0, out);
}

void gemm(InferContext& n) {
  multiply_matrices(n, 1, 2);
}

void qgemm(InferContext& n) {
  n.set_dtype(0, n.has_input(8) ? n.dtype(8) : DataType::Float);
  multiply_matrices(n, 3, 6);
}

void fused_matmul(InferContext& n) {
  const auto operand = [&](size_t index, std::string_view batch_flag, std::string_view flag) {
    Shape shape = n.shape(index);
    if (n.node().flag(batch_flag)) shape = shape.from(1).before(-1) + Shape{shape[0], shape[-1]};
    return transposed_if(n.node().flag(flag), shape);
  };
  n.set_shape(0, matmul_shape(n, operand(0, "transBatchA", "transA"), operand(1, "transBatchB", "transB")));
}

void matmul_packed(InferContext& n) {
  const Shape weights = as_sizes(n, {n.node().integer("K"), n.node().integer("N")});
  n.set_shape(0, matmul_shape(n, n.shape(0), transposed_if(!n.node().flag("transB", true), weights)));
}

/// The weights are [N, K], with K packed.
void matmul_block_quantized(InferContext& n) {
  n.set_shape(0, shape_of_rank_at_least(n, 0, 1).with(-1, n.shape(1, 2)[0]));
}

void matmul_of_stated_shape(InferContext& n) {
  n.set_shape(0, matmul_shape(n, n.shape(0), as_sizes(n, n.integers(2))));
}

/// One output for each of the widths, and then the sum of the input and the skipped one.
void project_packed(InferContext& n, std::initializer_list<std::string_view> widths) {
  size_t output = 0;
  for (const std::string_view width : widths) {
    n.set_shape(output++, matmul_shape(n, n.shape(0), as_sizes(n, {n.node().integer("K"), n.node().integer(width)})));
  }
  n.set_shape(output, n.shape(0));
}

void packed_mlp(InferContext& n) {
  project_packed(n, {"N"});
}

void packed_qkv(InferContext& n) {
  project_packed(n, {"Nq", "Nkv", "Nkv"});
}

void matmul_integer16(InferContext& n) {
  const bool is_unsigned = n.dtype(0) == DataType::Uint16 && n.dtype(1) == DataType::Uint16;
  n.set_dtype(0, is_unsigned ? DataType::Uint32 : DataType::Int32);
  matmul(n);
}

void ordered_matmul(InferContext& n) {
  n.set_shape(0, matmul_shape(n, n.shape(0), n.shape(2)));
}

void gemm_float8(InferContext& n) {
  n.set_dtype(0, type_attribute(n, "dtype", DataType::Float));
  gemm(n);
}

void pairwise_distances(InferContext& n) {
  n.set_shape(0, matmul_shape(n, n.shape(0, 2), transposed_if(true, n.shape(1, 2))));
}

void einsum(InferContext& n) {
  std::vector<int64_t> ranks;
  for (size_t i = 0; i < n.input_count(); ++i) ranks.push_back(n.shape(i).rank());
  const auto equation = parse_einsum(n.node().text("equation"), ranks);
  if (!equation) n.fail("its equation must fit the ranks of its inputs");
  std::map<int64_t, Dim> sizes;
  for (size_t i = 0; i < ranks.size(); ++i) {
    std::map<int64_t, Dim> own;
    for (int64_t axis = 0; axis < ranks[i]; ++axis) {
      const Dim& dim = n.shape(i)[axis];
      const auto entry = own.emplace(equation->inputs[i][axis], dim).first;
      n.require_equal(entry->second, dim, "the axes of a diagonal must match");
    }
    for (const auto& [label, dim] : own) {
      Dim& size = sizes.emplace(label, dim).first->second;
      size = broadcast_dims(n, size, dim);
    }
  }
  Shape out;
  for (const int64_t label : equation->output) out.push_back(sizes.at(label));
  n.set_shape(0, out);
}

void det(InferContext& n) {
  const Shape& x = shape_of_rank_at_least(n, 0, 2);
  n.require_equal(x[-2], x[-1], "the matrices must be square");
  n.set_shape(0, x.before(-2));
}

}  // namespace

void add_matmul_rules(InferRules& rules) {
  rules.add({"MatMul", "MatMulInteger"}, matmul);
  rules.add({"QLinearMatMul"}, qlinear_matmul);
  rules.add({"Gemm"}, gemm);
  rules.add({"Einsum"}, einsum);
  rules.add({"Det"}, det);
  rules.add(kMicrosoft, {"DynamicQuantizeMatMul", "GemmFastGelu"}, matmul);
  rules.add(kMicrosoft, {"MatMulIntegerToFloat"}, matmul_integer_to_float);
  rules.add(kMicrosoft, {"FusedMatMul", "FusedMatMulActivation", "TransposeMatMul"}, fused_matmul);
  rules.add(kMicrosoft, {"FusedGemm", "SparseToDenseMatMul"}, gemm);
  rules.add(kMicrosoft, {"QGemm"}, qgemm);
  rules.add(kMicrosoft, {"MatMulNBits", "MatMulBnb4"}, matmul_packed);
  rules.add(kMicrosoft, {"Inverse", "MoE", "QMoE"}, same_shape);
  rules.add(kMicrosoft, {"MatMulBlockQuantizedFp4Weight", "MatMulBlockQuantizedFp8Weight"}, matmul_block_quantized);
  rules.add(kMicrosoft, {"MatMulFpQ4"}, matmul_of_stated_shape);
  rules.add(kMicrosoft, {"MatMulNBitsMlp"}, packed_mlp);
  rules.add(kMicrosoft, {"MatMulNBitsQkv"}, packed_qkv);
  rules.add(kMicrosoft, {"MatMulInteger16"}, matmul_integer16);
  rules.add(kMicrosoft, {"QOrderedMatMul"}, ordered_matmul);
  rules.add(kMicrosoft, {"GemmFloat8"}, gemm_float8);
  rules.add(kMicrosoft, {"CDist"}, pairwise_distances);
}

}  // namespace onnxscope::rules
