#include "lib/model/io/writer.hpp"

#include <doctest/doctest.h>

#include "inference_rules/rules.hpp"
#include "lib/infer/annotations.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/model/io/text_format.hpp"
#include "tests/support/models.hpp"

namespace onnxscope {
namespace {

void annotate(const std::string& from, const std::string& to, const ShapeOptions& options = {}) {
  const Model model = load_model(from);
  write_annotated(model, annotations_of(analyze(model, inference_rules(), options, DeadBranches::Probe)), to);
}

std::string with_weights_file() {
  return compile_text_model(R"(<ir_version: 10, opset_import: ["": 21]> g (float[n] x) => (y)
                               <float[1] w = ["location": "sub/w.bin"]> { y = Add(x, w) })");
}

}  // namespace

TEST_CASE("annotations replace stale ones, and all else survives, even in place") {
  const Scratch scratch;
  const std::string unknown_field = bytes_field(999, "from a later version");
  const std::string path =
      scratch.write("m.onnx", compile_text_model(R"(<ir_version: 10, opset_import: ["": 21], doc_string: "kept">
      g (float[n] x) => (float[1] y) <float[3] w = {1.5, 2.5, 3.5}, float[7] c> { y = Relu(c) c = Concat<axis=0>(x, w) })") +
                                  unknown_field);
  const std::string weights(load_model(path).graph.initializers.front().constant.encoded);
  annotate(path, path);

  const Analyzed again(load_model(path), {});
  const Graph& graph = again.model->graph;
  CHECK(again.analysis.warnings.empty());
  REQUIRE(graph.annotations.size() == 1);
  CHECK(graph.annotations.front().type.shape == std::vector<DeclaredDim>{{.name = "n + 3"}});
  CHECK(graph.outputs.front().type.shape == graph.annotations.front().type.shape);
  CHECK(graph.nodes.front().encoded.data() < graph.nodes.back().encoded.data());
  CHECK(graph.initializers.front().constant.encoded == weights);
  CHECK(scratch.read("m.onnx").ends_with(unknown_field));
}

TEST_CASE("given sizes are written to the inputs, and bodies are annotated") {
  const Scratch scratch;
  const std::string nodes =
      "y = If(c) <then_branch=t () => (a) { r = Relu(x) a = Abs(r) }, else_branch=e () => (b) { b = Neg(x) }>";
  annotate(scratch.write("m.onnxtxt", model_text("float[n] x, bool c", nodes)), scratch.path("out.onnx"),
           {.dims = {"n=4"}});
  const Model written = load_model(scratch.path("out.onnx"));
  const std::vector<DeclaredDim> four = {{.size = 4}};
  CHECK(written.graph.inputs.front().type.shape == four);
  CHECK(written.graph.nodes.front().graph("then_branch").annotations.at(0).type.shape == four);
}

TEST_CASE("sizes that would make a runtime refuse the branch that is not taken are written as names") {
  const Scratch scratch;
  const std::string nodes = R"(r = Reshape(x, {-1,4}) s = Shape<start=1>(r) c = Equal(s, {1})
      y = If(c) <then_branch=t () => (a) { a = Squeeze(r, {1}) }, else_branch=e () => (b) { b = Identity(r) }>)";
  annotate(scratch.write("m.onnxtxt", model_text("float[8] x", nodes)), scratch.path("out.onnx"));
  const Model written = load_model(scratch.path("out.onnx"));
  CHECK(written.graph.annotations.front().type.shape == std::vector<DeclaredDim>{{.name = "2"}, {.name = "4"}});
  CHECK(written.graph.outputs.front().type.shape == std::vector<DeclaredDim>{{.size = 2}, {.size = 4}});
}

TEST_CASE("external data follows the model to another folder, and overwrites nothing") {
  const Scratch scratch;
  const std::string model = scratch.write("a/m.onnx", with_weights_file());
  scratch.write("a/sub/w.bin", "1234");
  scratch.write("b/keep", "");
  annotate(model, scratch.path("b/out.onnx"));
  CHECK(scratch.read("b/sub/w.bin") == "1234");

  scratch.write("c/sub/w.bin", "else");
  scratch.write("c/out.onnx", "old");
  CHECK_THROWS_WITH(annotate(model, scratch.path("c/out.onnx")), doctest::Contains("holds something else"));
  CHECK(scratch.read("c/sub/w.bin") == "else");
  CHECK(scratch.read("c/out.onnx") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path("c")), {}) == 2);

  CHECK_THROWS_WITH(annotate(model, scratch.path("a/sub/w.bin")), doctest::Contains("external data"));
  CHECK(scratch.read("a/sub/w.bin") == "1234");
}

}  // namespace onnxscope
