#include "lib/support/strings.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace onnxscope {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  if (!text.empty()) parts.reserve(std::ranges::count(text, separator.front()) + 1);
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + separator.size(), text.size()));
  }
  return parts;
}

int leading_number(std::string_view text, int fallback) {
  std::from_chars(text.data(), text.data() + text.size(), fallback);
  return fallback;
}

bool matches_glob(std::string_view text, std::string_view glob) {
  // On a mismatch, the last * takes one more character.
  size_t after_star = std::string_view::npos;
  size_t taken_up_to = 0;
  size_t next = 0;
  for (size_t at = 0; at < text.size();) {
    if (next < glob.size() && glob[next] == '*') {
      after_star = ++next;
      taken_up_to = at;
    } else if (next < glob.size() && (glob[next] == '?' || glob[next] == text[at])) {
      ++next;
      ++at;
    } else if (after_star != std::string_view::npos) {
      next = after_star;
      at = ++taken_up_to;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', next) == std::string_view::npos;
}

}  // namespace onnxscope
