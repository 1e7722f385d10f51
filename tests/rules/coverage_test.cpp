#include <doctest/doctest.h>

#include "inference_rules/rules.hpp"
#include "lib/model/schema.hpp"
#include "lib/targets/ort/load/load.hpp"
#include "profilers/rules.hpp"

namespace onnxscope {

TEST_CASE("every operator in libonnx's list of schemas has a rule") {
  REQUIRE(newest_opset("") >= 27);
  for (const Schema& schema : all_schemas()) {
    const std::string op = std::string(schema.domain) + ' ' + std::string(schema.op);
    CAPTURE(op);
    CHECK(inference_rules().find(schema.domain, schema.op) != nullptr);
  }
}

TEST_CASE("every operator that ONNX Runtime registers has a shape rule and a cost rule") {
  const DataTable& schemas = ort::own_schema_table();
  REQUIRE(schemas.operators().size() > 100);
  for (const std::string_view name : schemas.operators()) {
    const std::string op(name);
    // These wrap a compiled engine, so only the file's annotations describe them.
    if (op == "EPContext" || op == "Snpe") continue;
    CAPTURE(op);
    for (const DataTable::Row& row : schemas.rows(op)) {
      const std::string_view domain = canonical_domain(row["domain"]);
      CHECK(inference_rules().find(domain, op) != nullptr);
      CHECK(cost_rules().find(domain, op) != nullptr);
    }
  }
}

}  // namespace onnxscope
