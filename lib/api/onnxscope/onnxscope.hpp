// onnxscope as a library: shapes, costs and placement of an ONNX model, as plain data.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef __GNUC__
#define ONNXSCOPE_API __attribute__((visibility("default")))
#else
#define ONNXSCOPE_API
#endif

namespace onnxscope::api {

/// A file or an option that cannot be used. The message names the cause.
class ONNXSCOPE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Each entry is written as on the command line.
struct Sizes {
  std::vector<std::string> shapes;       // "image:1x3x224x224"
  std::vector<std::string> dims;         // "batch=8"
  std::vector<std::string> values;       // "sr=16000"
  std::vector<std::string> assumptions;  // "total == past + sequence"
};

/// A dim or a count.
struct Quantity {
  /// Python over the input symbols, such as "(height + 1)//2".
  std::string formula;
  /// If it is the same at every size, and fits.
  std::optional<std::int64_t> number;
};

struct Tensor {
  std::string name;
  /// "float" or "int64"; empty if it is not known.
  std::string dtype;
  /// Missing if the rank is not known.
  std::optional<std::vector<Quantity>> shape;
};

/// What cannot be counted exactly is missing.
struct Costs {
  std::optional<Quantity> macs;
  Quantity params;
  std::optional<Quantity> peak_activation_bytes;
};

struct Finding {
  std::string rule;
  /// "supported" for a note; else "uncertain", "fallback" or "rejected".
  std::string status;
  /// Empty for the whole model.
  std::string node;
  std::string message;
  std::string remedy;
};

struct Verdict {
  /// "pass", "uncertain" or "fail". A fallback fails.
  std::string verdict;
  std::vector<Finding> findings;
};

/// One object is for one thread at a time. Each member may throw Error.
class ONNXSCOPE_API Model {
 public:
  explicit Model(const std::filesystem::path& path, const Sizes& sizes = {});
  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model();

  /// Why the model cannot run at these sizes, if that is proved.
  std::optional<std::string> failure() const;
  /// The inputs and the node outputs of the main graph, in execution order.
  std::vector<Tensor> tensors() const;
  /// What the input sizes must meet, such as "height % 32 == 0".
  std::vector<std::string> constraints() const;
  Costs costs() const;
  /// `target` is "dla", "hlsl@5.4" or the path of a target file, which can set the other options.
  Verdict check(const std::string& target) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace onnxscope::api
