// The kinds of change that would give other results, or a file that does not load.
#include <doctest/doctest.h>

#include "lib/model/io/field_numbers.hpp"
#include "lib/model/io/loader.hpp"
#include "tests/cli/fix_run.hpp"

namespace onnxscope::cli {
namespace {

std::string fault(const std::string& name) {
  return "tests/reference/faults/" + name;
}

bool has_condition(const FixRun& run, const std::string& part) {
  return run.outcome.parsed()["conditions"].dump().find(part) != std::string::npos;
}

/// A second `graph` field would not do, so the extra bytes go inside the first.
std::string with_graph_field(const std::string& text, const std::string& extra) {
  std::string bytes;
  const std::string compiled = compile_text_model(text);
  for (const Field& f : Fields(compiled)) {
    bytes +=
        f.number == field::model::kGraph ? bytes_field(f.number, std::string(f.bytes) + extra) : std::string(f.whole);
  }
  return bytes;
}

}  // namespace

TEST_CASE("the results stay as they were in ONNX Runtime" * doctest::test_suite("needs ONNX Runtime")) {
  const std::vector<std::vector<std::string>> cases = {{"enlarge-open-dim.onnxtxt", "--target=dla"},
                                                       {"extreme-empty.onnxtxt", "--target=hlsl"},
                                                       {"neg-zero.onnxtxt"},
                                                       {"pin-squeeze-if.onnxtxt", "--dim=n=2"},
                                                       {"shadow-rename.onnxtxt"}};
  for (std::vector<std::string> options : cases) {
    const std::string model = fault(std::exchange(options.front(), "--verify"));
    CAPTURE(model);
    CHECK(FixRun(model, options).outcome.parsed()["verification"]["passed"] == true);
  }
}

TEST_CASE("rounding does not change before a discontinuity") {
  const FixRun run(fault("div-floor.onnxtxt"), {"--target=dla"});
  CHECK(run.operators() == "ai.onnx;17;Div,Floor\n");
  CHECK(run.outcome.prints("it would round differently before the Floor"));

  const auto is_rewritten = [](const std::string& rest) {
    return TextFixRun(model_text("float[1,1,1,4] x, bool c", "q = Div(x, $41.0) " + rest, 17), {"--target=dla"})
        .has_change("reciprocal");
  };
  CHECK(is_rewritten("y = Relu(q)"));
  CHECK(is_rewritten("t = Tanh(q) y = Floor(t)"));
  CHECK_FALSE(is_rewritten("t = Transpose(q) a = Add(t, $1.0) y = Cast<to=7>(a)"));
  CHECK_FALSE(
      is_rewritten("y = If<then_branch = t () => (a) { a = Round(q) }, else_branch = e () => (b) { b = Neg(q) }>(c)"));
}

TEST_CASE("float16 weights are not folded into an underflow") {
  CHECK_FALSE(FixRun(fault("half-fold.onnxtxt"), {"--target=dla"}).has_change("fold-into-convolution"));
}

TEST_CASE("adding 0 is no no-op for floats, because it makes -0 positive") {
  const auto is_removed = [](const char* type, const std::string& node) {
    return TextFixRun(model_text(std::string(type) + "[4] x", "a = " + node + " y = Abs(a)"), {}).has_change("no-op");
  };
  CHECK_FALSE(is_removed("float", "Add(x, $0.0)"));
  CHECK(is_removed("float", "Sub(x, $0.0)"));
  CHECK(is_removed("int64", "Add(x, $0)"));
}

TEST_CASE("what a change rests on is printed") {
  CHECK(has_condition(FixRun(fault("one-name-hw.onnxtxt"), {}), "same name (dynamic)"));
  const std::string annotated = R"(<ir_version: 8, opset_import: ["": 17, "my": 1]>
      g (float[n,4] x) => (float[a,b] y) <float[1,4] t> { t = my.Op(x) s = Shape(t) y = ConstantOfShape(s) })";
  CHECK(has_condition(TextFixRun(annotated, {}), "the file states the outputs of my.Op correctly"));
  CHECK(has_condition(FixRun("samples/upscaler.onnxtxt", {"--target=hlsl"}), "infinity"));
  CHECK(FixRun("samples/dynamic-reshape.onnxtxt", {}).outcome.parsed()["conditions"].empty());
}

TEST_CASE("constants that differ only beyond a double's precision are no duplicates") {
  const std::string nodes = "a = Add(x, {9007199254740992}) b = Add(x, {9007199254740993}) y = Sub(a, b)";
  CHECK_FALSE(TextFixRun(model_text("int64[1] x", nodes), {}).has_change("duplicate"));
}

TEST_CASE("the tensors that a quantisation annotation names are kept") {
  using namespace field;
  const std::string text = R"(<ir_version: 8, opset_import: ["": 17]>
      g (float[2] x) => (float[2] y) <float scale = {1}> { r = Relu(x) named = Identity(r) y = Neg(named) })";
  const std::string annotation = bytes_field(tensor_annotation::kTensorName, "named") +
                                 bytes_field(tensor_annotation::kParameters, bytes_field(entry::kValue, "scale"));
  const TextFixRun run(with_graph_field(text, bytes_field(graph::kQuantizationAnnotation, annotation)), {});
  CHECK(run.inferred()["tensors"].contains("named"));
  CHECK(load_model(run.output).graph.initializers.size() == 1);
  CHECK_FALSE(TextFixRun(text, {}).inferred()["tensors"].contains("named"));
}

TEST_CASE("an initializer that training updates is kept, and is not folded") {
  using namespace field;
  const std::string text = R"(<ir_version: 8, opset_import: ["": 17]>
      g (float[1] x) => (float[1] y) <float[1] w = {2}, float rate = {1}> { n = Neg(w) y = Mul(x, n) })";
  const std::string info = bytes_field(training::kUpdateBinding, bytes_field(entry::kKey, "rate"));
  const TextFixRun run(compile_text_model(text) + bytes_field(model::kTrainingInfo, info), {});
  CHECK(run.operators() == "ai.onnx;17;Mul,Neg\n");
  CHECK(load_model(run.output).graph.initializers.size() == 2);
}

TEST_CASE("raising the IR version takes the initializers of subgraphs off their inputs too") {
  const std::string text = R"(<ir_version: 3, opset_import: ["" : 8]>
      g (float[2] x, int64 n, bool c) => (float[2] y) {
        y = Loop(n, c, x) <body = b (int64 i, bool k, float[2] v, float[2] w) => (bool on, float[2] o) <float[2] w = {1,2}> {
          on = Identity(k) o = Add(v, w) }> })";
  const TextFixRun run(text, {});
  const Model fixed = load_model(run.output);
  CHECK_FALSE(fixed.graph.nodes.at(0).graph("body").initializers.at(0).is_listed_as_input);
}

}  // namespace onnxscope::cli
