// libFuzzer's entry for the project file.
#include <cstdint>

#include "tests/fuzz/workspace.hpp"

namespace onnxscope {
namespace {

void run_project(std::string_view text) {
  static const Workspace kFiles;
  // Its globs must stay in the scratch folder, also when they are written with escapes.
  if (text.find_first_of("/\\") != std::string_view::npos || text.find("..") != std::string_view::npos) return;
  kFiles.write("model.onnxtxt", R"(<ir_version: 8, opset_import: ["": 17]>
      fuzzed (float[batch, 3, height, width] image) => (y) { y = MaxPool<kernel_shape=[3, 3]>(image) })");
  Workspace::run({"ci", "--config", kFiles.write("onnxscope.toml", text)});
}

}  // namespace
}  // namespace onnxscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxscope::run_project(std::string(data, data + size));
  return 0;
}
