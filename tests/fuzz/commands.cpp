// libFuzzer's entry for the commands that rewrite, compare or draw a model. The input's size chooses among them.
#include <array>
#include <cstdint>

#include "lib/model/io/loader.hpp"
#include "lib/support/system.hpp"
#include "tests/fuzz/workspace.hpp"

namespace onnxscope {
namespace {

void run_commands_on(std::string_view bytes) {
  static const Workspace kFiles;
  constexpr std::array kTargets = {"dla", "hlsl", "dml", "tensorrt", "webgpu"};
  // Most mutations break the file, and this tells so more quickly than a command.
  parse_model(std::string(bytes), kFiles.path("model.onnx"));
  const std::string model = kFiles.write("model.onnx", bytes);
  const std::string target = std::string("--target=") + kTargets.at(bytes.size() % kTargets.size());
  const std::string fixed = kFiles.write("fixed.onnx", bytes);
  switch (bytes.size() % 4) {
    case 0: Workspace::run({"split", model, target, "-o", kFiles.path("parts")}); break;
    case 1: Workspace::run({"report", model, target, "-o", kFiles.path("report.html")}); break;
    default:
      Workspace::run({"fix", model, bytes.size() % 3 == 0 ? "--opset=13" : target, "-o", fixed});
      Workspace::run({"diff", model, fixed, target});
  }
}

}  // namespace
}  // namespace onnxscope

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  // Without Graphviz, a report starts no other program.
  onnxscope::set_environment_variable("PATH", "/nowhere");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  onnxscope::run_commands_on(std::string(data, data + size));
  return 0;
} catch (const std::runtime_error&) {
  return 0;
}
