// Rules by operator. The engine and the profiler are each handed one.
#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

#include "lib/model/graph.hpp"
#include "lib/support/hash_map.hpp"

namespace onnxscope {

inline constexpr std::string_view kMicrosoft = "com.microsoft";
inline constexpr std::string_view kOnnxMl = "ai.onnx.ml";

/// A rule serves every version of its operator, and asks for the opset where they differ.
template <typename Rule>
class RuleSet {
 public:
  using Ops = std::initializer_list<std::string_view>;

  void add(Ops ops, Rule rule) { add({}, ops, rule); }

  void add(std::string_view domain, Ops ops, Rule rule) {
    for (const std::string_view op : ops) rules_.emplace(std::pair(op, domain), rule);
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
