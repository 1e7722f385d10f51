// Runs the commands of docs/walkthroughs.md. Each line that the manual shows below a command must be in its output.
#include <doctest/doctest.h>

#include "lib/support/strings.hpp"
#include "lib/support/system.hpp"
#include "tests/cli/cli.hpp"

namespace onnxscope::cli {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace

TEST_CASE("the walk-throughs print what the manual shows") {
  constexpr std::string_view kPrompt = "$ onnxscope ";
  const Scratch scratch;
  const FileBytes manual{std::filesystem::path("docs/walkthroughs.md")};
  std::optional<std::string> output;
  int commands = 0;
  for (const std::string_view line : split(manual.view(), "\n")) {
    CAPTURE(line);
    if (line.starts_with(kPrompt)) {
      std::vector<std::string> arguments;
      for (const std::string_view word : split(line.substr(kPrompt.size()), " ")) {
        arguments.push_back(!arguments.empty() && arguments.back() == "-o" ? scratch.path(std::string(word))
                                                                           : std::string(word));
      }
      // The scratch folder's name has a space, so a shell command has it in quotes.
      output = replaced(replaced(onnxscope(arguments).out, scratch.path(""), ""), "'", "");
      ++commands;
    } else if (line == "```") {
      output.reset();
    } else if (output && line != "...") {
      CHECK(output->find(line) != std::string::npos);
    }
  }
  CHECK(commands == 6);
}

}  // namespace onnxscope::cli
