// Sizes that are given once for several models. Each applies to the models that have the dim or the tensor it names.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "lib/infer/shape_options.hpp"
#include "lib/model/graph.hpp"

namespace onnxscope {

class SharedSizes {
 public:
  explicit SharedSizes(ShapeOptions options) : options_(std::move(options)) {}

  /// Those that apply to the model. It may be called from any thread.
  ShapeOptions for_model(const Model& model);

  struct Unused {
    std::string_view option;  // "--dim"
    std::string text;
    std::string why;
  };
  /// The options with a name that none of the models so far has.
  std::vector<Unused> unused() const;

 private:
  struct Use {
    std::string_view option;
    std::string text;
    std::string name;

    auto operator<=>(const Use&) const = default;
  };

  std::vector<std::string> applicable(std::string_view option, const std::vector<std::string>& texts,
                                      const std::vector<std::string>& names, const std::vector<std::string>& dims);
  std::vector<std::string> applicable_assumptions(const std::vector<std::string>& dims);
  bool note(Use use, bool applies, const std::vector<std::string>& names);

  ShapeOptions options_;
  std::mutex mutex_;
  std::map<Use, bool> is_used_;
  std::map<std::string_view, std::set<std::string>> known_names_;  // by option
};

}  // namespace onnxscope
