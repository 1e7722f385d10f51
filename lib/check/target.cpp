#include "lib/check/target.hpp"

#include <algorithm>

namespace onnxscope {

std::span<const std::string> Runtime::choices(std::string_view option) const {
  const auto found = std::ranges::find(options, option, &OptionSpec::name);
  return found == options.end() ? std::span<const std::string>() : found->choices;
}

std::string Target::build_command(const std::filesystem::path& model, const Analysis& analysis) const {
  if (runtime == nullptr || runtime->build_command == nullptr) return {};
  return runtime->build_command(model, analysis, options);
}

bool is_plugin(const Node& node, const TargetOptions& options) {
  const auto names_it = [&](const std::string& plugin) { return plugin == node.op || plugin == node.qualified_op(); };
  return std::ranges::any_of(options.plugins, names_it);
}

}  // namespace onnxscope
