#include "lib/symbolic/parser.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <variant>

#include "lib/support/checked.hpp"
#include "lib/support/strings.hpp"

namespace onnxscope {
namespace {

constexpr int kMaxNesting = 200;

/// Recursive descent. A parenthesis may hold a number or a condition, so every level returns either.
class Parser {
 public:
  Parser(std::string_view text, const NameResolver& resolve) : text_(text), resolve_(resolve) {}

  template <typename Result>
  Result whole() {
    try {
      const Parsed parsed = disjunction();
      if (!rest().empty()) fail(rest().starts_with('/') ? "division is written //" : "expected an operator");
      return as<Result>(parsed);
    } catch (const Unknown& error) {
      fail(error.what());
    }
  }

 private:
  using Parsed = std::variant<Expr, Condition>;

  [[noreturn]] void fail(std::string_view problem) const {
    throw ParseError(fmt::format("{} at column {} of \"{}\"", problem, position_ + 1, text_));
  }

  template <typename Result>
  Result as(const Parsed& parsed) const {
    if (const auto* result = std::get_if<Result>(&parsed)) return *result;
    fail(std::is_same_v<Result, Expr> ? "expected a size, not a comparison,"
                                      : "expected a comparison such as == or <=");
  }

  std::string_view rest() {
    while (position_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[position_])) != 0) ++position_;
    return text_.substr(position_);
  }

  std::string_view next_word() {
    const std::string_view ahead = rest();
    size_t length = 0;
    while (length < ahead.size() && is_word_character(ahead[length])) ++length;
    return ahead.substr(0, length);
  }

  bool accept(std::string_view token) {
    const bool found = is_word_character(token.front()) ? next_word() == token : rest().starts_with(token);
    if (found) position_ += token.size();
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("expected '{}'", token));
  }

  Parsed disjunction() {
    Parsed left = conjunction();
    while (accept("or")) left = as<Condition>(left) || as<Condition>(conjunction());
    return left;
  }

  Parsed conjunction() {
    Parsed left = comparison();
    while (accept("and")) left = as<Condition>(left) && as<Condition>(comparison());
    return left;
  }

  std::string_view relation() {
    for (const std::string_view token : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (accept(token)) return token;
    }
    if (rest().starts_with('=')) fail("equality is written ==");
    return {};
  }

  static Condition related(const Expr& a, std::string_view token, const Expr& b) {
    if (token == "==") return equal(a, b);
    if (token == "!=") return unequal(a, b);
    if (token == "<=") return a <= b;
    if (token == ">=") return a >= b;
    return token == "<" ? a < b : a > b;
  }

  /// Comparisons chain, as in `1 <= n <= 512`.
  Parsed comparison() {
    Parsed left = sum();
    std::string_view token = relation();
    if (token.empty()) return left;
    Condition chain;
    for (; !token.empty(); token = relation()) {
      const Parsed right = sum();
      chain = chain && related(as<Expr>(left), token, as<Expr>(right));
      left = right;
    }
    return chain;
  }

  Parsed sum() {
    Parsed left = term();
    while (true) {
      if (accept("+")) {
        left = as<Expr>(left) + as<Expr>(term());
      } else if (accept("-")) {
        left = as<Expr>(left) - as<Expr>(term());
      } else {
        return left;
      }
    }
  }

  Parsed term() {
    Parsed left = factor();
    while (true) {
      if (accept("*")) {
        left = as<Expr>(left) * as<Expr>(factor());
      } else if (accept("//")) {
        left = floor_div(as<Expr>(left), as<Expr>(factor()));
      } else if (accept("%")) {
        left = mod(as<Expr>(left), as<Expr>(factor()));
      } else {
        return left;
      }
    }
  }

  Parsed factor() {
    if (++depth_ > kMaxNesting) fail("too deeply nested");
    Parsed result;
    if (accept("-")) {
      result = -as<Expr>(factor());
    } else if (accept("(")) {
      result = disjunction();
      expect(")");
    } else {
      result = word();
    }
    --depth_;
    return result;
  }

  Expr word() {
    const std::string name(next_word());
    if (name.empty()) fail("expected a number or a name");
    if (std::isdigit(static_cast<unsigned char>(name.front())) != 0) {
      int64_t value = 0;
      const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), value);
      if (error != std::errc() || end != name.data() + name.size()) fail("expected a 64-bit integer");
      position_ += name.size();
      return value;
    }
    position_ += name.size();
    if (name != "min" && name != "max" && name != "broadcast") return resolve_(name);
    expect("(");
    const auto a = as<Expr>(sum());
    expect(",");
    const auto b = as<Expr>(sum());
    expect(")");
    if (name == "broadcast") return broadcast(a, b);
    return name == "min" ? min(a, b) : max(a, b);
  }

  std::string_view text_;
  const NameResolver& resolve_;
  size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace

Expr parse_expr(std::string_view text, const NameResolver& resolve) {
  return Parser(text, resolve).whole<Expr>();
}

Condition parse_condition(std::string_view text, const NameResolver& resolve) {
  return Parser(text, resolve).whole<Condition>();
}

}  // namespace onnxscope
