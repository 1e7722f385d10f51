// Small operations on ASCII text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onnxscope {

std::string lower_case(std::string_view text);
/// A letter, a digit or an underscore.
bool is_word_character(char c);
/// In the glob, * stands for any text, and ? for one character.
bool matches_glob(std::string_view text, std::string_view glob);
/// An empty text has no parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);
/// The number that a text starts with, or else `fallback`.
int leading_number(std::string_view text, int fallback = 0);

}  // namespace onnxscope
