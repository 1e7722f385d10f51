#include "lib/profile/memory.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "lib/profile/cost_rule.hpp"

namespace onnxscope {
namespace {

class TimelineBuilder {
 public:
  Timeline build(const Run& main) {
    add_run(main);
    return std::move(timeline_);
  }

 private:
  void begin(const Tensor* tensor) {
    if (tensor == nullptr || tensor->value.origin == Origin::Constants || positions_.contains(tensor)) return;
    auto bytes = byte_size(tensor->value);
    if (!bytes) {
      timeline_.unsized.push_back(tensor);
      return;
    }
    const size_t now = timeline_.steps.size();
    positions_.emplace(tensor, timeline_.lifetimes.size());
    timeline_.lifetimes.push_back({.tensor = tensor, .bytes = std::move(*bytes), .first = now, .last = now});
  }

  void use(const std::vector<const Tensor*>& tensors, size_t position) {
    for (const Tensor* tensor : tensors) {
      const auto found = positions_.find(tensor);
      if (found == positions_.end()) continue;
      size_t& last = timeline_.lifetimes[found->second].last;
      last = std::max(last, position);
    }
  }

  void add_run(const Run& run) {
    for (const Tensor* input : run.inputs) begin(input);
    for (const Step* step : run.steps) {
      for (const Run& body : step->bodies) add_run(body);
      const size_t now = timeline_.steps.size();
      // A loop reads its inputs on every trip. A branch or a function is done with them when its body is.
      const bool hands_over = !step->bodies.empty() && !step->is("Loop") && !step->is("Scan");
      if (!hands_over) {
        use(step->inputs, now);
        use(step->captures, now);
      }
      for (const Tensor* output : step->outputs) begin(output);
      timeline_.steps.push_back(step);
    }
    use(run.outputs, std::max<size_t>(timeline_.steps.size(), 1) - 1);
  }

  Timeline timeline_;
  std::unordered_map<const Tensor*, size_t> positions_;
};

/// Calls `begin` and `end` with the index of each lifetime, and `during` with each position in between.
void replay(const Timeline& timeline, const auto& begin, const auto& during, const auto& end) {
  std::vector<std::vector<size_t>> endings(timeline.steps.size() + 1);
  size_t next = 0;
  for (size_t now = 0; now < std::max<size_t>(timeline.steps.size(), 1); ++now) {
    for (; next < timeline.lifetimes.size() && timeline.lifetimes[next].first <= now; ++next) {
      begin(next);
      endings[timeline.lifetimes[next].last].push_back(next);
    }
    during(now);
    std::ranges::for_each(endings[now], end);
  }
}

class Arena {
 public:
  Wide size() const { return size_; }

  Wide allocate(Wide bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [room, offset] = *fit;
      remove_gap(offset);
      if (room > bytes) add_gap(offset + bytes, room - bytes);
      return offset;
    }
    Wide offset = size_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
      offset = gaps_.rbegin()->first;
      remove_gap(offset);
    }
    size_ = offset + bytes;
    return offset;
  }

  void release(Wide offset, Wide bytes) {
    if (gaps_.contains(offset + bytes)) bytes += remove_gap(offset + bytes);
    if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
      --before;
      if (before->first + before->second == offset) {
        offset = before->first;
        bytes += remove_gap(offset);
      }
    }
    add_gap(offset, bytes);
  }

 private:
  void add_gap(Wide offset, Wide bytes) {
    gaps_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  Wide remove_gap(Wide offset) {
    const Wide bytes = gaps_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<Wide, Wide> gaps_;
  std::set<std::pair<Wide, Wide>> by_size_;
  Wide size_ = 0;
};

}  // namespace

Timeline Timeline::with(const Bindings& bindings) const {
  Timeline bound = *this;
  for (Lifetime& lifetime : bound.lifetimes) lifetime.bytes = lifetime.bytes.with(bindings);
  return bound;
}

std::optional<Timeline> Timeline::at_limit() const {
  if (!unsized.empty()) return std::nullopt;
  Timeline largest = *this;
  for (Lifetime& lifetime : largest.lifetimes) {
    const auto limit = lifetime.bytes.limit();
    if (!limit) return std::nullopt;
    lifetime.bytes = Count::of(*limit);
  }
  return largest;
}

Timeline timeline_of(const Analysis& analysis) {
  return TimelineBuilder().build(analysis.main);
}

Peak find_peak(const Timeline& timeline) {
  const auto& lifetimes = timeline.lifetimes;
  std::vector<double> weights;
  weights.reserve(lifetimes.size());
  for (const Lifetime& lifetime : lifetimes) weights.push_back(lifetime.bytes.weight());

  size_t position = 0;
  double heaviest = -1;
  double load = 0;
  const auto note_highest = [&](size_t now) {
    if (load > heaviest) position = now;
    heaviest = std::max(heaviest, load);
  };
  replay(timeline, [&](size_t i) { load += weights[i]; }, note_highest, [&](size_t i) { load -= weights[i]; });

  Peak peak{.exact = timeline.unsized.empty(), .step = timeline.steps.empty() ? nullptr : timeline.steps[position]};
  for (const Lifetime& lifetime : lifetimes) {
    if (lifetime.first > position || lifetime.last < position) continue;
    peak.bytes += lifetime.bytes;
    peak.live.push_back(lifetime);
  }
  std::ranges::stable_sort(peak.live, std::greater(), [](const Lifetime& lifetime) { return lifetime.bytes.weight(); });

  Count live;
  const auto begin = [&](size_t i) {
    if (peak.exact) live += lifetimes[i].bytes;
  };
  const auto end = [&](size_t i) {
    if (peak.exact) live -= lifetimes[i].bytes;
  };
  replay(timeline, begin, [&](size_t /*now*/) { peak.exact = peak.exact && peak.bytes.covers(live); }, end);
  return peak;
}

std::optional<Wide> plan_arena(const Timeline& timeline) {
  if (!timeline.unsized.empty()) return std::nullopt;
  std::vector<Wide> sizes;
  for (const Lifetime& lifetime : timeline.lifetimes) {
    // A plan is made before the data is seen, so it must leave room for the most that it can produce.
    const auto largest = lifetime.bytes.largest();
    const auto bytes = largest ? largest->number() : std::nullopt;
    if (!bytes) return std::nullopt;
    sizes.push_back((*bytes + kArenaAlignment - 1) / kArenaAlignment * kArenaAlignment);
  }
  Arena arena;
  std::vector<Wide> offsets(sizes.size());
  const auto begin = [&](size_t i) {
    if (sizes[i] > 0) offsets[i] = arena.allocate(sizes[i]);
  };
  const auto end = [&](size_t i) {
    if (sizes[i] > 0) arena.release(offsets[i], sizes[i]);
  };
  replay(timeline, begin, [](size_t /*now*/) {}, end);
  return arena.size();
}

}  // namespace onnxscope
