// An engine version on a platform, and what it registers.
#pragma once

#include "lib/check/data_table.hpp"
#include "lib/check/inspection.hpp"
#include "lib/check/version.hpp"

namespace onnxscope::hlsl {

/// On each axis of a dispatch.
inline constexpr int64_t kMaxGroups = 65535;

const DataTable& table();
const Predicates& predicates();
/// The labels of the table's requirements: when a node that fails one stops the model.
std::vector<std::string_view> stage_labels();

struct Engine {
  explicit Engine(const TargetOptions& options);

  Version version;  // the nearest that is covered
  bool is_covered = true;
  bool is_mac = false;

  bool since(int minor) const { return version.minor >= minor; }
  /// Null for an operator that is not registered.
  const DataTable::Row* find(const Node& node) const;
};

/// Checks the file as a whole. Returns whether the importer runs its optimiser.
bool check_file(CheckContext& context, const Engine& engine);
/// The checks of the import, and of each later stage.
void validate(const Inspection& node, const DataTable::Row& row, const Engine& engine);
void refuse_unregistered(const Inspection& node, const Engine& engine);

/// Whether its result is computed on the CPU when the input shapes are set.
bool is_evaluated_on_cpu(const NodeView& node);

void check_window(const Inspection& node, const Engine& engine);
void check_dispatch(const Inspection& node, const Engine& engine);
void check_buffer(const Inspection& node, const Tensor& tensor);
void check_texture(const Inspection& node, const Tensor& tensor);

}  // namespace onnxscope::hlsl
