// A minimum cut, found by augmenting the flow along shortest paths.
#pragma once

#include <cstddef>
#include <vector>

namespace onnxscope::rewrite {

class FlowNetwork {
 public:
  static constexpr size_t kSource = 0;
  static constexpr size_t kSink = 1;
  static constexpr double kUnlimited = 1e30;

  size_t add_vertex();
  void connect(size_t from, size_t to, double capacity = kUnlimited);
  /// By vertex: whether it is on the source's side. Of equally cheap cuts, it is the one nearest to the sink.
  std::vector<bool> minimum_cut();

 private:
  /// Edges 2i and 2i + 1 are each other's reverse.
  struct Edge {
    size_t to = 0;
    double room = 0;
  };

  /// By vertex: the first edge of a shortest path to the sink that has room, if there is one.
  std::vector<size_t> edges_toward_sink() const;

  std::vector<std::vector<size_t>> edges_from_ = {{}, {}};
  std::vector<Edge> edges_;
};

}  // namespace onnxscope::rewrite
