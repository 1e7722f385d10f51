#include <algorithm>

#include "lib/targets/file/rules.hpp"
#include "lib/targets/file/target_file.hpp"
#include "lib/check/inspection.hpp"

namespace onnxscope {
namespace {

using At = const Inspection&;

void check_form(At at, const ListedOperator& listed, const auto& refuse) {
  const int opset = at.op().opset;
  if (opset < listed.min_opset) refuse(fmt::format("the opset is {}, and min_opset {}", opset, listed.min_opset));
  if (opset > listed.max_opset) refuse(fmt::format("the opset is {}, and max_opset {}", opset, listed.max_opset));
  for (const Attribute& attribute : at.node().attributes) {
    if (listed.attributes && std::ranges::find(*listed.attributes, attribute.name) == listed.attributes->end()) {
      refuse(fmt::format("the attribute {} is not listed", attribute.name));
    }
  }
  for (const size_t i : listed.constant_inputs) {
    if (at.has_input(i) && !at.is_constant(i)) refuse(fmt::format("input {} is not a constant", i));
  }
  if (listed.types && at.has_input(0)) {
    if (at.type() == DataType::Unknown) throw std::bad_optional_access();
    if (!listed.types->contains(at.type()))
      refuse(fmt::format("its input is {}, and the types are {}", at.type(), *listed.types));
  }
}

void check_sizes(At at, const ListedOperator& listed, const auto& refuse) {
  if (!listed.max_rank && !listed.max_dim) return;
  for_each_tensor(at.op(), [&](const Tensor& tensor) {
    const Shape& shape = tensor.value.shape.value();
    if (shape.rank() > listed.max_rank.value_or(INT64_MAX))
      refuse(fmt::format("a tensor is {}, and max_rank {}", shape, *listed.max_rank));
    const auto is_too_long = [&](const Dim& dim) { return at.exceeds(kListedLimit, dim, *listed.max_dim); };
    if (listed.max_dim && std::ranges::any_of(shape, is_too_long))
      refuse(fmt::format("a tensor is {}, and max_dim {}", shape, *listed.max_dim));
  });
}

void decide(At at, const ListedOperator& listed, Status off_target) {
  Op& op = at.op();
  op.findings.clear();
  op.status = std::min(listed.status, Status::Supported);
  if (listed.status > Status::Supported || !listed.note.empty()) {
    op.report(listed.status > Status::Supported ? kUnlistedOperator : kListedLimit,
              std::max(listed.status, Status::Supported),
              listed.note.empty() ? fmt::format("{} is listed as {}", op.node->qualified_op(), to_string(listed.status))
                                  : listed.note);
  }
  if (!is_on_target(listed.status)) return;
  const auto refuse = [&](std::string message) { op.report(kListedLimit, off_target, std::move(message)); };
  at.guarded([&] {
    check_form(at, listed, refuse);
    check_sizes(at, listed, refuse);
  });
}

}  // namespace

void apply_target_file(const Target& target, RuntimeGraph& graph) {
  const TargetFile& file = *target.file;
  const Status off_target = file.fallback_device.empty() ? Status::Rejected : Status::Fallback;
  for (Op& op : graph.remaining()) {
    const auto listed = file.operators.find(op.node->qualified_op());
    const bool is_folded = op.is("Constant") || (file.folds && !op.is_blank() && op.origin() <= *file.folds);
    if (target.runtime == nullptr && is_folded) {
      graph.fold(op);
    } else if (listed != file.operators.end()) {
      decide(Inspection(op, graph), listed->second, off_target);
    } else if (target.runtime == nullptr) {
      op.report(kUnlistedOperator, off_target, fmt::format("{} is not listed", op.node->qualified_op()));
    }
  }
}

}  // namespace onnxscope
