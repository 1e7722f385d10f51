// Element-wise operators. They compute in double, which holds every float and every integer below 2^53 exactly.
#include <algorithm>
#include <cmath>

#include "lib/model/io/encode.hpp"
#include "lib/rewrite/evaluate/array.hpp"

namespace onnxscope::rewrite {
namespace {

/// Runtimes differ in what becomes of an integer that does not fit its type.
int64_t as_integer(double value, DataType type) {
  if (type == DataType::Bool) return value != 0 ? 1 : 0;
  const int bits = std::min(bit_width(type) - (is_signed_integer(type) ? 1 : 0), 53);
  const double lowest = is_signed_integer(type) ? -std::ldexp(1, bits) : 0;
  const bool fits = value >= lowest && value < std::ldexp(1, bits);
  if (!fits) throw Unknown("a result does not fit its type");
  return static_cast<int64_t>(value);
}

Array computed(const Evaluation& e, const auto& value_at) {
  const bool is_real = is_floating(e.dtype) && bit_width(e.dtype) >= 16 && e.dtype != DataType::BFloat16;
  const bool is_whole = is_integer(e.dtype) && bit_width(e.dtype) >= 8;
  if (!is_real && !is_whole) throw Unknown("its type cannot be folded");
  std::string bytes;
  return e.arrange([&](const Integers& at) -> std::string_view {
    const double value = value_at(at);
    bytes =
        is_real ? raw_reals(e.dtype, std::array{value}) : raw_integers(e.dtype, std::array{as_integer(value, e.dtype)});
    return bytes;
  });
}

double operand(const Evaluation& e, size_t index, const Integers& at) {
  return e.input(index).real(position_of(at, e.input(index).dims));
}

template <auto kFunction>
Array unary(const Evaluation& e) {
  return computed(e, [&](const Integers& at) -> double { return kFunction(operand(e, 0, at)); });
}

template <auto kFunction>
Array binary(const Evaluation& e) {
  // Before opset 7, an attribute says how the operands line up.
  if (e.inputs.size() != 2 || e.node.find("axis") != nullptr) throw Unknown("this form is not folded");
  return computed(e, [&](const Integers& at) -> double { return kFunction(operand(e, 0, at), operand(e, 1, at)); });
}

/// Runtimes differ on a NaN, and on which zero is the greater.
double ordered(double a, double b, double result) {
  if (std::isnan(a) || std::isnan(b) || (a == b && std::signbit(a) != std::signbit(b)))
    throw Unknown("it has no one answer");
  return result;
}

Array converted(const Evaluation& e) {
  if (e.input(0).dtype == DataType::Double && e.dtype == DataType::Float16) throw Unknown("runtimes round it twice");
  return computed(e, [&](const Integers& at) { return operand(e, 0, at); });
}

Array quotient(const Evaluation& e) {
  if (!is_integer(e.dtype)) return binary<std::divides<double>{}>(e);
  return binary<[](double a, double b) { return (a - std::fmod(a, b)) / b; }>(e);
}

Array progression(const Evaluation& e) {
  const double start = e.input(0).real(0);
  const double step = e.input(2).real(0);
  if (start != std::trunc(start) || step != std::trunc(step)) throw Unknown("runtimes accumulate its rounding errors");
  return computed(e, [&](const Integers& at) { return start + static_cast<double>(at.at(0)) * step; });
}

}  // namespace

void add_arithmetic_evaluators(Evaluators& all) {
  all.add({"Abs"}, unary<[](double x) { return std::abs(x); }>);
  all.add({"Ceil"}, unary<[](double x) { return std::ceil(x); }>);
  all.add({"Cos"}, unary<[](double x) { return std::cos(x); }>);
  all.add({"Erf"}, unary<[](double x) { return std::erf(x); }>);
  all.add({"Exp"}, unary<[](double x) { return std::exp(x); }>);
  all.add({"Floor"}, unary<[](double x) { return std::floor(x); }>);
  all.add({"Log"}, unary<[](double x) { return std::log(x); }>);
  all.add({"Neg"}, unary<[](double x) { return -x; }>);
  all.add({"Not"}, unary<[](double x) { return x == 0; }>);
  all.add({"Reciprocal"}, unary<[](double x) { return 1 / x; }>);
  all.add({"Sigmoid"}, unary<[](double x) { return 1 / (1 + std::exp(-x)); }>);
  all.add({"Sin"}, unary<[](double x) { return std::sin(x); }>);
  all.add({"Sqrt"}, unary<[](double x) { return std::sqrt(x); }>);
  all.add({"Tanh"}, unary<[](double x) { return std::tanh(x); }>);

  all.add({"Add"}, binary<std::plus<double>{}>);
  all.add({"Sub"}, binary<std::minus<double>{}>);
  all.add({"Mul"}, binary<std::multiplies<double>{}>);
  all.add({"Div"}, quotient);
  all.add({"Pow"}, binary<[](double a, double b) { return std::pow(a, b); }>);
  all.add({"Max"}, binary<[](double a, double b) { return ordered(a, b, std::max(a, b)); }>);
  all.add({"Min"}, binary<[](double a, double b) { return ordered(a, b, std::min(a, b)); }>);
  all.add({"And"}, binary<[](double a, double b) { return a != 0 && b != 0; }>);
  all.add({"Or"}, binary<[](double a, double b) { return a != 0 || b != 0; }>);
  all.add({"Equal"}, binary<std::equal_to<double>{}>);
  all.add({"Greater"}, binary<std::greater<double>{}>);
  all.add({"GreaterOrEqual"}, binary<std::greater_equal<double>{}>);
  all.add({"Less"}, binary<std::less<double>{}>);
  all.add({"LessOrEqual"}, binary<std::less_equal<double>{}>);

  all.add({"Cast"}, converted);
  all.add({"Range"}, progression);
}

}  // namespace onnxscope::rewrite
