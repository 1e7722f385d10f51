// Rules by operator. The engine and the profiler are each handed one.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "lib/model/graph.hpp"
#include "lib/support/hash_map.hpp"

namespace onnxscope {

inline constexpr std::string_view kMicrosoft = "com.microsoft";
inline constexpr std::string_view kNchwc = "com.microsoft.nchwc";
inline constexpr std::string_view kOnnxMl = "ai.onnx.ml";
/// TensorRT finds a plugin by its name alone, so exporters differ in the domain.
inline constexpr std::array<std::string_view, 4> kTensorRtDomains = {"", "TRT", "trt", "trt.plugins"};
inline constexpr std::array<std::string_view, 2> kOpenMmLabDomains = {"mmdeploy", "mmcv"};
inline constexpr std::array<std::string_view, 3> kQonnxDomains = {"qonnx.custom_op.general", "finn.custom_op.general",
                                                                  "onnx.brevitas"};

/// A rule serves every version of its operator, and asks for the opset where they differ.
template <typename Rule>
class RuleSet {
 public:
  using Ops = std::initializer_list<std::string_view>;

  void add(Ops ops, Rule rule) { add(std::string_view(), ops, rule); }

  void add(std::string_view domain, Ops ops, Rule rule) {
    for (const std::string_view op : ops) rules_.emplace(std::pair(op, domain), rule);
  }

  void add(std::span<const std::string_view> domains, Ops ops, Rule rule) {
    for (const std::string_view domain : domains) add(domain, ops, rule);
  }

  const Rule* find(std::string_view domain, std::string_view op) const {
    const auto found = rules_.find(std::pair(op, domain));
    return found == rules_.end() ? nullptr : &found->second;
  }

  const Rule* find(const Node& node) const { return find(node.domain, node.op); }

 private:
  HashMap<std::pair<std::string_view, std::string_view>, Rule> rules_;
};

}  // namespace onnxscope
