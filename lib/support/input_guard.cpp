#include "lib/support/input_guard.hpp"

#include <fmt/format.h>

#include <mutex>
#include <optional>
#include <set>

#include "lib/support/error.hpp"
#include "lib/support/system.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

struct GuardedFiles {
  std::set<fs::path> inputs;
  std::set<fs::path> outputs;
};

std::mutex guard_mutex;
std::optional<GuardedFiles> guarded;

}  // namespace

InputGuard::InputGuard() {
  const std::scoped_lock lock(guard_mutex);
  guarded = GuardedFiles();
}

InputGuard::~InputGuard() {
  const std::scoped_lock lock(guard_mutex);
  guarded.reset();
}

void InputGuard::protect(const fs::path& input) {
  const std::scoped_lock lock(guard_mutex);
  if (guarded) guarded->inputs.insert(input);
}

void InputGuard::allow_update(const fs::path& input) {
  const std::scoped_lock lock(guard_mutex);
  if (guarded) guarded->inputs.erase(input);
}

void InputGuard::claim(const fs::path& output) {
  const std::scoped_lock lock(guard_mutex);
  if (!guarded) return;
  for (const fs::path& input : guarded->inputs) {
    if (!is_same_file(input, output)) continue;
    throw InputError(fmt::format("writing {} would overwrite an input; choose another name", output.string()));
  }
  const fs::path folder = absolute_path(output).parent_path();
  if (!guarded->outputs.insert(real_path(folder).value_or(folder) / output.filename()).second) {
    throw InputError(fmt::format("two outputs would go to {}; choose another name for one", output.string()));
  }
}

}  // namespace onnxscope
