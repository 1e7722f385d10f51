#pragma once

#include <doctest/doctest.h>

#include <string>

#include "lib/symbolic/parser.hpp"
#include "lib/symbolic/printer.hpp"
#include "lib/symbolic/scope.hpp"

namespace onnxscope {

/// A scope that is spoken to in text. A new name is an input dim, except x, y and z, which are any integer.
struct Sandbox {
  Scope scope;
  NameResolver resolve = [this](const std::string& name) {
    if (const Symbol* known = scope.find(name)) return known->atom->expr;
    const bool any_integer = name == "x" || name == "y" || name == "z";
    return any_integer ? scope.declare({.name = name}) : scope.declare_input(name);
  };

  Expr expr(const std::string& text) const { return parse_expr(text, resolve); }
  Condition condition(const std::string& text) const { return parse_condition(text, resolve); }

  void require(const std::string& text) {
    if (!text.empty()) REQUIRE(scope.require(condition(text), {}));
  }

  std::string constraints() {
    std::string text;
    for (const Constraint& constraint : scope.essential_constraints()) {
      text += (text.empty() ? "" : "; ") + to_string(constraint.holds);
    }
    return text;
  }
};

}  // namespace onnxscope
