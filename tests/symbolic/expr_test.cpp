#include <doctest/doctest.h>

#include "lib/support/checked.hpp"
#include "tests/symbolic/sandbox.hpp"

namespace onnxscope {

TEST_CASE("expressions simplify") {
  struct Row {
    std::string before;
    std::string after;
    std::string given;
  };
  const std::vector<Row> rows = {
      {"b + a - b + 2*a", "3*a"},
      {"(a + 1)*(a - 1)", "a*a - 1"},
      {"(((((h + 1)//2 + 1)//2 + 1)//2 + 1)//2 + 1)//2", "(h + 31)//32"},
      {"(h - 3)//2 + 1", "(h - 1)//2"},
      {"(6*x + 3)//4", "(3*x + 1)//2"},
      {"(2*(x//2))//5", "(2*(x//2))//5"},
      {"x//-2", "(-x)//2"},
      {"(a*b*768)//(a*64)", "12*b"},
      {"(a*b + a*c)//(b + c)", "a"},
      {"(a*b + 1)//b", "a + 1//b"},
      {"h % 32", "h % 32"},
      {"(h % 32) % 8", "h % 8"},
      {"(7 - h % 7) % 7 + h", "7*((h + 6)//7)"},
      {"a % b", "a % b"},
      {"(3*h)//4", "(3*h)//4"},
      {"(10 - n)//3", "(10 - n)//3"},
      {"(n + 1)//2 + n//2", "n"},
      {"(h + 31)//32", "h//32", "h % 32 == 0"},
      {"2*((h + 31)//32)", "h//16", "h % 32 == 0"},
      {"2*((h + 31)//32)", "(h + 15)//16", "(h + 7) % 32 < 8"},
      {"(96*(h//4)*(w//4))//(4*(h//8)*(w//8))", "96", "h % 8 == 0 and w % 8 == 0"},
      {"b*(a//b)", "a", "a % b == 0"},
      {"(n + 511)//512", "1", "n <= 512"},
      {"min(n, 512)", "n", "n <= 512"},
      {"min(p + s, 1024) - min(p, 1024)", "s", "p + s <= 1024"},
      {"min(h, 7*((h + 6)//7))", "h"},
      {"max(a + b - 3, 0) + min(a + b, 3)", "a + b"},
      {"min(min(a, 5), min(b, 3))", "min(min(a, b), 3)"},
      {"max(a*b, b)", "a*b"},
      {"broadcast(n, min(n, 512))", "n"},
      {"broadcast(b, broadcast(a, b))", "broadcast(a, b)"},
      {"broadcast(a, b + 1)", "b + 1"},
      {"total - past", "sequence", "total == past + sequence"},
  };
  for (const Row& row : rows) {
    CAPTURE(row.before);
    Sandbox box;
    box.require(row.given);
    CHECK(to_string(simplify(box.expr(row.before))) == row.after);
  }
}

TEST_CASE("equal forms are one object, whatever the order of construction") {
  const Sandbox box;
  CHECK(box.expr("(w + 1)*(h + 2)") == box.expr("2 + h + h*w + 2*w"));
  CHECK(box.expr("max(a, b)") == box.expr("max(b, a)"));
}

TEST_CASE("arithmetic that does not fit throws") {
  const Sandbox box;
  CHECK_THROWS_AS(Expr(INT64_MAX) + 1, Unknown);
  CHECK_THROWS_AS(box.expr("4000000000*n") * box.expr("4000000000*n"), Unknown);
  CHECK_THROWS_AS(floor_div(box.expr("n"), 0), Unknown);
  CHECK_THROWS_AS(floor_div(INT64_MIN, -1), Unknown);
  Expr growing = box.expr("a + b + c + d");
  CHECK_THROWS_AS(
      [&] {
        for (int i = 0; i < 6; ++i) growing *= growing;
      }(),
      Unknown);
}

TEST_CASE("names become distinct Python identifiers") {
  Scope scope;
  CHECK(to_string(scope.declare_input("p2o.DynamicDimension.0")) == "p2o_DynamicDimension_0");
  CHECK(to_string(scope.declare_input("p2o DynamicDimension 0")) == "p2o_DynamicDimension_0_2");
  CHECK(to_string(scope.declare_input("in")) == "in_");
  CHECK(to_string(scope.declare_input("max")) == "max_");
  CHECK(to_string(scope.declare_input("2d")) == "dim_2d");
}

TEST_CASE("parse errors say what and where") {
  const Sandbox box;
  CHECK_THROWS_WITH(box.expr("a +"), "expected a number or a name at column 4 of \"a +\"");
  CHECK_THROWS_WITH(box.expr("a/2"), doctest::Contains("division is written //"));
  CHECK_THROWS_WITH(box.condition("a = 2"), doctest::Contains("equality is written =="));
  CHECK_THROWS_WITH(box.condition("a + 2"), doctest::Contains("expected a comparison"));
  CHECK_THROWS_WITH(box.expr("99999999999999999999"), doctest::Contains("64-bit"));
  CHECK_THROWS_WITH(box.expr(std::string(100000, '(')), doctest::Contains("too deeply nested"));
}

}  // namespace onnxscope
