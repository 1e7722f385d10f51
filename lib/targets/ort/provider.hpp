// An execution provider: what differs between the targets that ONNX Runtime places nodes for.
#pragma once

#include <optional>
#include <vector>

#include "lib/check/inspection.hpp"
#include "lib/targets/ort/kernels.hpp"
#include "lib/targets/ort/release.hpp"

namespace onnxscope::ort {

struct Claim {
  const Kernel* kernel = nullptr;
  /// Missing if the provider takes the node.
  std::optional<Refusal> refusal;
  /// It is shape arithmetic, which the provider leaves to the CPU.
  bool stays_on_host = false;
};

/// By Op::index.
using Claims = std::vector<Claim>;

class Provider {
 public:
  Provider() = default;
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  virtual ~Provider() = default;

  virtual bool is_cpu() const { return false; }
  virtual Claim claim(const Inspection& at) = 0;
  /// For what depends on the claims of several nodes.
  virtual void adjust(RuntimeGraph& /*graph*/, Claims& /*claims*/) {}
  /// A node that was taken can still fail, and then there is no fallback.
  virtual void check_taken(const Inspection& /*at*/, const Kernel* /*kernel*/) {}
};

/// Loads and optimises the graph, then offers each node to the provider and after it to the CPU.
void place(RuntimeGraph& graph, Provider& provider, const Release& release, const TargetOptions& options);

/// Sends the arithmetic that follows Shape nodes to the CPU, as DirectML and CUDA do.
void keep_shapes_on_host(RuntimeGraph& graph, Claims& claims);
/// Notes the host's share of the work on such a provider, and the copies to and from it.
void review_host_work(RuntimeGraph& graph);

/// Notes that the table is that of another release, or that nothing is certain on this one.
void review_version(RuntimeGraph& graph, const TargetOptions& options, Version table_since = kNewest);

}  // namespace onnxscope::ort
