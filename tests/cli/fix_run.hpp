// One run of fix, with the model that it wrote.
#pragma once

#include "tests/cli/cli.hpp"

namespace onnxscope::cli {

struct FixRun {
  FixRun(const std::string& model, std::vector<std::string> options) {
    options.insert(options.begin(), {"fix", model, "--json", "-o", output});
    outcome = onnxscope(options);
  }

  json inferred() const { return onnxscope({"infer", output, "--json"}).parsed(); }
  std::string operators() const { return onnxscope({"ops", output, "--format=ort-config"}).out; }
  bool has_change(const std::string& id) const {
    const json changes = outcome.parsed()["changes"];
    return std::ranges::any_of(changes, [&](const json& change) { return change["id"] == id; });
  }

  Scratch scratch;
  std::string output = scratch.path("fixed.onnx");
  Outcome outcome;
};

/// For a model that is given as text.
struct TextFixRun : FixRun {
  TextFixRun(const std::string& text, const std::vector<std::string>& options)
      : FixRun(Scratch().write("m.onnx", text), options) {}
};

}  // namespace onnxscope::cli
