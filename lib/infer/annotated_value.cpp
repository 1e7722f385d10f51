#include "lib/infer/annotated_value.hpp"

#include "lib/infer/context.hpp"

namespace onnxscope {

Value annotated_value(const DeclaredType& type, DimNames& names, const std::shared_ptr<const Cause>& cause) {
  Value value{.kind = type.kind, .dtype = type.dtype, .cause = cause};
  if (type.optional) value.present = Truth::Unknown;
  std::optional<PartialShape> known;
  if (type.shape && std::ssize(*type.shape) <= kMaxRank) {
    known.emplace();
    for (const DeclaredDim& dim : *type.shape) {
      const auto formula = dim.size ? std::optional<Dim>(*dim.size) : names.find(dim.name);
      known->push_back(formula ? std::optional(names.resolved(*formula)) : std::nullopt);
    }
  }
  if (type.kind == ValueKind::Sequence) {
    const Dim length = names.scope().declare(
        {.name = "length", .kind = SymbolKind::Data, .min = 0, .node = cause->node, .why = "the length of a sequence"});
    value.sequence = std::make_shared<const Sequence>(Sequence{.length = length, .item_shape = known});
  }
  if (type.kind != ValueKind::Tensor || !known) return value;

  Shape shape;
  for (const std::optional<Dim>& dim : *known) {
    shape.push_back(dim ? *dim : names.opaque((*type.shape)[shape.rank()].name, *cause));
  }
  value.shape = std::move(shape);
  return value;
}

}  // namespace onnxscope
