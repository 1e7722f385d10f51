#pragma once

#include <memory>

#include "lib/infer/dim_names.hpp"

namespace onnxscope {

/// What the file says of a value that cannot be inferred. Dims that it does not tie to the inputs are opaque, with
/// `cause`.
Value annotated_value(const DeclaredType& type, DimNames& names, const std::shared_ptr<const Cause>& cause);

}  // namespace onnxscope
