// A provider's kernel registry.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/check/context.hpp"
#include "lib/check/data_table.hpp"
#include "lib/check/version.hpp"
#include "lib/model/type_set.hpp"

namespace onnxscope::ort {

/// Why a provider does not take a node.
struct Refusal {
  const Rule* rule = nullptr;
  std::string why;
};

struct Kernel {
  struct Argument {
    bool is_output = false;
    size_t index = 0;
  };
  /// The first of the arguments that a node has must be of one of the types.
  struct Label {
    std::string_view name;
    TypeSet types;
    std::vector<Argument> arguments;
  };

  int first_opset = 1;
  int last_opset = 0;
  std::vector<Label> labels;
  HostTensors host_tensors;
  /// The provider leaves a node that fails these to the CPU.
  std::span<const Requirement> requirements;
  std::string_view fusable;
};

/// The columns of a kernel table. Its requirements may use these predicates beside the common ones.
std::vector<DataTable::Column> kernel_columns(const Predicates* predicates = nullptr);
/// The columns of a table of the types that older releases lack.
std::vector<DataTable::Column> later_kernel_columns();

/// Parses the rows of an operator when it is first asked for.
class Kernels {
 public:
  enum class Float16 : uint8_t { AsItIs, AsFloat };

  /// Leaves out the rows that are newer than `version`, and the types that `later_types` lists as missing from it.
  Kernels(const DataTable& table, std::string_view provider, Version version, const DataTable* later_types = nullptr)
      : table_(table), later_types_(later_types), provider_(provider), version_(version) {}

  /// A type that is not known matches any.
  const Kernel* find(const Op& op, Float16 float16 = Float16::AsItIs);
  /// For an op that has no kernel.
  Refusal why_not(const Op& op);

 private:
  const std::vector<Kernel>& of(const Node& node);
  /// Returns whether the kernel is left with a type for each of its labels.
  bool remove_later_types(const Node& node, Kernel& kernel) const;

  const DataTable& table_;
  const DataTable* later_types_;
  std::string_view provider_;
  Version version_;
  // The keys are the table's own texts, because a node of a function's body does not live as long as this.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Kernel>> parsed_;
};

}  // namespace onnxscope::ort
