// The names that a model and its user give to dims, and the expressions that they stand for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/infer/analysis.hpp"

namespace onnxscope {

/// Whether exporters write this for a dim that they know nothing about.
bool is_placeholder(std::string_view dim_name);

class DimNames {
 public:
  explicit DimNames(Analysis& analysis) : analysis_(analysis) {}

  Scope& scope() const { return *analysis_.scope; }

  /// The symbol of that name, new if need be.
  Dim symbol(const std::string& name);
  /// A symbol that no other dim shares.
  Dim fresh_symbol(const std::string& stem);
  /// For a name that only annotations use. Dims of one name share it, unless the name is a placeholder.
  Dim opaque(const std::string& name, const Cause& cause);
  /// A symbol by its original or printed name, or else a formula over symbols that exist.
  std::optional<Dim> find(const std::string& name) const;
  /// Throws InputError with the nearest name.
  const Symbol& get(const std::string& name) const;
  std::vector<std::string> all() const;

  /// Gives a symbol a number or another formula. False if it already has a different one.
  bool bind(const Symbol* symbol, const Dim& value);
  /// With bound symbols replaced.
  Dim resolved(Dim dim) const;

 private:
  Analysis& analysis_;
  std::map<std::string, Dim> by_name_;
  std::map<std::string, Dim> opaque_by_name_;
  std::vector<std::pair<const Symbol*, Dim>> bindings_;
};

}  // namespace onnxscope
