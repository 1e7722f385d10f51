#include <doctest/doctest.h>

#include "lib/support/rare_list.hpp"
#include "lib/support/stable_list.hpp"

namespace onnxscope {

TEST_CASE("the items of a stable list keep their addresses and their order") {
  StableList<size_t> list;
  std::vector<const size_t*> addresses;
  for (size_t i = 0; i < 1000; ++i) addresses.push_back(&list.add(i));
  size_t position = 0;
  for (const size_t& item : list.items()) {
    REQUIRE((item == position && &item == addresses[position] && &item == &list[position]));
    ++position;
  }
  CHECK(position == 1000);
}

TEST_CASE("a copy of a rare list is independent") {
  RareList<int> list;
  CHECK(list.begin() == list.end());
  list.push_back(1);
  RareList<int> copy = list;
  copy.push_back(2);
  CHECK(list.size() == 1);
  CHECK(copy.back() == 2);
}

}  // namespace onnxscope
