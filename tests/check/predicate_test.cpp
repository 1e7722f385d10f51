#include <doctest/doctest.h>

#include <set>

#include "inference_rules/rules.hpp"
#include "lib/check/data_table.hpp"
#include "lib/check/predicates/requirement.hpp"
#include "lib/support/files.hpp"
#include "tests/support/models.hpp"

namespace onnxscope {
namespace {

/// The message for the model's last node; empty if it meets the requirements.
std::string violation_in(const std::string& requirements, const std::string& inputs, const std::string& nodes) {
  const Analyzed analyzed(model_text(inputs, nodes, 17));
  CheckContext context(analyzed.analysis, inference_rules());
  const Inspection node(context, context.graph.ops().back());
  return first_violation(parse_requirements(requirements), node, kUndecided).value_or("");
}

struct PredicateCase {
  const char* holds;
  const char* fails;
  const char* message;
};

constexpr const char* kInputs = "float[1,4,8,8] x, float16[n,4] h, int64[2] i";
constexpr const char* kConv = "y = Conv<pads=[1,0,0,0], auto_pad=\"NOTSET\">(x, W[2,4,3,3])";

}  // namespace

TEST_CASE("each common predicate, on both sides") {
  const std::vector<std::pair<const char*, std::vector<PredicateCase>>> cases = {
      {kConv,
       {{"rank(0, 4)", "rank(out0, 3)", "output 0 is 1x2x7x6, but must have rank 3"},
        {"min_rank(all, 4)", "min_rank(1, 5)", "input 1 is 2x4x3x3, but must have rank 5 or more"},
        {"max_rank(2, 0)", "max_rank(0, 3)", "input 0 is 1x4x8x8, but must have rank 3 or less"},
        {"max_dim(all, 8)", "max_dim(inputs, 7)", "input 0 is 1x4x8x8, but no dim may be above 7"},
        {"max_elements(0, 256)", "max_elements(0, 255)", "input 0 has 256 elements, but the limit is 255"},
        {"same_shape(0)", "same_shape(inputs)", "input 1 is 2x4x3x3, but must be 1x4x8x8 as input 0 is"},
        {"type(0, int8, float)", "type(0, int8, bool)", "input 0 is float, but must be int8 or bool"},
        {"type_not(all, int8)", "type_not(1, float)", "input 1 is float, which is unsupported"},
        {"constant(1)", "constant(0)", "input 0 is computed, but must be a constant"},
        {"computed(0)", "computed(1)", "input 1 is a constant"},
        {"name_not(0, z)", "name_not(0, x)", "input 0 must not be named x"},
        {"omitted(2, out1)", "omitted(2, 1)", "it has input 1, which is unsupported"},
        {"present(1)", "present(2)", "it lacks input 2"},
        {"attribute(pads, 0, 1); attribute(group, 7)", "attribute(auto_pad, VALID)",
         "auto_pad is NOTSET, but must be VALID"},
        {"attribute_not(pads, 2)", "attribute_not(pads, 1)", "pads is [1, 0, 0, 0], which is unsupported"},
        {"min_attribute(pads, 0)", "min_attribute(pads, 1)", "pads is [1, 0, 0, 0], but the minimum is 1"},
        {"min_length(pads, 4)", "min_length(pads, 5)", "pads has 4 entries, but needs 5 or more"},
        {"max_length(pads, 4)", "max_length(pads, 3)", "pads has 4 entries, but the limit is 3"},
        {"has_attribute(pads)", "has_attribute(group)", "it lacks the attribute group"},
        {"no_attribute(group)", "no_attribute(group, pads)", "it has the attribute pads, which is unsupported"},
        {"only_attributes(pads, auto_pad)", "only_attributes(pads)",
         "it has the attribute auto_pad, but may have only pads"},
        {"max_attributes(2)", "max_attributes(1)", "it has 2 attributes, but the limit is 1"},
        {"min_opset(17)", "min_opset(18)", "the opset is 17, but must be 18 or later"},
        {"max_opset(17)", "max_opset(16)", "the opset is 17, but must be 16 or earlier"},
        {"min_inputs(2)", "min_inputs(3)", "it has 2 inputs, but needs 3 or more"},
        {"max_inputs(2)", "max_inputs(1)", "it has 2 inputs, but the limit is 1"},
        {"max_outputs(1)", "max_outputs(0)", "it has 1 outputs, but the limit is 0"},
        {"real_signal()", "symmetric_pads()", "pads is [1, 0, 0, 0], but must be the same at both ends of each axis"},
        {"never() or rank(0, 4)", R"(never() because "it is broken; really")", "it is broken; really"}}},
      {"y = Gather(h, i)",
       {{"static_shape(1)", "static_shape(0)", "input 0 is [n, 4], but must have a static shape"},
        {"not_integer(0)", "not_integer(1)", "input 1 is int64, and integers are unsupported"},
        {"same_type(out0)", "same_type(inputs)", "input 1 is int64, but must be float16 as input 0 is"}}},
      {"y = Slice(x, {0,2}, {0,4})",
       {{"values(1, 0, 2)", "values(1, 0)", "input 1 holds 2, but may hold only 0"},
        {"min_value(2, 0)", "min_value(2, 1)", "input 2 holds 0, but the minimum is 1"},
        {"not_empty(0)", "not_empty(out0)", "output 0 is 0x2x8x8, but must not be empty"}}},
      {R"(y = Einsum<equation="...i->...">(x))",
       {{"symmetric_pads()", "einsum_without_ellipsis()", "the equation ...i->... has an ellipsis"}}},
      {R"(y = Einsum<equation="abII->ab">(x))",
       {{"einsum_without_broadcast()", "einsum_in_lower_case()", "the equation abII->ab has capital letters"},
        {"einsum_without_ellipsis()", "einsum_without_diagonal()", "the equation abII->ab takes a diagonal"}}},
      {R"(y = Einsum<equation="abcd,a->a">(x, W[3]))",
       {{"einsum_without_diagonal()", "einsum_without_broadcast()", "it broadcasts between the sizes 1 and 3"}}},
      {"y = ReverseSequence<batch_axis=0>(x, i)",
       {{"symmetric_pads()", "distinct_sequence_axes()", "batch_axis and time_axis are both 0"}}},
      {"r = Reshape(x, {1,128,2}) y = Relu(r)",
       {{"rank(0, 3)", "real_signal()", "input 0 is 1x128x2, which is complex, but must be real"}}},
  };
  std::set<std::string_view> failed;
  for (const auto& [nodes, rows] : cases) {
    for (const PredicateCase& row : rows) {
      CAPTURE(std::string(row.fails));
      CHECK(violation_in(row.holds, kInputs, nodes).empty());
      CHECK(violation_in(row.fails, kInputs, nodes) == row.message);
      failed.insert(parse_requirements(row.fails).front().alternatives.front().predicate->name);
    }
  }
  CHECK(failed.size() == common_predicates().size());
}

TEST_CASE("what is not known decides a requirement only if no alternative holds") {
  const std::string nodes = "u = local.Unknown(x) y = Relu(u)";
  CHECK_THROWS_WITH_AS(violation_in("max_rank(0, 4)", kInputs, nodes), "the shape of input 0 is not known", Unknown);
  CHECK_THROWS_AS(violation_in("max_rank(0, 4) or never()", kInputs, nodes), Unknown);
  CHECK(violation_in("max_rank(0, 4) or min_opset(1)", kInputs, nodes).empty());
}

TEST_CASE("a wrong requirement is refused with its cause") {
  using doctest::Contains;
  CHECK_THROWS_WITH(parse_requirements("max_rnk(0, 4)"), Contains("did you mean 'max_rank'?"));
  CHECK_THROWS_WITH(parse_requirements("max_rank(4)"), Contains("write max_rank(TENSOR, INTEGER)"));
  CHECK_THROWS_WITH(parse_requirements("max_rank(0, 4, 5)"), Contains("wrong number of arguments"));
  CHECK_THROWS_WITH(parse_requirements("max_rank(x, 4)"), Contains("'x' is not a tensor"));
  CHECK_THROWS_WITH(parse_requirements("max_rank(0, 4.5)"), Contains("'4.5' is not an integer"));
  CHECK_THROWS_WITH(parse_requirements("type(0, flaot)"), Contains("'flaot' is not a type"));
  CHECK_THROWS_WITH(parse_requirements("max_rank(0, 4"), Contains("at the end"));
  CHECK_THROWS_WITH(parse_requirements("never() and never()"), Contains("before 'and never()'"));
  CHECK_THROWS_WITH(parse_requirements("never() because \"open"), Contains("closing double quote"));
  CHECK_THROWS_WITH(parse_requirements("load: never()", {.labels = {"run"}}), Contains("no label 'load'"));
}

TEST_CASE("a table with an unknown predicate or column does not load") {
  const auto load = [](std::string_view text) {
    return DataTable(text, {{"op"}, {"requires", Vocabulary()}}).rows("Relu").size();
  };
  CHECK(load("requires\top\nmax_rank(0, 4)\tRelu\n") == 1);
  CHECK_THROWS_WITH(load("op\trequires\nRelu\trank at most 4\n"), doctest::Contains("Relu"));
  CHECK_THROWS_WITH(load("op\trequires\textra\nRelu\t-\t-\n"), doctest::Contains("no column 'extra'"));
  CHECK_THROWS_WITH(load("op\nRelu\n"), doctest::Contains("lacks the column 'requires'"));
  CHECK_THROWS_WITH(load("op\trequires\nRelu\n"), doctest::Contains("one cell for each column"));
  CHECK_THROWS_AS(DataTable("op\nRelu\n", {{"op"}}).rows("Relu").front()["types"], std::logic_error);
}

TEST_CASE("the manual lists every common predicate") {
  const FileBytes manual(std::filesystem::path("docs/predicates.md"));
  for (const Predicate& predicate : common_predicates()) {
    CAPTURE(predicate.name);
    CHECK(manual.view().find(fmt::format("`{}(", predicate.name)) != std::string_view::npos);
  }
}

}  // namespace onnxscope
