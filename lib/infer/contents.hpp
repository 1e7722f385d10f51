// The contents of small tensors: read when first asked for, and named by symbols where they cannot be known.
#pragma once

#include <memory>

#include "lib/infer/analysis.hpp"
#include "lib/model/io/constant_reader.hpp"

namespace onnxscope {

std::shared_ptr<const Cause> cause_of(const Symbol& opaque);

class Contents {
 public:
  explicit Contents(Analysis& analysis) : analysis_(analysis), reader_(*analysis.model) {}

  /// Null if the contents are absent or are not numbers.
  std::shared_ptr<const Elements> read(const Constant& constant);
  /// Null if the tensor has more elements than `limit`, or if they are not known.
  const Elements* load(const Tensor& tensor, int64_t limit);
  /// For a tensor whose dims are numbers.
  const Elements& load_or_name(const Tensor& tensor, int64_t limit);
  /// Names what is unknown in an integer tensor that is small enough to be a shape, so that all its users agree.
  void name_unknowns(Tensor& tensor);
  Dim name_element(const Tensor& tensor, const Element& element);

 private:
  Cause why_unknown(const Tensor& tensor, const Element& element) const;

  Analysis& analysis_;
  ConstantReader reader_;
};

}  // namespace onnxscope
