#include "lib/targets/dla/trtexec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/support/arguments.hpp"
#include "lib/targets/dla/platform.hpp"

namespace onnxscope::dla {
namespace {

/// trtexec refuses a shape for a model that has no dynamic input.
std::vector<std::string> given_shapes(const Analysis& analysis) {
  const auto is_fixed = [](const DeclaredDim& dim) { return dim.size.has_value(); };
  const std::vector<Declaration>& declared = analysis.model->graph.inputs;
  std::vector<std::string> shapes;
  for (size_t i = 0; i < declared.size(); ++i) {
    const auto& shape = analysis.main.inputs.at(i)->value.shape;
    const auto sizes = shape ? shape->sizes() : std::nullopt;
    if (!sizes || (declared[i].type.shape && std::ranges::all_of(*declared[i].type.shape, is_fixed))) continue;
    const std::string_view name = analysis.model->name_of(declared[i].tensor);
    const std::string_view quote = name.find(':') == std::string_view::npos ? "" : "'";
    shapes.push_back(fmt::format("{0}{1}{0}:{2}", quote, name, fmt::join(*sizes, "x")));
  }
  return shapes;
}

}  // namespace

std::string trtexec_command(const std::filesystem::path& model, const Analysis& analysis,
                            const TargetOptions& options) {
  const Platform platform(options);
  std::vector<std::string> words = {"trtexec", "--onnx=" + model.generic_string(), "--useDLACore=0", "--fp16"};
  if (platform.int8) words.emplace_back("--int8");
  if (const auto shapes = given_shapes(analysis); !shapes.empty()) {
    words.push_back(fmt::format("--shapes={}", fmt::join(shapes, ",")));
  }
  if (platform.standalone) {
    const std::string format = platform.int8 ? "int8:chw32" : "fp16:chw16";
    if (platform.since(8, 6)) words.emplace_back("--buildDLAStandalone");
    words.push_back("--inputIOFormats=" + format);
    words.push_back("--outputIOFormats=" + format);
  } else {
    words.emplace_back("--allowGPUFallback");
  }
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace onnxscope::dla
