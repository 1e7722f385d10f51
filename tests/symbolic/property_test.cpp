// Seeded random trees against a naive evaluator that shares no code with the library.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "tests/symbolic/sandbox.hpp"

namespace onnxscope {
namespace {

using Point = std::array<int64_t, 3>;
constexpr std::array kNames = {"a", "b", "x"};  // two sizes, and one integer of either sign

/// An expression as text, with its value at every point of the grid.
struct Tree {
  std::string text;
  std::vector<int64_t> values;
};

int64_t naive_floor_div(int64_t a, int64_t b) {
  return static_cast<int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
}

class Generator {
 public:
  Generator(unsigned seed, int symbol_count) : random_(seed), symbol_count_(symbol_count) {
    for (int64_t i = 0; i < 120; ++i) grid_.push_back({i < 70 ? i + 1 : pick(1, 6), pick(1, 9), pick(-12, 12)});
  }

  const std::vector<Point>& grid() const { return grid_; }
  int64_t pick(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }

  Tree tree(int depth) {
    if (depth == 0) return pick(0, 2) == 0 ? constant(pick(-4, 9)) : symbol(pick(0, symbol_count_ - 1));
    const Tree left = tree(depth - 1);
    const int64_t choice = pick(0, 8);
    const Tree right = choice < 6 ? tree(static_cast<int>(pick(0, depth - 1))) : divisor();
    switch (choice) {
      case 0:
      case 1: return combine("(", left, " + ", right, std::plus());
      case 2: return combine("(", left, " - ", right, std::minus());
      case 3: return combine("(", left, "*", tree(0), std::multiplies());
      case 4: return combine("min(", left, ", ", right, [](int64_t p, int64_t q) { return std::min(p, q); });
      case 5: return combine("max(", left, ", ", right, [](int64_t p, int64_t q) { return std::max(p, q); });
      case 6:
        return combine("(", left, " % ", right, [](int64_t p, int64_t q) { return p - q * naive_floor_div(p, q); });
      default: return combine("(", left, "//", right, naive_floor_div);
    }
  }

  Tree condition(int depth) {
    const Tree left = tree(depth);
    const Tree right = tree(static_cast<int>(pick(0, 1)));
    switch (pick(0, 5)) {
      case 0:
      case 1: return combine("(", left, " == ", right, std::equal_to());
      case 2: return combine("(", left, " != ", right, std::not_equal_to());
      case 3: return combine("(", left, " <= ", right, std::less_equal());
      case 4: return combine("(", left, " > ", right, std::greater());
      default: return combine("(", condition(depth), " or ", condition(1), std::logical_or());
    }
  }

 private:
  Tree constant(int64_t value) const {
    return {.text = '(' + std::to_string(value) + ')', .values = std::vector(grid_.size(), value)};
  }

  Tree symbol(int64_t index) const {
    Tree leaf{.text = kNames.at(index)};
    for (const Point& point : grid_) leaf.values.push_back(point.at(index));
    return leaf;
  }

  Tree divisor() {
    if (symbol_count_ > 1 && pick(0, 4) == 0) return combine("(", symbol(1), " + ", constant(pick(0, 1)), std::plus());
    return constant(pick(0, 9) == 0 ? -3 : pick(2, 8));
  }

  static Tree combine(const char* open, Tree left, const char* middle, const Tree& right, auto operation) {
    left.text = open + left.text + middle + right.text + ')';
    std::ranges::transform(left.values, right.values, left.values.begin(), operation);
    return left;
  }

  std::mt19937 random_;
  int symbol_count_;
  std::vector<Point> grid_;
};

Bindings at(const Sandbox& box, const Point& point) {
  Bindings bindings;
  for (size_t i = 0; i < kNames.size(); ++i) bindings.emplace_back(box.expr(kNames.at(i)).as_symbol(), point.at(i));
  return bindings;
}

Truth truth_of(int64_t value) {
  return value != 0 ? Truth::Yes : Truth::No;
}

void check_expression(const Sandbox& box, const Generator& generator, const Tree& tree,
                      const std::vector<bool>& valid) {
  CAPTURE(tree.text);
  const Expr e = box.expr(tree.text);
  const Expr simple = simplify(e);
  const std::string printed = to_string(simple);
  CAPTURE(printed);
  const Expr reparsed = box.expr(printed);
  for (size_t i = 0; i < valid.size(); ++i) {
    if (!valid[i]) continue;
    const Bindings point = at(box, generator.grid()[i]);
    const int64_t expected = tree.values[i];
    const bool right = evaluate(e, point) == expected && evaluate(simple, point) == expected &&
                       evaluate(reparsed, point) == expected && bounds(e).contains(expected) &&
                       congruence(e).contains(expected);
    if (!right) FAIL("wrong at point ", i, ", where the value is ", expected);
  }
  CHECK(prove(equal(reparsed, simple)) != Truth::No);
}

void check_condition(const Sandbox& box, const Generator& generator, const Tree& claim,
                     const std::vector<bool>& valid) {
  CAPTURE(claim.text);
  const Condition condition = box.condition(claim.text);
  const Condition reparsed = box.condition(to_string(reduce(condition)));
  const Expr as_number = indicator(condition);
  for (size_t i = 0; i < valid.size(); ++i) {
    if (!valid[i]) continue;
    const Bindings point = at(box, generator.grid()[i]);
    const bool right =
        evaluate(reparsed, point) == truth_of(claim.values[i]) && evaluate(as_number, point) == claim.values[i];
    if (!right) FAIL("wrong at point ", i, ": ", to_string(reparsed));
  }
}

}  // namespace

TEST_CASE("value, bounds, congruence and printed text agree with a naive evaluator") {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    Generator generator(seed, 1 + static_cast<int>(seed % 3));
    const Sandbox box;
    const std::vector everywhere(generator.grid().size(), true);
    check_expression(box, generator, generator.tree(4), everywhere);
    check_condition(box, generator, generator.condition(3), everywhere);
  }
}

TEST_CASE("the listed constraints mean what was required, and reasoning from them is sound") {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    Generator generator(seed, 1 + static_cast<int>(seed % 3));
    Sandbox box;
    std::vector valid(generator.grid().size(), true);
    std::string required;
    bool satisfiable = true;
    for (int i = 0; i < 3 && satisfiable; ++i) {
      const Tree requirement = generator.condition(2);
      required += requirement.text + "; ";
      for (size_t p = 0; p < valid.size(); ++p) valid[p] = valid[p] && requirement.values[p] != 0;
      satisfiable = box.scope.require(box.condition(requirement.text), {});
    }
    CAPTURE(required);
    if (!satisfiable) {
      CHECK(std::ranges::count(valid, true) == 0);
      continue;
    }
    Condition listed;
    for (const Constraint& constraint : box.scope.essential_constraints()) listed = listed && constraint.holds;
    for (size_t p = 0; p < valid.size(); ++p) {
      const Truth truth = evaluate(listed, at(box, generator.grid()[p]));
      if (truth != truth_of(valid[p] ? 1 : 0)) FAIL("wrong at point ", p, ": ", to_string(listed));
    }
    check_expression(box, generator, generator.tree(3), valid);
    check_condition(box, generator, generator.condition(2), valid);
  }
}

}  // namespace onnxscope
