#include "apps/each_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <sstream>
#include <thread>

#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

void naming(const std::string& path, const std::function<void()>& work) try {
  work();
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", path, error.what()));
}

}  // namespace

bool in_parallel(size_t count, Console& console, const std::function<void(size_t, Console&)>& work) {
  std::vector<std::ostringstream> diagnostics(count);
  std::vector<std::exception_ptr> failures(count);
  std::atomic<size_t> next = 0;
  std::atomic<bool> all_done = true;
  const auto take_work = [&] {
    for (size_t i = next++; i < count; i = next++) {
      Console own = console.buffered(diagnostics[i]);
      try {
        work(i, own);
      } catch (const InputError& error) {
        own.error(error.what());
        all_done = false;
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
  };
  // std::async does not link for Windows with link-time optimisation: its thread-local variables are emulated there.
  std::vector<std::jthread> workers(std::min<size_t>(std::max(std::thread::hardware_concurrency(), 1U), count));
  for (std::jthread& worker : workers) worker = std::jthread(take_work);
  for (std::jthread& worker : workers) worker.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  for (const std::ostringstream& text : diagnostics) console.replay(text.view());
  return all_done;
}

void with_model(const std::string& path, SharedSizes& sizes, Console& console,
                const std::function<void(const AnalyzedModel&)>& work) {
  const AnalyzedModel opened = open_model(path, sizes, console);
  naming(path, [&] { work(opened); });
}

bool for_each_model(std::span<const std::string> paths, const ShapeOptions& shapes, Console& console,
                    const std::function<void(size_t, const AnalyzedModel&)>& work) {
  if (std::ranges::count(paths, "-") > 1) throw InputError("standard input (-) can be read only once");
  if (paths.size() == 1) {
    const AnalyzedModel opened = open_model(paths.front(), shapes, console);
    naming(paths.front(), [&] { work(0, opened); });
    return true;
  }
  SharedSizes sizes(shapes);
  const bool all_read = in_parallel(paths.size(), console, [&](size_t i, Console& own) {
    with_model(paths[i], sizes, own, [&](const AnalyzedModel& opened) { work(i, opened); });
  });
  if (all_read) require_all_used(sizes);
  return all_read;
}

}  // namespace onnxscope
