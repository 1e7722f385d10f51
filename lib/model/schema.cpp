#include "lib/model/schema.hpp"

#include <algorithm>
#include <array>

namespace onnxscope {
namespace {

#include "schema_table.inc"

}  // namespace

std::span<const Schema> all_schemas() {
  return kSchemas;
}

const Schema* find_schema(std::string_view domain, std::string_view op, int opset) {
  // Each node asks several times, and a model uses few operators.
  thread_local std::array<std::span<const Schema>, 256> recent;
  std::span<const Schema>& versions = recent[std::hash<std::string_view>()(op) % recent.size()];
  if (versions.empty() || versions.front().op != op) versions = std::ranges::equal_range(kSchemas, op, {}, &Schema::op);
  const Schema* newest = nullptr;
  for (const Schema& schema : versions) {
    if (schema.domain == domain && schema.since <= opset) newest = &schema;
  }
  return newest;
}

int newest_opset(std::string_view domain) {
  int newest = 0;
  for (const Schema& schema : kSchemas) {
    if (schema.domain == domain) newest = std::max(newest, schema.since);
  }
  return newest;
}

}  // namespace onnxscope
