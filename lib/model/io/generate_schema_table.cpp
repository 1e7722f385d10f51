// A build step: writes the table that schema.cpp includes, from libonnx's registry.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <tuple>

#include "lib/model/type_set.hpp"

namespace {

/// From a type as schemas spell it, such as "tensor(int64)".
onnxscope::DataType element_type(std::string_view type) {
  constexpr std::string_view kPrefix = "tensor(";
  if (!type.starts_with(kPrefix)) return onnxscope::DataType::Unknown;
  const std::string_view name = type.substr(kPrefix.size(), type.size() - kPrefix.size() - 1);
  return onnxscope::parse_data_type(name).value_or(onnxscope::DataType::Unknown);
}

std::string output_type_rule(const onnx::OpSchema& schema, const onnx::OpSchema::FormalParameter& output) {
  if (output.GetTypes().size() == 1) {
    return fmt::format("{{-1, DataType{{{}}}}}", static_cast<int>(element_type(**output.GetTypes().begin())));
  }
  const auto& inputs = schema.inputs();
  const auto same = std::ranges::find(inputs, output.GetTypeStr(), &onnx::OpSchema::FormalParameter::GetTypeStr);
  if (same == inputs.end() || !output.GetIsHomogeneous()) return "{}";
  return fmt::format("{{{}}}", same - inputs.begin());
}

std::string input_type_rule(const onnx::OpSchema& schema, const onnx::OpSchema::FormalParameter& input) {
  onnxscope::TypeSet types;
  for (const std::string* type : input.GetTypes()) types.add(*type);
  const auto& inputs = schema.inputs();
  const auto first = std::ranges::find(inputs, input.GetTypeStr(), &onnx::OpSchema::FormalParameter::GetTypeStr);
  return fmt::format("{{{{{{{}U}}, {}}}, {}}}", fmt::join(types.masks, "U, "), types.has_maps,
                     input.GetIsHomogeneous() ? first - inputs.begin() : -1);
}

int body_since(const onnx::OpSchema& schema) {
  const std::vector<int> opsets = schema.HasContextDependentFunction()
                                      ? schema.context_dependent_function_opset_versions()
                                      : schema.function_opset_versions();
  return opsets.empty() ? 0 : std::ranges::min(opsets);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: generate_schema_table OUTPUT");
  std::vector<onnx::OpSchema> schemas = onnx::OpSchemaRegistry::get_all_schemas_with_history();
  std::ranges::sort(schemas, {},
                    [](const onnx::OpSchema& s) { return std::tuple(s.Name(), s.domain(), s.SinceVersion()); });

  std::string inputs;
  std::string outputs;
  std::string rows;
  size_t first_input = 0;
  size_t first_output = 0;
  for (const onnx::OpSchema& schema : schemas) {
    for (const auto& input : schema.inputs()) inputs += "    " + input_type_rule(schema, input) + ",\n";
    for (const auto& output : schema.outputs()) outputs += "    " + output_type_rule(schema, output) + ",\n";
    rows += fmt::format(R"(    {{"{}", "{}", {}, )", schema.domain(), schema.Name(), schema.SinceVersion());
    rows += fmt::format("std::span(kInputTypes).subspan({}, {}), ", first_input, schema.inputs().size());
    rows += fmt::format("std::span(kOutputTypes).subspan({}, {}), ", first_output, schema.outputs().size());
    rows += fmt::format("{}, {}, {}}},\n", schema.Deprecated(), body_since(schema), schema.min_input());
    first_input += schema.inputs().size();
    first_output += schema.outputs().size();
  }
  std::ofstream file(argv[1]);
  file << fmt::format("constexpr std::array<InputTypeRule, {}> kInputTypes = {{{{\n{}}}}};\n", first_input, inputs);
  file << fmt::format("constexpr std::array<OutputTypeRule, {}> kOutputTypes = {{{{\n{}}}}};\n", first_output, outputs);
  file << fmt::format("constexpr std::array<Schema, {}> kSchemas = {{{{\n{}}}}};\n", schemas.size(), rows);
  file.close();
  return file ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
