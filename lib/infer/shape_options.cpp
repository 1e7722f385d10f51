#include "lib/infer/shape_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r\n") {
  const size_t first = text.find_first_not_of(unwanted);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(unwanted) - first + 1);
}

std::vector<std::string_view> split_at_outer_commas(std::string_view text) {
  std::vector<std::string_view> pieces;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '[' || text[i] == '(') ++depth;
    if (text[i] == ']' || text[i] == ')') --depth;
    if (text[i] != ',' || depth > 0) continue;
    pieces.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

std::vector<std::string> split_at_x(std::string_view text, const std::vector<std::string>& words) {
  std::vector<std::string> entries;
  while (true) {
    size_t end = std::min(text.find('x'), text.size());
    for (const std::string& word : words) {
      const bool is_entry = text.starts_with(word) && (text.size() == word.size() || text[word.size()] == 'x');
      if (is_entry) end = std::max(end, word.size());
    }
    entries.emplace_back(trimmed(text.substr(0, end)));
    if (end == text.size()) return entries;
    text.remove_prefix(end + 1);
  }
}

void parse_entries(NamedList& list, std::string_view text, const std::vector<std::string>& words) {
  const size_t open = text.starts_with('(') ? 0 : text.find('[');
  const bool bracketed = open != std::string_view::npos && (text.ends_with(']') || text.ends_with(')'));
  if (bracketed) {
    if (open > 0) {
      const auto dtype = parse_data_type(text.substr(0, open));
      if (!dtype) throw InputError(fmt::format("'{}' is not an element type", text.substr(0, open)));
      list.dtype = *dtype;
    }
    text = trimmed(text.substr(open + 1, text.size() - open - 2), " ,");
  }
  if ((bracketed && text.empty()) || text == "scalar") return;
  const auto pieces = split_at_outer_commas(text);
  if (pieces.size() == 1 && !bracketed) {
    list.entries = split_at_x(text, words);
  } else {
    for (const std::string_view piece : pieces) list.entries.emplace_back(trimmed(piece));
  }
  if (std::ranges::any_of(list.entries, &std::string::empty)) throw InputError("an entry is missing");
}

}  // namespace

std::vector<NamedList> parse_named_lists(std::string_view text, const std::vector<std::string>& words) {
  // A piece with a separator starts a list, and the pieces without one continue it. Before the first, they
  // are part of a name with commas in it.
  std::vector<std::string> groups;
  const auto has_name = [](std::string_view piece) { return piece.find_first_of(":=") != std::string_view::npos; };
  for (const std::string_view piece : split_at_outer_commas(text)) {
    if (groups.empty() || (has_name(piece) && has_name(groups.back()))) {
      groups.emplace_back(piece);
    } else {
      groups.back() += ',' + std::string(piece);
    }
  }
  std::vector<NamedList> lists;
  for (const std::string_view group : groups) {
    const size_t separator = group.find_last_of(":=");
    NamedList& list = lists.emplace_back();
    if (separator != std::string_view::npos) list.name = trimmed(group.substr(0, separator), " '\"");
    parse_entries(list, trimmed(group.substr(separator + 1)), words);
  }
  return lists;
}

}  // namespace onnxscope
