// The work on a command line that a Unix shell does, and that Windows leaves to each program.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace onnxscope {

/// cmd.exe passes single quotes on, and splits between them. This joins such words again and drops their quotes.
/// A word with further quotes in it, as in 'input:0':1x3, is left alone.
std::vector<std::string> without_single_quotes(std::span<const std::string> words);

/// The paths that match * and ? in any part of the pattern, in order, ignoring the case of ASCII letters.
/// If there are none, it is the pattern itself.
std::vector<std::string> expand_wildcards(const std::string& pattern);

/// The one line from which a Windows program gets these arguments back.
std::string windows_command_line(std::span<const std::string> arguments);

/// In quotes if a shell would otherwise act on it.
std::string shell_word(std::string_view text);

}  // namespace onnxscope
