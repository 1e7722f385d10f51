#include "lib/project/model_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "lib/support/arguments.hpp"
#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

bool is_foreign(const fs::path& folder) {
  const std::string name = folder.filename().string();
  return name.starts_with('.') || name == "node_modules" || name == "site-packages";
}

/// The folder itself, and those below it.
void add_folders(const fs::path& folder, std::vector<fs::path>& folders) {
  folders.push_back(folder);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    if (entry.is_directory(ignored) && !entry.is_symlink(ignored) && !is_foreign(entry.path())) {
      add_folders(folder / entry.path().filename(), folders);
    }
  }
}

std::vector<std::string> existing_matches(const std::string& pattern) {
  std::vector<std::string> patterns = {pattern};
  if (const size_t any = pattern.find("**/"); any != std::string::npos) {
    std::vector<fs::path> folders;
    for (const std::string& start : expand_wildcards(pattern.substr(0, any))) add_folders(start, folders);
    patterns.clear();
    for (const fs::path& folder : folders) patterns.push_back((folder / pattern.substr(any + 3)).string());
  }
  std::vector<std::string> files;
  for (const std::string& each : patterns) {
    for (const fs::path path : expand_wildcards(each)) {
      std::error_code ignored;
      if (fs::is_regular_file(path, ignored)) files.push_back(path.lexically_normal().generic_string());
    }
  }
  std::ranges::sort(files);
  return files;
}

/// The deepest folder of the pattern that exists.
fs::path existing_folder(const fs::path& pattern) {
  std::error_code ignored;
  fs::path folder = pattern.parent_path();
  while (folder.has_relative_path() && !fs::is_directory(folder, ignored)) folder = folder.parent_path();
  return folder;
}

}  // namespace

std::vector<std::string> files_matching(const std::string& pattern) {
  std::vector<std::string> files = existing_matches(pattern);
  if (!files.empty()) return files;
  const std::vector<std::string> models = models_in(existing_folder(pattern).string());
  throw InputError(fmt::format("no file matches {}{}", pattern, models.empty() ? "" : "; " + suggest(pattern, models)));
}

std::vector<std::string> models_in(const std::string& folder) {
  return existing_matches((fs::path(folder) / "**/*.onnx").generic_string());
}

}  // namespace onnxscope
