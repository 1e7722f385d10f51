#include "lib/profile/memory.hpp"

#include <algorithm>
#include <utility>

#include "lib/profile/count_pool.hpp"

namespace onnxscope {
namespace {

class TimelineBuilder {
 public:
  explicit TimelineBuilder(size_t tensors) : positions_(tensors, kNone) { timeline_.lifetimes.reserve(tensors); }

  Timeline build(const Run& main) {
    add_run(main);
    return std::move(timeline_);
  }

 private:
  void begin(const Tensor* tensor) {
    if (tensor == nullptr || tensor->value.origin == Origin::Constants || positions_[tensor->index] != kNone) return;
    auto bytes = pool_.bytes_of(tensor->value);
    if (!bytes) {
      timeline_.unsized.push_back(tensor);
      return;
    }
    const auto now = static_cast<uint32_t>(timeline_.steps.size());
    positions_[tensor->index] = timeline_.lifetimes.size();
    timeline_.lifetimes.push_back({.tensor = tensor, .bytes = std::move(*bytes), .first = now, .last = now});
  }

  void use(const Tensor* tensor, size_t position) {
    if (tensor == nullptr || positions_[tensor->index] == kNone) return;
    uint32_t& last = timeline_.lifetimes[positions_[tensor->index]].last;
    last = std::max(last, static_cast<uint32_t>(position));
  }

  void add_run(const Run& run) {
    for (const Tensor* input : run.inputs) begin(input);
    for (const Step* step : run.steps) {
      for (const Run& body : step->bodies) add_run(body);
      const size_t now = timeline_.steps.size();
      // A loop reads its inputs on every iteration. A branch or a function is done with them when its body is.
      const bool hands_over = !step->bodies.empty() && !step->is("Loop") && !step->is("Scan");
      if (!hands_over) step->for_each_read([&](const Tensor* tensor) { use(tensor, now); });
      for (const Tensor* output : step->outputs) begin(output);
      timeline_.steps.push_back(step);
    }
    for (const Tensor* output : run.outputs) use(output, std::max<size_t>(timeline_.steps.size(), 1) - 1);
  }

  static constexpr size_t kNone = SIZE_MAX;

  Timeline timeline_;
  CountPool pool_;
  std::vector<size_t> positions_;  // by Tensor::index
};

/// Nothing if `size_of` gives nothing for a tensor.
std::optional<Timeline> resized(Timeline timeline, const std::function<std::optional<Count>(const Count&)>& size_of) {
  for (Lifetime& lifetime : timeline.lifetimes) {
    auto bytes = size_of(lifetime.bytes);
    if (!bytes) return std::nullopt;
    lifetime.bytes = std::move(*bytes);
  }
  return timeline;
}

Peak highest_point(const Timeline& timeline) {
  const auto& lifetimes = timeline.lifetimes;
  const auto weight = [&](size_t i) { return lifetimes[i].bytes.weight(); };

  size_t position = 0;
  double heaviest = -1;
  double load = 0;
  const auto note_highest = [&](size_t now) {
    if (load > heaviest) position = now;
    heaviest = std::max(heaviest, load);
  };
  timeline.replay([&](size_t i) { load += weight(i); }, note_highest, [&](size_t i) { load -= weight(i); });

  Peak peak{.exact = timeline.unsized.empty(), .step = timeline.steps.empty() ? nullptr : timeline.steps[position]};
  std::vector<uint32_t> alive;
  for (uint32_t i = 0; i < lifetimes.size(); ++i) {
    if (lifetimes[i].first <= position && position <= lifetimes[i].last) alive.push_back(i);
  }
  std::ranges::stable_sort(alive, std::greater(), weight);
  peak.live.reserve(alive.size());
  for (const size_t i : alive) peak.bytes += peak.live.emplace_back(lifetimes[i]).bytes;

  Count live;
  const auto begin = [&](size_t i) {
    if (peak.exact) live += lifetimes[i].bytes;
  };
  const auto end = [&](size_t i) {
    if (peak.exact) live -= lifetimes[i].bytes;
  };
  timeline.replay(begin, [&](size_t /*now*/) { peak.exact = peak.exact && peak.bytes.covers(live); }, end);
  return peak;
}

}  // namespace

Timeline Timeline::with(const Bindings& bindings) const {
  AtSizes sizes(bindings);
  return resized(*this, [&](const Count& bytes) { return bytes.with(sizes); }).value_or(*this);
}

std::optional<Timeline> Timeline::at_limit() const {
  if (!unsized.empty()) return std::nullopt;
  return resized(*this, [](const Count& bytes) {
    const auto limit = bytes.limit();
    return limit ? std::optional(Count::of(*limit)) : std::nullopt;
  });
}

void Timeline::replay(const Visit& begin, const Visit& during, const Visit& end) const {
  // For each position, a linked list of the lifetimes that end there.
  constexpr uint32_t kEnd = UINT32_MAX;
  std::vector<uint32_t> first_ending(steps.size() + 1, kEnd);
  std::vector<uint32_t> next_ending(lifetimes.size());
  for (auto i = static_cast<uint32_t>(lifetimes.size()); i-- > 0;) {
    next_ending[i] = std::exchange(first_ending[lifetimes[i].last], i);
  }
  size_t next = 0;
  for (size_t now = 0; now < std::max<size_t>(steps.size(), 1); ++now) {
    for (; next < lifetimes.size() && lifetimes[next].first <= now; ++next) begin(next);
    during(now);
    for (uint32_t ending = first_ending[now]; ending != kEnd; ending = next_ending[ending]) end(ending);
  }
}

Timeline timeline_of(const Analysis& analysis) {
  return TimelineBuilder(analysis.tensors.size()).build(analysis.main);
}

Peak find_peak(const Timeline& timeline) {
  const auto depends_on_data = [](const Lifetime& lifetime) { return lifetime.bytes.depends_on_data(); };
  if (std::ranges::none_of(timeline.lifetimes, depends_on_data)) return highest_point(timeline);

  Peak least = highest_point(resized(timeline, &Count::smallest).value_or(Timeline()));
  least.exact = false;
  const auto largest = resized(timeline, &Count::largest);
  Peak most = largest ? highest_point(*largest) : Peak{.exact = false};
  if (!most.exact) return least;
  most.at_most = std::exchange(most.bytes, least.bytes);
  most.exact = most.at_most == most.bytes;
  return most;
}

}  // namespace onnxscope
