// Reads requirements, and checks each call against its predicate's parameters.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "lib/check/predicates/requirement.hpp"
#include "lib/support/error.hpp"
#include "lib/support/strings.hpp"

namespace onnxscope {
namespace {

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<TensorSelection> parse_tensors(std::string_view text) {
  using enum TensorSelection::Kind;
  if (text == "inputs" || text == "all") return TensorSelection{.kind = text == "all" ? All : Inputs};
  const bool is_output = text.starts_with("out");
  const auto index = parse_number<size_t>(text.substr(is_output ? 3 : 0));
  return index ? std::optional(TensorSelection{.kind = is_output ? Output : Input, .index = *index}) : std::nullopt;
}

/// "max_rank(TENSOR, INTEGER)"
std::string signature_of(const Predicate& predicate) {
  constexpr std::array kNames = {"TENSOR", "INTEGER", "TYPE", "NAME", "VALUE"};
  std::vector<std::string_view> parameters;
  for (const Parameter parameter : predicate.parameters)
    parameters.emplace_back(kNames.at(static_cast<size_t>(parameter)));
  return fmt::format("{}({}{})", predicate.name, fmt::join(parameters, ", "), predicate.is_variadic ? "..." : "");
}

Argument parse_argument(std::string_view text, Parameter parameter, const Predicate& predicate) {
  const auto checked = [&](const auto& parsed, std::string_view expected) {
    if (!parsed) throw InputError(fmt::format("in {}, '{}' is not {}", signature_of(predicate), text, expected));
    return *parsed;
  };
  Argument argument{.text = std::string(text), .number = parse_number<double>(text)};
  if (parameter == Parameter::Integer) argument.integer = checked(parse_number<int64_t>(text), "an integer");
  if (parameter == Parameter::Type) argument.type = checked(parse_data_type(text), "a type such as float16");
  if (parameter == Parameter::Tensors) {
    argument.tensors =
        checked(parse_tensors(text), "a tensor; write 0 for the first input, out0 for the first output, inputs or all");
  }
  return argument;
}

class RequirementParser {
 public:
  RequirementParser(std::string_view text, const Vocabulary& vocabulary) : rest_(text), vocabulary_(vocabulary) {}

  Requirements parse() {
    Requirements requirements;
    while (!at_end()) {
      requirements.push_back(requirement());
      if (!at_end()) expect_symbol(';', "';', 'or' or 'because'");
    }
    return requirements;
  }

 private:
  Requirement requirement() {
    Requirement result;
    if (!vocabulary_.labels.empty()) result.label = label();
    do {
      result.alternatives.push_back(call());
    } while (accept_word("or"));
    if (accept_word("because")) {
      expect_symbol('"', "an explanation in double quotes");
      result.explanation = take(std::min(rest_.find('"'), rest_.size()));
      expect_symbol('"', "the closing double quote");
    }
    return result;
  }

  std::string_view label() {
    const std::string_view given = word("a label");
    const auto found = std::ranges::find(vocabulary_.labels, given);
    if (found == vocabulary_.labels.end()) throw InputError(fmt::format("there is no label '{}'", given));
    expect_symbol(':', "':'");
    return *found;
  }

  Requirement::Call call() {
    const Predicate& predicate = find_predicate(word("a predicate"));
    std::vector<std::string_view> words;
    expect_symbol('(', "'('");
    while (!accept_symbol(')')) {
      if (!words.empty()) expect_symbol(',', "',' or ')'");
      words.push_back(word("an argument"));
    }
    const size_t expected = predicate.parameters.size();
    if (words.size() < expected || (words.size() > expected && !predicate.is_variadic)) {
      throw InputError(
          fmt::format("{} has the wrong number of arguments; write {}", predicate.name, signature_of(predicate)));
    }
    Requirement::Call result{.predicate = &predicate};
    for (size_t i = 0; i < words.size(); ++i) {
      result.arguments.push_back(parse_argument(words[i], predicate.parameters[std::min(i, expected - 1)], predicate));
    }
    return result;
  }

  const Predicate& find_predicate(std::string_view name) const {
    std::vector<const Predicates*> lists = {&common_predicates()};
    if (vocabulary_.predicates != nullptr) lists.push_back(vocabulary_.predicates);
    for (const Predicates* list : lists) {
      if (const auto found = std::ranges::find(*list, name, &Predicate::name); found != list->end()) return *found;
    }
    std::vector<std::string> names;
    for (const Predicates* list : lists) {
      for (const Predicate& predicate : *list) names.emplace_back(predicate.name);
    }
    throw InputError(fmt::format("there is no predicate '{}'; {}", name, suggest(name, names)));
  }

  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  bool at_end() {
    take(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  size_t word_length() {
    const auto is_part = [](char c) { return is_word_character(c) || c == '.' || c == '-' || c == '?'; };
    return at_end() ? 0 : std::ranges::find_if_not(rest_, is_part) - rest_.begin();
  }

  std::string_view word(std::string_view expected) {
    if (word_length() == 0) fail(expected);
    return take(word_length());
  }

  bool accept_word(std::string_view keyword) {
    const size_t length = word_length();
    return rest_.substr(0, length) == keyword && !take(length).empty();
  }

  bool accept_symbol(char symbol) { return !at_end() && rest_.front() == symbol && !take(1).empty(); }

  void expect_symbol(char symbol, std::string_view expected) {
    if (!accept_symbol(symbol)) fail(expected);
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError(rest_.empty() ? fmt::format("expected {} at the end", expected)
                                   : fmt::format("expected {} before '{}'", expected, rest_));
  }

  std::string_view rest_;
  const Vocabulary& vocabulary_;
};

}  // namespace

Requirements parse_requirements(std::string_view text, const Vocabulary& vocabulary) {
  return RequirementParser(text, vocabulary).parse();
}

}  // namespace onnxscope
