#include <doctest/doctest.h>

#include "tests/rules/shape_case.hpp"

namespace onnxscope {

TEST_CASE("If") {
  check_cases({
      {"float[n,1] x",
       "s = Shape<start=1>(x) c = Equal(s, {1}) y = If(c) <then_branch=t () => (a) { a = Squeeze(x, {1}) }, "
       "else_branch=e () => (b) { b = Identity(x) }>",
       "float[n]"},
      {"float[n] x",
       "s = Shape(x) c = Greater(s, {4}) y = If(c) <then_branch=t () => (a) { a = Slice(x, {0}, {4}) }, else_branch=e "
       "() => (b) { b = Identity(x) }>",
       "float[min(n, 4)]"},
      {"float[n,2] x, bool c",
       "y = If(c) <then_branch=t () => (a) { a = Concat<axis=0>(x, x) }, else_branch=e () => (b) { b = Identity(x) }>",
       "float[either, 2]"},
  });
}

TEST_CASE("a branch's requirement holds only where it is taken") {
  check_cases({
      {"float[n] x",
       "s = Shape(x) c = Greater(s, {6}) y = If(c) <then_branch=t () => (a) { r = Reshape(x, {-1,2}) a = Reshape(r, "
       "{-1}) }, else_branch=e () => (b) { b = Identity(x) }>",
       "float[n]", "n % 2 == 0 or n <= 6"},
  });
}

TEST_CASE("an If whose other branch would break the rest of the model is a requirement") {
  check_cases({
      {"float[4,n] x",
       "s = Shape<start=1>(x) c = Equal(s, {1}) v = If(c) <then_branch=t () => (a) { a = Squeeze(x, {1}) }, "
       "else_branch=e () => (b) { b = Identity(x) }> y = Concat<axis=0>(v, W[2])",
       "float[6]", "n == 1"},
  });
}

TEST_CASE("an If on a size that is not resolved does not blame the data") {
  check_cases({
      {"float[n] x",
       "s = Shape(x) f = Cast<to=1>(s) r = Sqrt(f) c = Greater(r, $2.0) y = If(c) <then_branch=t () => (a) { a = "
       "Concat<axis=0>(x, x) }, else_branch=e () => (b) { b = Identity(x) }>",
       "float[either]"},
  });
}

TEST_CASE("Loop") {
  check_cases({
      {"float[t,8] x",
       R"(s = Shape<end=1>(x) m = Squeeze(s) y = Loop(m, "") <body=b (int64 i, bool c) => (d, r) { d = Identity(c) r = Gather(x, i) }>)",
       "float[t, 8]"},
      {"float[t,2] x",
       R"(s = Shape<end=1>(x) m = Squeeze(s) y = Loop(m, "", x) <body=b (int64 i, bool c, v) => (d, w) { d = Identity(c) w = Concat<axis=0>(v, W[3,2]) }>)",
       "float[4*t, 2]"},
      {"float[n] x",
       R"(y = Loop($3, "", x) <body=b (int64 i, bool c, v) => (d, w) { d = Identity(c) w = Concat<axis=0>(v, v) }>)",
       "float[8*n]"},
      {"float[n] x",
       R"(y = Loop($2, "", x) <body=b (int64 i, bool c, v) => (d, w) { d = Identity(c) w = Unsqueeze(v, {0}) }>)",
       "float[1, 1, n]"},
      {"float[n] x",
       R"(m = Size(x) k, y = Loop($MAX, "", $0) <body=b (int64 i, bool c, j) => (d, l, r) { l = Add(j, $2) d = Less(l, m) r = Identity(x) }>)",
       "float[(n + 1)//2, n]"},
      {"float[3] x",
       R"(y = Loop($50, "") <body=b (int64 i, bool c) => (d, r) { r = Relu(x) e = ReduceMax<keepdims=0>(r) d = Less(e, $1.0) }>)",
       "float[trips, 3]"},
      {"float[n] x",
       R"(m = Size(x) y = Loop(m, "", x) <body=b (int64 i, bool c, v) => (d, w) { d = Identity(c) w = Concat<axis=0>(v, v) }>)",
       "float[varying_2]"},
      {"float[t,4] x",
       R"(s = Shape<end=1>(x) m = Squeeze(s) e = SequenceEmpty() l = Loop(m, "", e) <body=b (int64 i, bool c, v) => (d, w) { d = Identity(c) r = Gather(x, i) w = SequenceInsert(v, r) }> y = ConcatFromSequence<axis=0>(l))",
       "float[4*t]"},
  });
}

TEST_CASE("a Loop that ends by its sizes does not blame the data") {
  check_cases({
      {"float[n] x", R"(s = Size(x) m = Min(s, $5) y = Loop($MAX, "") <body=b (int64 i, bool c) => (d, r) {
                        r = Identity(x) d = Less(i, m) }>)",
       "float[min(n, 5) + 1, n]"},
      {"float[n] x", R"(s = Size(x) y = Loop($MAX, "") <body=b (int64 i, bool c) => (d, r) {
                        r = Identity(x) q = Mul(i, i) d = Less(q, s) }>)",
       "float[unknown, n]"},
  });
}

TEST_CASE("Scan, sequences and optionals") {
  check_cases({
      {"float[b,4] h, float[b,t,4] x",
       "z, y = Scan(h, x) <num_scan_inputs=1, scan_input_axes=[1], scan_output_axes=[-1], body=f (s, r) => (u, v) { u "
       "= Add(s, r) v = Relu(u) }>",
       "float[b, 4, t]"},
      {"float[a] x, float[b] z", "s = SequenceConstruct(x, z) y = SequenceAt(s, $-1)", "float[b]"},
      {"float[4] x, float[1] z, float[n] p", "s = SequenceConstruct(x, x, z) i = Size(p) y = SequenceAt(s, i)",
       "float[7 - 3*n]", "n <= 2"},
      {"float[a] x, float[b] z",
       "s = SequenceConstruct(x, z, x) e = SequenceErase(s, $0) y = ConcatFromSequence<axis=0>(e)", "float[a + b]"},
      {"float[n,2] x", "s = SplitToSequence(x, $3) y = SequenceAt(s, $1)", "float[min(n - 3, 3), 2]", "n >= 4"},
      {"float[n,2] x",
       "s = SplitToSequence<keepdims=0>(x) m = SequenceMap(s) <body=f (r) => (v) { v = Concat<axis=0>(r, r) }> y = "
       "ConcatFromSequence<axis=0, new_axis=1>(m)",
       "float[n, 4]"},
      {"float[n] x", "o = Optional(x) y = OptionalGetElement(o)", "float[n]"},
  });
}

TEST_CASE("sizes that depend on data") {
  check_cases({
      {"float[h,w] x", "NonZero(x)", "int64[2, nonzero]"},
      {"float[n] x", "Unique(x)", "float[unique]"},
      {"float[n,4] x, bool[n] c", "Compress<axis=0>(x, c)", "float[kept, 4]"},
      {"float[n] x, int64[1] k", "y, i = TopK(x, k)", "float[size]"},
      {"float[n] x", "y, i = TopK(x, {5})", "float[5]", "n >= 5"},
      {"int64[b] x", "m = ReduceMax<keepdims=0>(x) y = Range($0, m, $1)", "int64[max(m, 0)]"},
  });
}

}  // namespace onnxscope
