#include <doctest/doctest.h>

#include "tests/symbolic/sandbox.hpp"

namespace onnxscope {

TEST_CASE("proofs have three answers") {
  struct Row {
    const char* claim;
    Truth truth;
    const char* given = "";
  };
  const std::vector<Row> rows = {
      {"n >= 1", Truth::Yes},
      {"n == 0", Truth::No},
      {"n == 2", Truth::Unknown},
      {"x >= 0", Truth::Unknown},
      {"2*a == 2*b + 1", Truth::No},
      {"n % 7 < 7", Truth::Yes},
      {"a % b < b", Truth::Yes},
      {"a*b >= a", Truth::Yes},
      {"(h + 1)//2 <= h", Truth::Yes},
      {"h*w % 4 == 0", Truth::Yes, "h % 2 == 0 and w % 2 == 0"},
      {"h % 2 == 0", Truth::Unknown, "h*w % 4 == 0"},
      {"a <= c", Truth::Yes, "a <= b and b <= c"},
      {"a > 1024", Truth::No, "a + b <= 1024"},
      {"a == 1 or b == 1", Truth::Yes, "a == 1 or b == 1"},
  };
  for (const Row& row : rows) {
    CAPTURE(std::string(row.claim));
    Sandbox box;
    box.require(row.given);
    CHECK(prove(box.condition(row.claim)) == row.truth);
  }
}

TEST_CASE("requirements are listed in solved form") {
  const std::vector<std::pair<const char*, const char*>> rows = {
      {"n >= 1", ""},
      {"(n - 10)//5 + 1 >= 3", "n >= 20"},
      {"n >= 10 and n >= 400 and n >= 20", "n >= 400"},
      {"n == min(n, 512) or n == 1 or min(n, 512) == 1", "n <= 512"},
      {"p + s == min(p + s, 1024) or p + s == 1", "p + s <= 1024"},
      {"2*((h + 31)//32) == (h + 15)//16 and 2*((h + 15)//16) == (h + 7)//8", "(h + 7) % 32 < 8"},
      {"2*((h + 1)//2) == h and 4*((h + 3)//4) == h", "h % 4 == 0"},
      {"(6*n) % 4 == 0", "n % 2 == 0"},
      {"n % 3 != 0", "n % 3 != 0"},
      {"n == 1 or n == 5", "n == 1 or n == 5"},
      {"(h + 7)//8 == 4*((h + 31)//32) or h <= 8", "(h + 7) % 32 < 8 or h <= 8"},
      {"n <= 9 and n >= 9", "n == 9"},
      {"n*n == 49 and n <= 100", "n <= 100; n*n == 49"},
      {"past + sequence <= total and total == past + sequence", "total == past + sequence"},
      {"4*b*n == 8*b", "n == 2"},
  };
  for (const auto& row : rows) {
    CAPTURE(std::string(row.first));
    Sandbox box;
    box.require(row.first);
    CHECK(box.constraints() == row.second);
  }
}

TEST_CASE("a requirement that cannot hold is refused") {
  Sandbox box;
  box.require("n % 4 == 0");
  CHECK_FALSE(box.scope.require(box.condition("n % 2 == 1"), {}));
  CHECK_FALSE(box.scope.require(box.condition("n < 4"), {}));
}

TEST_CASE("a supposition leaves no fact behind") {
  Sandbox box;
  {
    const Supposition supposition(box.scope);
    box.require("n <= 4");
    CHECK(prove(box.condition("n < 5")) == Truth::Yes);
    CHECK(supposition.new_constraints().size() == 1);
  }
  CHECK(prove(box.condition("n < 5")) == Truth::Unknown);
  CHECK(box.constraints().empty());
}

TEST_CASE("a symbol's bounds may be formulas") {
  Sandbox box;
  const Expr count = box.expr("h*w");
  const Expr kept = box.scope.declare({.name = "kept", .kind = SymbolKind::Data, .min = 0, .max = count});
  CHECK(min(kept, count) == kept);
  CHECK(prove(kept >= 1) == Truth::Unknown);
}

}  // namespace onnxscope
