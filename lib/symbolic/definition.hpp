// How a size is computed in floating point. It has no formula over integers, but an exact value at any input sizes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/symbolic/expr.hpp"

namespace onnxscope {

/// A tree of operations on doubles. An operation in float32 is the one on doubles inside a Float32.
struct Definition {
  enum class Op : uint8_t {
    Integer,
    Number,
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Floor,
    Ceil,
    Trunc,
    Round,
    Sqrt,
    Float32,
  };

  Op op = Op::Number;
  Expr integer;
  double number = 0;
  std::vector<std::shared_ptr<const Definition>> operands;
  int weight = 1;
};

/// Null where there is none.
using DefinitionPtr = std::shared_ptr<const Definition>;

/// Null unless the input sizes determine it.
DefinitionPtr define(const Expr& integer);
/// Null unless it is finite.
DefinitionPtr define(double number);
/// Null if an operand is, or if the result would be too long.
DefinitionPtr define(Definition::Op op, std::vector<DefinitionPtr> operands);

/// "+", "floor" or "f32".
std::string_view name_of(Definition::Op op);
/// Python, with `f32` for rounding to float32 and the other functions from `math`.
std::string to_string(const Definition& definition);
std::vector<const Symbol*> symbols_of(const Definition& definition);

/// Nothing if a symbol is not bound, or if the result does not fit 64 bits.
std::optional<int64_t> evaluate(const Definition& definition, const Bindings& bindings);
/// At the sizes that the facts allow.
Interval bounds(const Definition& definition);

}  // namespace onnxscope
