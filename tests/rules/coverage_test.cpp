#include <doctest/doctest.h>

#include "inference_rules/rules.hpp"
#include "lib/model/schema.hpp"

namespace onnxscope {

TEST_CASE("every operator in libonnx's list of schemas has a rule") {
  REQUIRE(newest_opset("") >= 27);
  for (const Schema& schema : all_schemas()) {
    const std::string op = std::string(schema.domain) + ' ' + std::string(schema.op);
    CAPTURE(op);
    CHECK(inference_rules().find(schema.domain, schema.op) != nullptr);
  }
}

}  // namespace onnxscope
