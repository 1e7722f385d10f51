// init: a first project file, from the models that are there.
#include <fmt/format.h>

#include "apps/commands.hpp"
#include "inference_rules/rules.hpp"
#include "lib/infer/analyze.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/project/model_files.hpp"
#include "lib/project/project.hpp"
#include "lib/project/starter.hpp"
#include "lib/support/error.hpp"

namespace onnxscope {

ExitCode run(const InitCommand& command, Console& console) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(command.folder).lexically_normal();
  const fs::path path = (folder / kProjectFileName).lexically_normal();
  if (fs::exists(path)) throw InputError(fmt::format("{} exists already; edit it, or delete it first", path.string()));
  const std::vector<std::string> files = models_in(folder.string());
  if (files.empty())
    throw InputError(fmt::format("there is no .onnx file in {} or below it", fs::absolute(folder).string()));

  std::string text = starter_defaults();
  for (const std::string& file : files) {
    const std::string name = fs::path(file).lexically_relative(folder).generic_string();
    try {
      const Model model = load_model(file);
      text += starter_entry(name, analyze(model, inference_rules()));
    } catch (const InputError& error) {
      console.warning(error.what());
      text += starter_entry(name, error.what());
    }
  }
  console.write(text, path.string());
  console.write(fmt::format("Wrote {} with {}. Set its targets, and run `onnxscope ci`.\n", printable(path.string()),
                            counted(files.size(), "model")));
  return kSuccess;
}

}  // namespace onnxscope
