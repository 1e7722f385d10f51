#include "apps/each_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <sstream>
#include <thread>

#include "lib/support/error.hpp"

namespace onnxscope {

bool for_each_model(std::span<const std::string> paths, const ShapeOptions& shapes, Console& console,
                    const std::function<void(size_t, const AnalyzedModel&)>& work) {
  if (std::ranges::count(paths, "-") > 1) throw InputError("standard input (-) can be read only once");
  const auto open_and_work = [&](size_t i, Console& own) {
    const AnalyzedModel opened = open_model(paths[i], shapes, own);
    try {
      work(i, opened);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", paths[i], error.what()));
    }
  };
  if (paths.size() == 1) {
    open_and_work(0, console);
    return true;
  }

  std::vector<std::ostringstream> diagnostics(paths.size());
  std::atomic<size_t> next = 0;
  std::atomic<bool> all_read = true;
  const auto take_models = [&] {
    for (size_t i = next++; i < paths.size(); i = next++) {
      Console own = console.buffered(diagnostics[i]);
      try {
        open_and_work(i, own);
      } catch (const InputError& error) {
        own.error(error.what());
        all_read = false;
      }
    }
  };
  std::vector<std::future<void>> workers(std::clamp<size_t>(std::thread::hardware_concurrency(), 1, paths.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, take_models);
  for (std::future<void>& worker : workers) worker.get();
  for (const std::ostringstream& text : diagnostics) console.replay(text.view());
  return all_read;
}

}  // namespace onnxscope
