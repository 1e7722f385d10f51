#pragma once

#include "lib/support/hash_map.hpp"
#include "lib/symbolic/expr.hpp"

namespace onnxscope {

/// Expressions with some input sizes filled in. A defined symbol gets its value, and one that depends on data is
/// replaced by a new one whose bounds are at those sizes.
class AtSizes {
 public:
  explicit AtSizes(Bindings sizes) : sizes_(std::move(sizes)) {}

  Expr of(const Expr& e);

 private:
  Expr value_of(const Symbol* symbol);

  Bindings sizes_;
  HashMap<const Symbol*, Expr> values_;
  int depth_ = 0;
};

}  // namespace onnxscope
