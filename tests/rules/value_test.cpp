#include <doctest/doctest.h>

#include "tests/rules/shape_case.hpp"

namespace onnxscope {

TEST_CASE("integer arithmetic on shapes") {
  check_cases({
      {"float[n] x", "s = Shape(x) d = Div(s, {2}) e = Mul(d, {3}) y = ConstantOfShape(e)", "float[3*(n//2)]"},
      {"float[1] x", "d = Div({-7}, {2}) e = Neg(d) y = ConstantOfShape(e)", "float[3]"},
      {"float[1] x", "d = Mod({-7}, {3}) y = ConstantOfShape(d)", "float[2]"},
      {"float[1] x", "d = Mod<fmod=1>({-7}, {3}) e = Abs(d) y = ConstantOfShape(e)", "float[1]"},
      {"float[n] x", "s = Shape(x) d = Sub(s, {3}) y = ConstantOfShape(d)", "float[n - 3]", "n >= 3"},
      {"float[a,b] x", "s = Shape(x) p = ReduceProd(s) y = ConstantOfShape(p)", "float[a*b]"},
      {"float[a,b] x", "s = Shape(x) p = ReduceMax(s) y = ConstantOfShape(p)", "float[max(a, b)]"},
      {"float[a,b] x", "s = Shape(x) p = CumSum(s, $0) y = ConstantOfShape(p)", "float[a, a + b]"},
      {"float[a,b] x", "s = Shape(x) p = ScatterElements(s, {-1}, {9}) y = ConstantOfShape(p)", "float[a, 9]"},
      {"float[n] x", "s = Shape(x) c = Greater(s, {8}) w = Where(c, {8}, s) y = ConstantOfShape(w)",
       "float[min(n, 8)]"},
      {"float[a,b] x",
       "s = Shape(x) t = Concat<axis=0>(s, {-1}) e = Equal(t, {-1}) w = Where(e, {1}, t) y = ConstantOfShape(w)",
       "float[a, b, 1]"},
      {"float[1] x", "u = Cast<to=2>({300}) s = Cast<to=7>(u) y = ConstantOfShape(s)", "float[44]"},
      {"float[1] x", "s = Add({MAX}, {1}) y = ConstantOfShape(s)", "float[unknown]"},
      {"float[n] x", "s = Size(x) y = Range($0, s, $3)", "int64[(n + 2)//3]"},
      {"float[n] x", "s = Size(x) y = Range(s, $0, $-1)", "int64[n]"},
      {"float[n] x", "s = Shape(x) o = ConstantOfShape<value=int64[1] {1}>(s) y = NonZero(o)", "int64[1, n]"},
  });
}

TEST_CASE("the pads that PyTorch builds with Reshape, Slice and Transpose") {
  check_cases({
      {"float[h,w] x",
       "s = Shape<start=1>(x) r = Mod(s, {8}) u = Sub({8}, r) m = Mod(u, {8}) p = Concat<axis=0>({0}, m, {0,0}) q = "
       "Reshape(p, {-1,2}) f = Slice(q, {-1}, {-MAX}, {0}, {-1}) t = Transpose(f) v = Reshape(t, {-1}) y = Pad(x, v)",
       "float[h, 8*((w + 7)//8)]"},
  });
}

TEST_CASE("float arithmetic on shapes") {
  check_cases({
      {"float[n] x",
       "s = Shape(x) f = Cast<to=1>(s) d = Div(f, $3.0) c = Ceil(d) i = Cast<to=7>(c) y = ConstantOfShape(i)",
       "float[(n + 2)//3]"},
      {"float[n] x", "s = Shape(x) f = Cast<to=1>(s) d = Mul(f, $1.5) i = Cast<to=7>(d) y = ConstantOfShape(i)",
       "float[(3*n)//2]"},
      {"float[1] x", "d = Mul({10.0}, $0.7) i = Cast<to=7>(d) y = ConstantOfShape(i)", "float[7]"},
      {"float[1] x",
       "f = Cast<to=11>({0.7}) t = Cast<to=11>({10}) d = Mul(t, f) i = Cast<to=7>(d) y = ConstantOfShape(i)",
       "float[6]"},
      {"float[1] x", "r = Round({2.5,3.5}) i = Cast<to=7>(r) y = ConstantOfShape(i)", "float[2, 4]"},
      {"float[n] x", "s = Shape(x) f = Cast<to=1>(s) r = Sqrt(f) i = Cast<to=7>(r) y = ConstantOfShape(i)",
       "float[rounded]"},
      {"float[49] x", "s = Shape(x) f = Cast<to=1>(s) r = Sqrt(f) i = Cast<to=7>(r) y = ConstantOfShape(i)",
       "float[7]"},
      {"float[1] x", "Range($0.0, $1.0, $0.25)", "float[4]"},
  });
}

TEST_CASE("Resize rounds as float32 does") {
  check_cases({
      {"float[h,w] x", R"(Resize(x, "", {2.0,0.5}))", "float[2*h, w//2]"},
      {"float[n] x", R"(Resize(x, "", {0.7}))", "float[(7*n)//10]"},
      {"float[n] x", R"(Resize(x, "", {1.3}))", "float[rounded]"},
      {"float[50,90] x", R"(Resize(x, "", {1.3,1.3}))", "float[65, 116]"},
      {"float[n,h] x", R"(Resize<axes=[1]>(x, "", "", {9}))", "float[n, 9]"},
      {"float[n] x", R"(s = Shape(x) d = Div(s, {4}) y = Resize(x, "", "", d))", "float[n//4]", "n >= 4"},
      {"float[2,4] x", R"(Resize<keep_aspect_ratio_policy="not_larger">(x, "", "", {6,6}))", "float[3, 6]"},
      {"float[n,h] x", "Upsample<scales=[1.0,3.0]>(x)", "float[n, 3*h]", "", 7},
  });
}

}  // namespace onnxscope
