#include "lib/targets/ort/cpu/cpu.hpp"

#include "lib/targets/ort/provider.hpp"
#include "lib/targets/ort/rules.hpp"

namespace onnxscope::ort {
namespace {

class Cpu : public Provider {
 public:
  explicit Cpu(Version version) : kernels_(cpu_kernels(version)) {}

  bool is_cpu() const override { return true; }

  Claim claim(const Inspection& at) override {
    if (const Kernel* kernel = kernels_.find(at.op())) return {.kernel = kernel};
    return {.refusal = kernels_.why_not(at.op())};
  }

 private:
  Kernels kernels_;
};

void place_on_cpu(RuntimeGraph& graph, const TargetOptions& options) {
  const Release release = Release::of(Version::parse(options.runtime_version));
  Cpu cpu(release.version);
  place(graph, cpu, release, options);
}

}  // namespace

const DataTable& cpu_table() {
  static const DataTable kTable(
#include "lib/targets/ort/cpu/kernels.tsv.inc"
  );
  return kTable;
}

Kernels cpu_kernels(Version version) {
  return {cpu_table(), "the CPU", version};
}

Runtime runtime() {
  return {.name = "cpu",
          .summary = "ONNX Runtime's CPU provider",
          .versions = "1.6 to 1.30",
          .default_version = "1.30",
          .has_plugins = true,
          .rules = kRules,
          .describe = [](TargetOptions& options) { return "ONNX Runtime " + options.runtime_version + " on the CPU"; },
          .place = place_on_cpu,
          .review = [](RuntimeGraph& graph, const TargetOptions& options) { review_version(graph, options); }};
}

}  // namespace onnxscope::ort
