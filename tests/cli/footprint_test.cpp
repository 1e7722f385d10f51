// profile's total memory, --fit, --context, and the constants that are not learned.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/cli/cli.hpp"

namespace onnxscope::cli {
namespace {

Outcome profile_of(const std::string& inputs, const std::string& nodes, std::vector<std::string> options = {}) {
  const Scratch scratch;
  options.insert(options.begin(), {"profile", scratch.write("m.onnx", model_text(inputs, nodes)), "--json"});
  return onnxscope(options);
}

json decoder_at(int past, int sequence) {
  const std::string dims = fmt::format("--dim=batch=1,past={},sequence={},total={}", past, sequence, past + sequence);
  return onnxscope({"profile", kDecoder, dims, "--json"}).parsed();
}

}  // namespace

TEST_CASE("the total memory is the weights, the cache and the other activations") {
  const json plain = profile_of("float[2,4] x", "y = MatMul(x, W[4,8])").parsed();
  CHECK(plain["total"]["flops"] == 2 * 2 * 4 * 8);
  CHECK(plain["memory"]["footprint"]["total_bytes"] == (32 + 8 + 16) * 4);

  const json memory = decoder_at(100, 1)["memory"];
  CHECK(memory["footprint"]["cache_bytes"] == (100 + 101) * memory["kv_cache_bytes_per_token"].get<int>());
  CHECK(memory["footprint"]["activation_bytes"] < memory["peak_bytes"]);
}

TEST_CASE("--fit finds the largest size that fits and is accepted") {
  const auto fit = [](const char* nodes, const char* memory) {
    return profile_of("float[n] x", nodes, {"--fit=n", "--memory", memory}).parsed()["fit"];
  };
  CHECK(fit("y = Relu(x)", "807")["size"] == 100);
  CHECK(fit("y = Relu(x)", "808")["size"] == 101);
  CHECK(fit("y = Reshape(x, {-1,32})", "816")["size"] == 96);
  CHECK(fit("y = Relu(x)", "7")["size"].is_null());
  CHECK(profile_of("float[n] x", "y = Relu(x)", {"--fit=n", "--memory=7"}).exit_code == 1);

  const json limited =
      profile_of("float[n] x", "y = Relu(x)", {"--fit=n", "--memory=1GiB", "--max-shape=512"}).parsed()["fit"];
  CHECK(limited["size"] == 512);
  CHECK(limited["limited_by"] == "model");
  CHECK(profile_of("float[n,m] x", "y = Relu(x)", {"--fit=n", "--memory=1GiB"}).complains("also depends on m"));
}

TEST_CASE("--context gives what profile gives at the sizes of each phase") {
  const json phases = onnxscope({"profile", kDecoder, "--dim=batch=1", "--context=64", "--json"}).parsed()["phases"];
  CHECK(phases[0]["macs"] == decoder_at(0, 64)["total"]["macs"]);
  CHECK(phases[1]["footprint"] == decoder_at(63, 1)["memory"]["footprint"]);
  CHECK(onnxscope({"profile", kResnet, "--context=64"}).complains("no key/value cache"));
}

TEST_CASE("a Constant node is not learned if the filters are initializers") {
  const auto not_learned = [](const std::string& product) {
    const std::string nodes = "grid = Constant<value=float[2] {0.5, 1.5}>() " + product + " y = Add(p, grid)";
    const json report = profile_of("float[1,1] x", nodes).parsed();
    CHECK(report["total"]["params"] == 4);
    return report["weights"]["not_learned_params"];
  };
  CHECK(not_learned("p = MatMul(x, W[1,2])") == 2);
  CHECK(not_learned("w = Constant<value=float[1,2] {1.0, 2.0}>() p = MatMul(x, w)") == 0);
}

}  // namespace onnxscope::cli
