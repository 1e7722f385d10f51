#include "lib/project/git.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/model/io/constant_reader.hpp"
#include "lib/model/io/loader.hpp"
#include "lib/support/error.hpp"
#include "lib/support/system.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

ProgramResult git(const fs::path& folder, std::vector<std::string> arguments, const fs::path& output = {}) {
  arguments.insert(arguments.begin(), {"git", "--literal-pathspecs", "-C", (folder / ".").string()});
  std::optional<ProgramResult> result = run_program(std::move(arguments), "", output);
  if (!result) throw InputError("--base needs git, which cannot be started");
  return std::move(*result);
}

std::string first_line(const std::string& text) {
  return text.substr(0, text.find_first_of("\r\n"));
}

/// The files of one folder, and of those below it, at one commit.
struct Tree {
  fs::path folder;
  std::string commit;

  bool has(const std::string& name) const {
    const ProgramResult listing = git(folder, {"ls-tree", "--name-only", commit, "--", name});
    if (!listing.succeeded) throw InputError(fmt::format("git cannot read the base: {}", first_line(listing.errors)));
    return !listing.output.empty();
  }

  bool is_unchanged(const std::string& name) const {
    return git(folder, {"--no-optional-locks", "diff", "--quiet", "--no-ext-diff", "--no-textconv", commit, "--", name})
        .succeeded;
  }

  void copy(const std::string& name, const fs::path& target) const {
    fs::create_directories(target.parent_path());
    const ProgramResult copied = git(folder, {"cat-file", "--filters", fmt::format("{}:./{}", commit, name)}, target);
    if (!copied.succeeded) {
      throw InputError(fmt::format("git cannot read {} at the base: {}", name, first_line(copied.errors)));
    }
  }
};

}  // namespace

std::string resolve_commit(const fs::path& folder, const std::string& reference) {
  const ProgramResult found =
      git(folder, {"rev-parse", "--verify", "--quiet", "--end-of-options", reference + "^{commit}"});
  if (found.succeeded) return first_line(found.output);
  if (!found.errors.empty()) throw InputError(fmt::format("--base {}: {}", reference, first_line(found.errors)));
  throw InputError(fmt::format("--base {}: there is no such commit; in a shallow clone, fetch it first", reference));
}

CommittedModel::CommittedModel(const Model& current, const std::string& commit) {
  // Git holds a link as its text, so the comparison is with the file that it leads to.
  const fs::path path = fs::is_symlink(current.path) ? real_path(current.path).value_or(current.path) : current.path;
  const Tree tree{.folder = path.parent_path(), .commit = commit};
  const std::string name = path.filename().string();
  if (!tree.has(name)) return;
  const auto is_unchanged = [&](std::string_view file) { return tree.is_unchanged(std::string(file)); };
  if (is_unchanged(name) && std::ranges::all_of(current.data_files, is_unchanged)) {
    state_ = State::Unchanged;
    return;
  }
  state_ = State::Changed;
  const fs::path copy = copies_.path() / name;
  tree.copy(name, copy);
  try {
    model_ = load_model(copy);
  } catch (const InputError& error) {
    const std::string_view why = std::string_view(error.what()).substr(copy.string().size() + 2);
    throw InputError(fmt::format("its version at the base {}", why));
  }
  for (const std::string_view location : model_->data_files) {
    const fs::path target = data_file_path(*model_, location);
    if (target != copy && tree.has(std::string(location))) tree.copy(std::string(location), target);
  }
}

}  // namespace onnxscope
