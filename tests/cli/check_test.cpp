// check's gate, formats and files, and the commands that list.
#include <doctest/doctest.h>

#include <algorithm>

#include "tests/cli/cli.hpp"

namespace onnxscope::cli {
namespace {

std::string write_model(const Scratch& scratch, const std::string& name, const std::string& nodes) {
  return scratch.write(name, with_ir_version(model_text("float[1,1,2,2] x", nodes, 17), 8));
}

}  // namespace

TEST_CASE("several targets give a matrix, and several models keep their order") {
  const Outcome matrix = onnxscope({"check", kResnet, "--target", "dla,dml@1.24", kImage});
  CHECK(matrix.exit_code == 1);
  CHECK(matrix.prints("GlobalAveragePool  1 fallback  ok"));
  const json results = onnxscope({"check", kDecoder, kResnet, "--target=all", "--json"}).parsed()["results"];
  REQUIRE(results.size() == 18);
  CHECK(results[8]["model"] == kDecoder);
  CHECK(results[9]["model"] == kResnet);

  const Outcome partly = onnxscope({"check", "missing.onnx", kResnet, "--target=cpu"});
  CHECK(partly.exit_code == 2);
  CHECK(partly.prints("PASS"));
  CHECK(partly.complains("missing.onnx"));
}

TEST_CASE("the gate's limits") {
  const Scratch scratch;
  // Half of the MACs are in a product of two computed tensors.
  const std::string model = write_model(scratch, "m.onnx", "a = MatMul(x, W[2,2]) b = MatMul(a, a) y = Relu(b)");
  const auto exit_code = [&](const std::string& limit) {
    return onnxscope({"check", model, "--target=dla", "--allow-fallback", limit}).exit_code;
  };
  CHECK(exit_code("--min-on-target=50%") == 0);
  CHECK(exit_code("--min-on-target=0.51") == 1);
  CHECK(exit_code("--min-on-target=95") == 2);
  CHECK(exit_code("--max-partitions=2") == 0);
  CHECK(exit_code("--max-partitions=1") == 1);
}

TEST_CASE("a baseline lets only old findings pass") {
  const Scratch scratch;
  const std::string model = write_model(scratch, "m.onnx", "a = Exp(x) y = Relu(a)");
  const std::string other = write_model(scratch, "other.onnx", "a = Exp(x) y = Relu(a)");
  const std::string option = "--baseline=" + scratch.path("known.json");
  CHECK(onnxscope({"check", model, "--target=dla", option}).complains("--update-baseline writes one"));
  CHECK(onnxscope({"check", model, "--target=dla", option, "--update-baseline"}).exit_code == 0);
  CHECK(onnxscope({"check", model, "--target=dla", option}).exit_code == 0);
  CHECK(onnxscope({"check", model, other, "--target=dla", option}).exit_code == 1);
  CHECK(onnxscope({"check", other, "--target=dla", option, "--update-baseline"}).exit_code == 0);
  CHECK(onnxscope({"check", model, other, "--target=dla", option}).exit_code == 0);

  write_model(scratch, "m.onnx", "a = Exp(x) y = Log(a)");
  CHECK(onnxscope({"check", model, "--target=dla", option}).exit_code == 1);
  write_model(scratch, "m.onnx", "y = Relu(x)");
  CHECK(onnxscope({"check", model, "--target=dla", option}).complains("1 finding that no longer occurs"));
}

TEST_CASE("files of format 1 open, with a BOM and CRLF too") {
  const Scratch scratch;
  const std::string model = write_model(scratch, "m.onnx", "a = Exp(x) y = Relu(a)");
  const std::string baseline = scratch.write(
      "known.json",
      "\xEF\xBB\xBF{\"format\": 1, \"checks\": [\r\n"
      R"({"model": "m.onnx", "target": "dla", "findings": [{"rule": "dla/elementwise-operation", "node": "a", "status": "fallback"}]}]})"
      "\r\n");
  CHECK(onnxscope({"check", model, "--target=dla", "--baseline", baseline}).exit_code == 0);
  CHECK(
      onnxscope({"check", "samples/upscaler.onnxtxt", "--target=dla,hlsl", "--baseline=tests/formats/baseline-1.json"})
          .exit_code == 0);
  const json own = onnxscope({"check", model, "--target=tests/formats/target-1.json", "--json"}).parsed();
  CHECK(own["findings"][0]["rule"] == "file/operator");
  CHECK(own["nodes"][0]["status"] == "fallback");
  CHECK(own["nodes"][1]["status"] == "supported");

  const std::string where = write_model(scratch, "where.onnx", "c = Greater(x, $0.0) y = Where(c, x, $0.0)");
  CHECK(onnxscope({"check", where, "--target=hlsl"}).exit_code == 1);
  CHECK(onnxscope({"check", where, "--target=tests/formats/target-1-extends.json"}).exit_code == 0);
}

TEST_CASE("a target file's limits, and its errors with their place") {
  const Scratch scratch;
  const std::string model = write_model(scratch, "m.onnx", "y = Softmax<axis=1>(x)");
  const auto with = [&](const std::string& text) {
    return onnxscope({"check", model, "--target", scratch.write("t.json", text)});
  };
  const auto softmax = [&](const std::string& entry) {
    return with(R"({"format": 1, "operators": {"Softmax": {)" + entry + "}}}");
  };
  for (const char* entry : {"", R"("max_rank": 4)", R"("max_dim": 2)", R"("min_opset": 17, "max_opset": 17)",
                            R"("types": ["float"])", R"("attributes": ["axis"])"}) {
    CHECK(softmax(entry).exit_code == 0);
  }
  for (const char* entry :
       {R"("max_rank": 3)", R"("max_dim": 1)", R"("max_opset": 16)", R"("min_opset": 18)", R"("types": ["float16"])",
        R"("attributes": [])", R"("constant_inputs": [0])", R"("status": "rejected")"}) {
    CHECK(softmax(entry).exit_code == 1);
  }
  CHECK(softmax(R"("types": ["flaot"])")
            .complains("operators.Softmax.types[0]: 'flaot' is not a choice; did you mean 'float'?"));
  CHECK(softmax(R"("max_rnk": 1)").complains("did you mean 'max_rank'?"));
  CHECK(softmax(R"("max_rank": 1, "max_rank": 2)").complains("twice"));
  CHECK(with("{\n\"format\": 1,,").complains("line 2"));
  CHECK(with(R"({"format": 3})").complains("use a newer one"));
  CHECK(with(R"({"format": 1, "operators": {"Sofmax": {}}})").complains("did you mean 'Softmax'?"));
}

TEST_CASE("a target file of format 2 states limits with predicates, and with those of the target that it extends") {
  const Scratch scratch;
  const std::string model = write_model(scratch, "m.onnx", "y = Softmax<axis=1>(x)");
  const auto requiring = [&](const std::string& head, const std::string& list) {
    const std::string text = "{" + head + R"(, "operators": {"Softmax": {"requires": [)" + list + "]}}}";
    return onnxscope({"check", model, "--json", "--target", scratch.write("t.json", text)});
  };
  const std::string alone = R"("format": 2)";
  CHECK(requiring(alone, R"x("max_rank(0, 4)", "attribute(axis, 1) or never()")x").exit_code == 0);
  const json finding =
      requiring(alone, R"x("attribute(axis, -1) because \"see the manual\"")x").parsed()["findings"][0];
  CHECK(finding["rule"] == "file/limit");
  CHECK(finding["message"] == "axis is 1, but must be -1 (see the manual)");
  CHECK(requiring(alone, R"x("static_axis()")x").complains("operators.Softmax.requires[0]: there is no predicate"));
  CHECK(requiring(alone + R"(, "extends": "tensorrt")", R"x("static_axis()")x").exit_code == 0);
  CHECK(requiring(R"("format": 1)", R"x("never()")x").complains("needs \"format\": 2"));
  CHECK(onnxscope({"check", kResnet, kImage, "--target=tests/formats/target-2.json", "--allow-fallback"}).exit_code ==
        0);
}

TEST_CASE("a node that cannot run is rejected even where the target would fold it") {
  const Scratch scratch;
  const std::string model = write_model(scratch, "m.onnx", "y = Add({1.0,2.0}, {1.0,2.0,3.0})");
  const json result = onnxscope({"check", model, "--target=tests/formats/target-1.json", "--json"}).parsed();
  CHECK(result["findings"][0]["rule"] == "model/cannot-run");
  CHECK(result["nodes"][0]["status"] == "rejected");
}

TEST_CASE("a name from a model stays text in each of check's formats") {
  const Scratch scratch;
  const std::string model = model_with_name(scratch, "<b>\n::error::%0A[x](y)&\x1b\xff");
  const auto output = [&](const std::string& format) {
    return onnxscope({"check", model, "--target=dla", "--format", format});
  };
  const json run = output("sarif").parsed()["runs"][0];
  const auto is_error = [](const json& result) {
    return result["level"] == "error" && result["ruleId"] == "dla/elementwise-operation";
  };
  CHECK(std::ranges::count_if(run["results"], is_error) == 1);
  CHECK(output("junit").prints(R"(&#60;b&#62;\x0a::error::%0A[x](y)&#38;\x1b\xff)"));
  CHECK(output("junit").prints("failures=\"1\""));
  CHECK(output("github").out.starts_with("::error file="));
  CHECK(output("github").prints(R"(\x0a::error::%250A)"));
  CHECK_FALSE(output("markdown").prints("<b>"));
  CHECK_FALSE(output("markdown").prints("[x](y)"));
}

TEST_CASE("targets, explain and ops") {
  CHECK(onnxscope({"targets", "--json"}).parsed()["targets"].size() == 9);
  CHECK(onnxscope({"explain", "dla/reduse"}).complains("did you mean 'dla/reduce'?"));
  const json rules = onnxscope({"explain", "--json"}).parsed()["rules"];
  std::string previous;
  for (const json& rule : rules) {
    CHECK(std::exchange(previous, rule["rule"]) != rule["rule"].get<std::string>());
    for (const char* part : {"what", "why", "remedy", "source"}) CHECK(rule[part].get<std::string>().size() > 3);
  }
  CHECK(onnxscope({"ops", kResnet, "--format=ort-config"}).out ==
        "ai.onnx;17;Add,Conv,Flatten,Gemm,GlobalAveragePool,MaxPool,Relu\n");
}

}  // namespace onnxscope::cli
